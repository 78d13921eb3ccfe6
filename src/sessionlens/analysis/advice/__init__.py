"""What to change, and what that would save. A new kind of advice is one rule in `ranking.RULES`."""

from sessionlens.analysis.advice.ranking import SHOWN, Advice, advice, advise

__all__ = ["SHOWN", "Advice", "advice", "advise"]
