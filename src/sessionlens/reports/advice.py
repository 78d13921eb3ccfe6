"""What to do next, as blocks for the session report and the overview."""

from sessionlens import units
from sessionlens.analysis.bill import Bill
from sessionlens.analysis.misses import by_cause
from sessionlens.reports.document import Block, Step, Steps


def advice_blocks(bill: Bill) -> list[Block]:
    causes = [cause for cause in by_cause(bill).iter_rows(named=True) if cause["avoidable_usd"]]
    steps = [Step(f"{units.dollars(cause['avoidable_usd'])}, {cause['label']}:", cause["remedy"]) for cause in causes]
    return [Steps("Do this next", steps[:3])] if steps else []
