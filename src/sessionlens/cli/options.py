"""The options that commands share, each group declared once as a dataclass."""

import errno
import inspect
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from sessionlens.cli.notices import name_problems, notice, progress_bar
from sessionlens.errors import UsageError
from sessionlens.render import Format, render

if TYPE_CHECKING:
    from sessionlens.api.logs import Logs
    from sessionlens.reports.document import Document


@dataclass
class Input:
    """Which requests to look at."""

    paths: Annotated[
        list[str] | None,
        Argument(
            metavar="[PATH]...",
            help="Log files, folders, exports or the start of a session id. Default: each agent's usual folders.",
        ),
    ] = None
    last: Annotated[bool, Option("--last", help="Only the newest session.")] = False
    since: Annotated[str | None, Option(metavar="DAY", help="The first day: 2026-08-03, 20260803 or 7d.")] = None
    until: Annotated[str | None, Option(metavar="DAY", help="The last day, which is included.")] = None
    timezone: Annotated[str | None, Option(metavar="ZONE", help="Such as Europe/Berlin. Default: this machine's.")] = (
        None
    )
    project: Annotated[list[str] | None, Option(metavar="NAME", help="Only this project. Repeats.")] = None
    model: Annotated[list[str] | None, Option(metavar="TEXT", help="Only models with this in their name. Repeats.")] = (
        None
    )
    source: Annotated[
        list[str] | None, Option(metavar="AGENT", help="Only claude-code, codex, cursor or copilot. Repeats.")
    ] = None
    redact: Annotated[bool, Option("--redact", help="No titles, paths or branches, for sharing.")] = False
    no_ledger: Annotated[bool, Option("--no-ledger", help="Neither read nor write the stored history.")] = False
    verbose: Annotated[bool, Option("--verbose", help="Name every damaged line and unread file.")] = False

    def load(self, content: bool) -> "Logs":
        """Load the logs; with `content`, also what filled their contexts."""
        from sessionlens.api.loading import load

        with progress_bar() as progress:
            logs = load(
                *self.paths or (),
                since=self.since,
                until=self.until,
                timezone=self.timezone,
                project=self.project,
                model=self.model,
                source=self.source,
                last=self.last,
                redact=self.redact,
                ledger=not self.no_ledger,
                content=content,
                progress=progress,
            )
        name_problems(logs.problems, self.verbose)
        return logs


@dataclass
class Output:
    """Where the result goes, and in what form."""

    format: Annotated[Format | None, Option(case_sensitive=False, help="Default: text, or that of --output.")] = None
    json: Annotated[bool, Option("--json", help="Short for --format json.")] = False
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Write to a file; its suffix sets the format.")
    ] = None
    open: Annotated[bool, Option("--open", help="Open the report as a page in the browser.")] = False

    def __post_init__(self) -> None:
        if self.json:
            if self.format not in (None, "json"):
                raise UsageError(f"--json and --format {self.format} contradict each other. Give one of them.")
            self.format = "json"

    def show(self, document: "Document") -> None:
        if self.output or self.open:
            self._save(document)
            return
        is_terminal = sys.stdout.isatty()
        if self.format == "parquet" and is_terminal:
            raise UsageError("Parquet is not for a terminal. Add --output FILE.")
        colour = is_terminal and _shows_colour()
        width = shutil.get_terminal_size().columns
        content = render(document, self.format or "text", width=width, colour=colour)
        try:
            sys.stdout.buffer.write(content)
            sys.stdout.buffer.flush()
        except OSError as error:
            if error.errno == errno.EINVAL:  # how Windows reports a closed pipe
                raise BrokenPipeError(errno.EPIPE, error.strerror) from error
            raise

    def _save(self, document: "Document") -> None:
        import tempfile
        import webbrowser

        from sessionlens.api.report import Report

        path = self.output or Path(tempfile.mkdtemp(prefix="sessionlens-"), "report.html")
        saved = Report(document).save(path, self.format if self.output else "html")
        notice(f"Wrote {saved}")
        if self.open:
            webbrowser.open(saved.absolute().as_uri())


def _shows_colour() -> bool:
    """Not with NO_COLOR, on a dumb terminal, or in a Windows console that would print the codes as text."""
    from rich.console import Console

    console = Console()
    return not (console.no_color or console.is_dumb_terminal or console.legacy_windows)


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """A command for typer, in which each parameter that is a dataclass is spread into that class's fields."""
    own = inspect.signature(command, eval_str=True).parameters.values()
    groups: dict[str, Any] = {each.name: each.annotation for each in own if is_dataclass(each.annotation)}
    fields = {name: inspect.signature(group).parameters for name, group in groups.items()}

    @wraps(command)
    def spread(**values: object) -> None:
        built = {name: group(**{field: values.pop(field) for field in fields[name]}) for name, group in groups.items()}
        command(**built, **values)

    parameters = [each for each in own if each.name not in groups]
    parameters += [field for group in fields.values() for field in group.values()]
    signature = inspect.Signature([each.replace(kind=inspect.Parameter.KEYWORD_ONLY) for each in parameters])
    spread.__signature__ = signature  # type: ignore[attr-defined]
    spread.__annotations__ = {each.name: each.annotation for each in parameters}
    return spread
