"""The advice that is worth most to the team, with whom it concerns."""

from dataclasses import replace

import polars as pl

from sessionlens.analysis.advice import advice
from sessionlens.analysis.bill import Bill
from sessionlens.analysis.noise import sort_key
from sessionlens.analysis.period import Period
from sessionlens.analysis.team.coverage import named
from sessionlens.analysis.team.privacy import shareable_items
from sessionlens.analysis.team.weeks import Week
from sessionlens.ledger.tables import completed
from sessionlens.reconcile.roles import IS_TURN

ACTIONS_SHOWN = 3
_TEXTS = ("title", "evidence", "action", "command", "takes_effect")
_SCHEMA = pl.Schema(
    {
        **dict.fromkeys(("person", "id", "source", *_TEXTS), pl.String()),
        "is_free": pl.Boolean(),
        "saving_usd": pl.Float64(),
    }
)


def advice_by_person(bill: Bill, week: Week) -> pl.DataFrame:
    """Each person's advice for the week. A habit or a setting is one person's, and so is what changing it saves."""
    period = Period(week.first, week.last)
    chosen = replace(bill.where(period.condition(bill.timezone) & ~IS_TURN), period=period)
    sessions = chosen.requests["session_id"].unique().implode()
    rows = bill.everything.filter(pl.col("session_id").is_in(sessions)).with_columns(named(bill.settings))
    found = [pl.DataFrame(schema=_SCHEMA)]
    if rows.is_empty():
        return found[0]
    owners = rows.select("request_id", "person")
    # Logs are held to what their export would show: the review is for sharing, and must not depend on which it read.
    items = shareable_items(bill.items.join(owners.lazy(), on="request_id", how="semi", maintain_order="left"))
    items_of, events_of = (_by_person(table, owners) for table in (items, bill.events))
    for key, theirs in rows.partition_by("person", as_dict=True).items():
        own = replace(
            chosen,
            everything=theirs,
            events=events_of.get(key, bill.events.clear()),
            items=completed("items", items_of.get(key)),
        )
        if own.requests.height:
            found.append(advice(own).with_columns(person=pl.lit(key[0])).select(_SCHEMA.names()).cast(_SCHEMA))
    return pl.concat(found)


def _by_person(table: pl.DataFrame, owners: pl.DataFrame) -> dict[tuple[object, ...], pl.DataFrame]:
    owned = table.join(owners, on="request_id", maintain_order="left")
    return owned.partition_by("person", as_dict=True, include_key=False)


def team_actions(by_person: pl.DataFrame, week_usd: float | None) -> pl.DataFrame:
    """People are listed by what they would save. The words, and the evidence, are those for the first of them."""
    saving = pl.col("saving_usd")
    return (
        by_person.filter(saving > 0)
        .sort(-sort_key(saving), "person", "title")
        .group_by("id", "source")
        .agg(pl.col(*_TEXTS, "is_free").first(), saving.sum(), people=pl.col("person").unique(maintain_order=True))
        .with_columns(share_of_bill=saving / pl.lit(week_usd or None, pl.Float64))
        .sort(-sort_key(saving), "id", "source")
        .head(ACTIONS_SHOWN)
    )
