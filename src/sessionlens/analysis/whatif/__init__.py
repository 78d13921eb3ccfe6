"""The bill under other settings: the same requests, replayed.

`tape` lays the requests out; `models`, `cache`, `cuts` and `resets` each change one thing about them; `replay` applies
those in turn and prices the result.
"""

from sessionlens.analysis.whatif.options import scenario_of
from sessionlens.analysis.whatif.ranking import whatif
from sessionlens.analysis.whatif.scenario import Scenario

__all__ = ["Scenario", "scenario_of", "whatif"]
