from typing import Annotated

from typer import Option

from sessionlens.cli.options import Input, Output


def compare(
    logs: Input,
    out: Output,
    at: Annotated[str | None, Option(metavar="DAY", help="The first day after a change.")] = None,
    by: Annotated[
        str | None, Option(metavar="KEY", help="Instead of --at: project, person, model, version, effort or source.")
    ] = None,
    between: Annotated[
        tuple[str, str] | None,
        Option(metavar="BASE OTHER", help="With --by: the two to compare. Default: those with the most sessions."),
    ] = None,
) -> None:
    """Did a change help? Two periods, projects, people, models or versions.

    It compares cost per request and per turn, hit rate, fixed prefix and miss cost, and says which differences are more
    than chance.

    \b
    Examples:
      sessionlens compare --at 2026-08-17 --project shop
      sessionlens compare --by model --between opus sonnet
    """
    out.show(logs.load(content=True).compare_report(at, by=by, between=between).document)
