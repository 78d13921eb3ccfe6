"""The list of commands, and the one place where an error becomes a message and an exit code."""

import logging
from importlib import import_module
from typing import Annotated

import typer

from sessionlens.cli.notices import NoticeHandler, notice
from sessionlens.cli.options import with_option_groups
from sessionlens.errors import SessionlensError

COMMANDS = (
    *("report", "usage", "misses", "requests", "context", "whatif", "compare", "limits"),
    *("export", "review", "statusline", "prices", "history", "demo"),
)
_APP_OPTIONS = ("--help", "-h", "--version")
_HELP = """A profiler for a coding agent's bill. It reads the agent's logs, offline, and shows what they cost,
what caused each cache miss, what filled the context, and what to change.

With no command it runs `report`, and with no PATH it reads each agent's usual folders.

\b
Examples:
  sessionlens --last            the newest session in depth
  sessionlens --since 7d        an overview of the last seven days
  sessionlens demo              a report on made-up logs
"""


def run(arguments: list[str]) -> int:
    if not arguments or arguments[0] not in (*COMMANDS, *_APP_OPTIONS):
        arguments = ["report", *arguments]
    logger, handler = logging.getLogger("sessionlens"), NoticeHandler()
    logger.addHandler(handler)
    try:
        build_app(arguments[:1] if arguments[0] in COMMANDS else COMMANDS)(arguments, prog_name="sessionlens")
    except SystemExit as stop:
        return stop.code if isinstance(stop.code, int) else 1
    except SessionlensError as error:
        notice(str(error))
        return error.exit_code
    finally:
        logger.removeHandler(handler)
    return 0


def build_app(names: tuple[str, ...] | list[str]) -> typer.Typer:
    """An app with only these commands: building the others would add to every start."""
    app = typer.Typer(
        help=_HELP,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_app_options)
    for name in names:
        command = getattr(import_module(f"sessionlens.cli.commands.{name}"), name)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            # Left to itself, the list of commands cuts a summary short rather than wrap it.
            app.command(name, short_help=command.__doc__.splitlines()[0])(with_option_groups(command))
    return app


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"sessionlens {version('sessionlens')}")
        raise typer.Exit


def _app_options(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    pass
