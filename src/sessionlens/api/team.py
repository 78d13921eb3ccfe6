"""Exports and the weekly review."""

from __future__ import annotations

import os
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from sessionlens.api.selection import Selection

if TYPE_CHECKING:
    from sessionlens.api.exporting import Exported
    from sessionlens.api.reviewing import Review


class TeamQuestions(Selection):
    """Exports and the weekly review."""

    def export(
        self,
        output: str | os.PathLike[str] | None = None,
        *,
        person: str | None = None,
        machine: str | None = None,
        dry_run: bool = False,
    ) -> Exported:
        """Write these requests as a numbers-only file for the team. The result says what the file holds.

        Args:
            output: A file, or a folder in which the file is named after the person and the period.
            person: Whose export it is. The default is `person` in the settings.
            machine: A label for this machine, so that a review notices when one of a person's machines goes silent.
            dry_run: Write nothing.
        """
        from sessionlens.analysis.team.export import export_of
        from sessionlens.api.exporting import Exported

        return Exported(export_of(self.bill, person, machine, datetime.now(UTC)), output, dry_run)

    def review(self, week: str | None = None, *, fail_over: float | None = None) -> Review:
        """The weekly review: what was spent, what changed and why, what to do, and what the records leave out.

        Args:
            week: An ISO week such as `"2026-W32"`. The default is the last full week.
            fail_over: A budget in dollars for the team's week, beside those of the settings.
        """
        from sessionlens.api.reviewing import review_of

        return review_of(self.bill, week, fail_over)
