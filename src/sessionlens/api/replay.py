"""What the bill would have been under other settings, and what to change."""

from __future__ import annotations

from typing import TYPE_CHECKING

import polars as pl

from sessionlens.api.selection import Selection

if TYPE_CHECKING:
    from sessionlens.analysis.whatif.options import Duration, Tokens


class ReplayQuestions(Selection):
    """What the bill would have been under other settings, and what to change."""

    def whatif(
        self,
        *,
        ttl: str | None = None,
        subagent_ttl: str | None = None,
        pin_model: str | None = None,
        subagent_model: str | None = None,
        compact_at: Tokens = None,
        compact_before: Duration = None,
        clear_after: Duration = None,
        trim_prefix: Tokens = None,
        cap_output: Tokens = None,
        no_cache: bool = False,
    ) -> pl.DataFrame:
        """The same requests replayed under all the given settings at once, as one row.

        With none, a range of each is tried and ranked. The arguments are the options of `sessionlens whatif`:
        `logs.whatif(ttl="1h", compact_at="150k")`.
        """
        from sessionlens.analysis.whatif import scenario_of, whatif

        scenario = scenario_of(
            self.bill,
            ttl=ttl,
            subagent_ttl=subagent_ttl,
            pin_model=pin_model,
            subagent_model=subagent_model,
            compact_at=compact_at,
            compact_before=compact_before,
            clear_after=clear_after,
            trim_prefix=trim_prefix,
            cap_output=cap_output,
            no_cache=no_cache,
        )
        return whatif(self.bill, scenario)

    def advice(self) -> pl.DataFrame:
        """What to change, one row each, with its saving, evidence and exact setting. The savings overlap."""
        from sessionlens.analysis.advice import advice

        return advice(self.bill)
