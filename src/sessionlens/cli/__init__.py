"""The command line: parse options, call the api, print."""

import sys


def main(argv: list[str] | None = None) -> int:
    """Run a command and return its exit code."""
    arguments = sys.argv[1:] if argv is None else argv
    if arguments == ["statusline"]:
        # It runs on every refresh of the client's screen, so it starts before typer is imported.
        from sessionlens.cli.statusline import print_status

        return print_status()
    from sessionlens.cli.app import run

    return run(arguments)
