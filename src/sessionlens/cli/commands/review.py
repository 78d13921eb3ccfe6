from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from sessionlens.cli.notices import name_problems, notice, progress_bar
from sessionlens.cli.options import Input, Output
from sessionlens.errors import UsageError

if TYPE_CHECKING:
    from sessionlens.api.reviewing import Review

_OVER_BUDGET = 3


def review(
    logs: Input,
    out: Output,
    week: Annotated[str | None, Option(metavar="2026-W32", help="Default: the last full week.")] = None,
    fail_over: Annotated[
        float | None, Option(metavar="USD", help="Exit with 3 if the week cost more, subscriptions left out.")
    ] = None,
) -> None:
    """The team's week: what was spent, what changed and why, and the three things to do.

    \b
    Examples:
      sessionlens review /shared/agent-costs --format markdown
      sessionlens review /shared/agent-costs --week 2026-W32 --fail-over 500
    """
    if logs.last:
        raise UsageError("A review is of a week, and --last takes one session. Choose the week with --week.")
    result = (
        _in_batches(logs, week, fail_over) if logs.paths else logs.load(content=True).review(week, fail_over=fail_over)
    )
    out.show(result.document)
    if not result.findings.is_within_budget:
        from sessionlens.reports.review.budgets import verdicts

        notice("\n".join(verdicts(result.findings.budgets)))
        raise Exit(_OVER_BUDGET)


def _in_batches(logs: Input, week: str | None, fail_over: float | None) -> "Review":
    from sessionlens.api import reviewing

    with progress_bar() as progress:
        result = reviewing.review(
            *logs.paths or (),
            week=week,
            fail_over=fail_over,
            since=logs.since,
            until=logs.until,
            timezone=logs.timezone,
            project=logs.project,
            model=logs.model,
            source=logs.source,
            redact=logs.redact,
            progress=progress,
        )
    name_problems(result.findings.problems, logs.verbose)
    return result
