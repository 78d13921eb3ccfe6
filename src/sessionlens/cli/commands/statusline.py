from typing import Annotated

from typer import Option

from sessionlens.cli.notices import notice
from sessionlens.errors import UsageError
from sessionlens.statusline.client import TITLE


def statusline(
    install: Annotated[bool, Option("--install", help=f"Add it to {TITLE}'s settings.")] = False,
    replace: Annotated[bool, Option("--replace", help="With --install: replace another status line.")] = False,
) -> None:
    """A live gauge of cost, context, cache and limits, for the agent's status line.

    It reads the client's JSON on stdin and prints one line, such as:

    \b
      $0.38 · context 11% · warm 4 min, then $0.22 · R:W 30:1 · hit 74%

    \b
    Examples:
      sessionlens statusline --install
      sessionlens statusline < payload.json
    """
    if install:
        from sessionlens.statusline import install as installer

        notice(installer.install(installer.client_settings_file(), replace))
    elif replace:
        raise UsageError("--replace only goes with --install. Run: sessionlens statusline --install --replace")
    else:
        from sessionlens.cli.statusline import print_status

        print_status()
