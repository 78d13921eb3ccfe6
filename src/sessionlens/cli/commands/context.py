from typing import Annotated

from typer import Option

from sessionlens.cli.options import Input, Output


def context(
    logs: Input,
    out: Output,
    top: Annotated[int, Option(min=1, metavar="COUNT", help="Rows in each ranking. JSON and CSV hold all.")] = 5,
) -> None:
    """What filled the context, and what carrying it cost.

    \b
    Examples:
      sessionlens context --last
      sessionlens context --since 7d --top 20 --open
    """
    bill = logs.load(content=True).bill
    from sessionlens.reports.context import context_report

    out.show(context_report(bill, top))
