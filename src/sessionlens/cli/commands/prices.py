from typing import Annotated

from typer import Option

from sessionlens.cli.options import Output


def prices(
    out: Output,
    model: Annotated[list[str] | None, Option(metavar="TEXT", help="Only models with this in their name.")] = None,
    on: Annotated[str, Option(metavar="DAY", help="The day, in UTC.")] = "today",
) -> None:
    """The rates in force, with your own from the settings.

    \b
    Examples:
      sessionlens prices --model opus
      sessionlens prices --on 2026-03-01 --json
    """
    from sessionlens.analysis.period import parse_day
    from sessionlens.pricing.rates import PriceList
    from sessionlens.reports.prices import prices_report
    from sessionlens.settings import read_settings

    out.show(prices_report(PriceList(read_settings()), parse_day(on, "UTC"), model or ()))
