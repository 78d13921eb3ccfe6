"""The loaded requests, and ways to narrow them."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from typing import Self

import polars as pl

from sessionlens.analysis.bill import REQUEST_COLUMNS, Bill
from sessionlens.analysis.period import Period
from sessionlens.api.loading import Names
from sessionlens.errors import UsageError
from sessionlens.pricing.models import short_name


class View:
    """A way of looking at a bill."""

    def __init__(self, bill: Bill) -> None:
        self.bill = bill


class Selection(View):
    """Some of the loaded requests. Narrowing gives a new object, and comes after misses are found."""

    def where(
        self,
        condition: pl.Expr | None = None,
        *,
        session: Names = None,
        since: str | date | None = None,
        until: str | date | None = None,
        project: Names = None,
        model: Names = None,
        source: Names = None,
        person: Names = None,
    ) -> Self:
        """Keep the requests that meet every argument given.

        `condition` is a polars expression on the request table, and `session` the start of a session id. The others
        are those of `load`. Names match in any letter case.

        Raises:
            UsageError: An argument is wrong, as is a condition on a column that does not exist.
        """
        bill = self.bill if condition is None else self.bill.where(self._checked(condition))
        if since or until:
            period = Period.parse(since, until, bill.timezone)
            bill = replace(bill.where(period.condition(bill.timezone)), period=bill.period & period)
        if session:
            bill = bill.of_sessions([self._session_id(start) for start in _lower(session)])
        if model:
            bill = bill.where(pl.col("model").is_in(self._models(_lower(model))))
        for column, names in (("project", project), ("source", source), ("person", person)):
            if names:
                known = bill.everything[column].unique()
                bill = bill.where(
                    pl.col(column).is_in(known.filter(known.str.to_lowercase().is_in(_lower(names))).to_list())
                )
        named = {"project": project, "model": model, "source": source, "person": person}
        filters = (f"{key} {' or '.join(_lower(names))}" for key, names in named.items() if names)
        return type(self)(replace(bill, filters=(*bill.filters, *filters)))

    def session(self, session_id: str) -> Self:
        """One session with its subagents, by the start of its id."""
        return self.where(session=session_id)

    def last(self) -> Self:
        """The session with the newest request."""
        return self._only(self.bill.requests["session_id"].tail(1))

    def costliest(self) -> Self:
        """The session that cost the most."""
        by_session = self.bill.requests.group_by("session_id").agg(pl.col("cost_usd").sum())
        return self._only(by_session.sort("cost_usd", "session_id")["session_id"].tail(1))

    def _checked(self, condition: pl.Expr) -> pl.Expr:
        """A selection is made only when it is used, which would be far from the mistake."""
        example = 'Give a condition such as pl.col("cost_usd") > 1, or a keyword such as project="shop".'
        if not isinstance(condition, pl.Expr):
            raise UsageError(f"{condition!r} is not a polars expression. {example}")
        requests = self.bill.everything
        try:
            requests.lazy().filter(condition).select(pl.len()).collect()
        except pl.exceptions.PolarsError as error:
            if unknown := set(condition.meta.root_names()) - set(requests.columns):
                raise UsageError(
                    f"The request table has no column {min(unknown)!r}. Use one of: {', '.join(REQUEST_COLUMNS)}."
                ) from None
            reason = str(error).splitlines()[0].rstrip(".")
            raise UsageError(f"The condition cannot be applied to the requests: {reason}. {example}") from error
        return condition

    def _only(self, session_ids: pl.Series) -> Self:
        return type(self)(self.bill.of_sessions(session_ids.to_list()))

    def _session_id(self, start: str) -> str:
        ids = self.bill.everything["session_id"].unique().sort()
        matches: list[str] = ids.filter(ids.str.to_lowercase().str.starts_with(start)).to_list()
        if not matches:
            raise UsageError(
                f"No session's id starts with {start!r}, nor is it a command or a path. "
                "`sessionlens usage --by session` lists the sessions, and `sessionlens --help` the commands."
            )
        if len(matches) > 1 and matches[0].lower() != start:
            raise UsageError(
                f"{len(matches)} sessions start with {start!r}. Give more of one: {', '.join(matches[:5])}."
            )
        return matches[0]

    def _models(self, parts: list[str]) -> list[str]:
        """The logged models that contain any of these, as logged or as reports write them."""
        logged = self.bill.everything["model"].drop_nulls().unique()
        return [name for name in logged if any(part in f"{name} {short_name(name)}".lower() for part in parts)]


def _lower(names: str | Sequence[str]) -> list[str]:
    return [name.lower() for name in ([names] if isinstance(names, str) else names)]
