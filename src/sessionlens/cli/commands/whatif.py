from dataclasses import asdict, dataclass
from typing import Annotated

from typer import Option

from sessionlens.cli.options import Input, Output
from sessionlens.errors import UsageError


@dataclass
class Changes:
    """The settings to replay under."""

    ttl: Annotated[str | None, Option(metavar="5m|1h", help="The main thread's cache lifetime.")] = None
    subagent_ttl: Annotated[str | None, Option(metavar="5m|1h", help="The subagents' cache lifetime.")] = None
    pin_model: Annotated[str | None, Option(metavar="MODEL", help="One model for the main thread.")] = None
    subagent_model: Annotated[str | None, Option(metavar="MODEL", help="One model for every subagent.")] = None
    compact_at: Annotated[str | None, Option(metavar="TOKENS", help="Compact past this size, such as 150k.")] = None
    compact_before: Annotated[str | None, Option(metavar="DURATION", help="Compact before longer pauses.")] = None
    clear_after: Annotated[str | None, Option(metavar="DURATION", help="Start afresh after longer pauses.")] = None
    trim_prefix: Annotated[str | None, Option(metavar="TOKENS", help="Shorten the fixed prefix by this much.")] = None
    cap_output: Annotated[str | None, Option(metavar="TOKENS", help="Cut each tool result to this size.")] = None
    no_cache: Annotated[bool, Option("--no-cache", help="No prompt cache at all.")] = False


def whatif(
    changes: Changes,
    logs: Input,
    out: Output,
    advice: Annotated[bool, Option("--advice", help="List all the advice, of which a report shows three.")] = False,
) -> None:
    """The bill under other settings.

    The options combine in one replay. With none, a range of each is tried and ranked.

    \b
    Examples:
      sessionlens whatif --since 30d
      sessionlens whatif --ttl 1h --compact-at 150k
      sessionlens whatif --pin-model sonnet --clear-after 2h --last
    """
    changed = {name: value for name, value in asdict(changes).items() if value not in (None, False)}
    if advice and changed:
        raise UsageError("--advice chooses its own scenarios. Leave it out to replay under your settings.")
    loaded = logs.load(content=not changed or changes.cap_output is not None)
    from sessionlens.reports.advice import advice_report
    from sessionlens.reports.whatif import whatif_report

    bill = loaded.bill
    out.show(advice_report(bill) if advice else whatif_report(bill, loaded.whatif(**changed), changed))
