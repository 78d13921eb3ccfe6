from typing import Annotated

import typer
from typer import Option

from sessionlens import units
from sessionlens.cli.notices import notice
from sessionlens.cli.options import Output, with_option_groups
from sessionlens.errors import UsageError

history = typer.Typer(rich_markup_mode=None)


@history.callback(invoke_without_command=True)
@with_option_groups
def show(context: typer.Context, out: Output) -> None:
    """What the ledger keeps, where, and how large it is.

    \b
    Examples:
      sessionlens history
      sessionlens history forget --until 2026-06-30
    """
    if context.invoked_subcommand is None:
        from sessionlens.api.history import describe_history

        out.show(describe_history())


@history.command()
def forget(
    since: Annotated[str | None, Option(metavar="DAY", help="The first day to forget.")] = None,
    until: Annotated[str | None, Option(metavar="DAY", help="The last day to forget.")] = None,
    project: Annotated[list[str] | None, Option(metavar="NAME", help="Forget this project. Repeats.")] = None,
    everything: Annotated[bool, Option("--all", help="Forget everything.")] = False,
    yes: Annotated[bool, Option("--yes", "-y", help="Do not ask for confirmation.")] = False,
) -> None:
    """Remove a period, a project or everything from the ledger.

    \b
    Examples:
      sessionlens history forget --project shop
      sessionlens history forget --all
    """
    from sessionlens.api import history as ledger

    if everything == bool(since or until or project):
        raise UsageError("Say what to forget: --since, --until or --project, or else --all alone.")

    def confirm(count: int) -> bool:
        question = f"Forget {units.counted(count, 'request')}? Those whose logs are gone cannot be brought back."
        return yes or typer.confirm(question, err=True)

    if count := ledger.forget(since, until, project or (), confirm):
        notice(
            f"Forgot {units.counted(count, 'request')}. Logs that still exist are read again by the next run; "
            "to keep them out, delete them or set `ledger = false`."
        )
    else:
        notice("No request was forgotten.")
