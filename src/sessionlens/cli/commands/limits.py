from typing import Annotated

from typer import Option

from sessionlens.cli.options import Input, Output


def limits(
    logs: Input,
    out: Output,
    window: Annotated[int, Option(metavar="N", help="The window to explain, counted back from 1, the latest.")] = 1,
    by: Annotated[
        str | None, Option(metavar="KEY", help="Every part of that window by activity, session, agent or model.")
    ] = None,
) -> None:
    """What used up a subscription's five-hour or weekly limit.

    \b
    Examples:
      sessionlens limits
      sessionlens limits --window 3 --by session --json
    """
    bill = logs.load(content=True).bill
    from sessionlens.reports.limits import limits_report

    out.show(limits_report(bill, window, by and by.strip().lower()))
