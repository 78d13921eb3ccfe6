from typing import Annotated

from typer import Option

from sessionlens.cli.options import Input, Output


def export(
    logs: Input,
    person: Annotated[
        str | None, Option("--as", metavar="NAME", help="Whose export it is. Default: `person` in the settings.")
    ] = None,
    output: Annotated[
        str | None, Option("--output", "-o", metavar="FILE", help="A file, or a folder in which it names the file.")
    ] = None,
    machine: Annotated[
        str | None, Option(metavar="LABEL", help="Tells this machine from your others in the review's coverage.")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Show what the file would hold, and write nothing.")] = False,
    json: Annotated[bool, Option("--json", help="Say what it holds as JSON.")] = False,
) -> None:
    """Write a numbers-only file for the team's review: no prompts, output, paths, branches or commands.

    \b
    Examples:
      sessionlens export --as ana --dry-run
      sessionlens export --as ana --since 14d --output /shared/agent-costs/
    """
    exported = logs.load(content=True).export(output, person=person, machine=machine, dry_run=dry_run)
    Output(json=json).show(exported.document)
