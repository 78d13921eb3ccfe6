from typing import Annotated

from typer import Option

from sessionlens.cli.options import Input, Output
from sessionlens.model import KEYS


def usage(
    logs: Input,
    out: Output,
    by: Annotated[
        list[str] | None, Option(metavar="KEY", help=f"One of {', '.join(KEYS)}. Repeats. Default: day.")
    ] = None,
) -> None:
    """Tokens, cost, hit rate and miss cost, by any key.

    \b
    Examples:
      sessionlens usage --by week --by model
      sessionlens usage --by project --since 30d --json
    """
    bill = logs.load(content=False).bill
    from sessionlens.reports.usage import usage_report

    out.show(usage_report(bill, [key.strip().lower() for keys in by or ["day"] for key in keys.split(",")]))
