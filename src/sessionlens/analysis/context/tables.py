"""The profile as tables: by item, by kind and name, by tool call and by request."""

from collections.abc import Collection
from typing import Final

import polars as pl

from sessionlens.analysis.bill import Bill
from sessionlens.analysis.context.labels import KIND_LABELS
from sessionlens.analysis.context.profile import profile_of
from sessionlens.analysis.noise import steady
from sessionlens.analysis.usage import known_sum, share

OF_REQUEST: Final = ("source", "session_id", "thread_id", "agent", "request_id", "time")
NAMES: Final = ("kind", "name", "server", "file", "program")
WHOLE_TOKENS: Final = pl.col("tokens").round().cast(pl.Int64)
IS_CARRIED: Final = pl.col("requests_carried") > 0
_OWN: Final = (*NAMES, "lines", WHOLE_TOKENS, "requests_carried", "cost_usd")


def item_costs(bill: Bill, places: pl.Series, kinds: Collection[str]) -> pl.DataFrame:
    """The items of some kinds that a selected request held, thread by thread.

    They are those of the requests at some `places` in the bill, and `row` says of which.
    """
    profile = profile_of(bill)
    nowhere = pl.repeat(None, bill.everything.height, dtype=pl.UInt32, eager=True).alias("row")
    rows = nowhere.scatter(places, pl.int_range(len(places), dtype=pl.UInt32, eager=True)).gather(
        profile.requests["place"]
    )
    is_wanted = IS_CARRIED & pl.col("kind").is_in(kinds) & pl.lit(rows.is_not_null()).gather("row")
    items = profile.items.select("row", *_OWN).filter(is_wanted).sort("row", maintain_order=True)
    return items.with_columns(rows.gather(items["row"]))


def costliest_items(bill: Bill, count: int) -> pl.DataFrame:
    """The costliest single things that were added to a conversation. The fixed prefix is not one of them."""
    profile = profile_of(bill)
    single = profile.items.lazy().filter(IS_CARRIED, ~pl.col("is_fixed"), pl.col("kind") != "unattributed")
    ranked = single.sort("cost_usd", "tokens", "row", descending=True, nulls_last=True).head(count)
    return _described(bill, ranked.collect())


def tool_calls(bill: Bill) -> pl.DataFrame:
    """One row for each tool result that a selected request sent for the first time, in order of time."""
    profile = profile_of(bill)
    is_selected = pl.lit(profile.requests["selected"]).gather("row")
    results = profile.items.filter(pl.col("kind") == "tool_result", is_selected).sort("row", maintain_order=True)
    calls = _described(bill, results).with_columns(result_bytes=results["size"], polls=results["polls"])
    return calls.drop("kind", "lines").rename({"name": "tool"}).sort("time", maintain_order=True)


def context_rows(bill: Bill, key: pl.Expr | None = None) -> pl.DataFrame:
    """The bill in disjoint parts, the costliest first. `requests_carried` is a mean over the part's tokens.

    A `key` made from the names takes their place, and gives fewer and larger parts.
    """
    names = NAMES if key is None else (key.meta.output_name(),)
    profile = profile_of(bill)
    tokens = pl.col("tokens")
    parts = pl.concat([profile.items.lazy().filter(IS_CARRIED), *_paid_once(profile.requests)], how="diagonal")
    return (
        parts.with_columns(carried=tokens * pl.col("requests_carried"))
        .group_by(names if key is None else key)
        .agg(pl.len().cast(pl.Int64).alias("count"), *map(known_sum, ("tokens", "carried", "cost_usd")))
        .filter((tokens > 0) | tokens.is_null() | (pl.col("cost_usd") > 0))
        .select(
            *names,
            "count",
            WHOLE_TOKENS,
            share(pl.col("carried"), tokens).round(1).alias("requests_carried"),
            "cost_usd",
            share_of_bill=share(pl.col("cost_usd"), pl.lit(bill.requests["cost_usd"].sum())),
        )
        .sort(-steady(pl.col("cost_usd")), -tokens, *names, nulls_last=True)
        .collect()
    )


def makeup(bill: Bill) -> pl.DataFrame:
    """One row for each selected request, with a column for each kind of item: how many of its tokens are that."""
    profile = profile_of(bill)
    requests, inheritance = profile.requests, profile.inheritance
    items = profile.items.select("kind", "is_fixed", "row", "tokens")
    items = items.filter(pl.lit(requests["context"]).gather("row") > 0, pl.col("tokens") > 0)
    added = items.group_by("kind", "is_fixed", "row").agg(pl.col("tokens").sum()).sort("row")
    nothing = pl.zeros(requests.height, eager=True)
    held: dict[str, pl.Series] = {}
    for (kind, is_fixed), rows in added.partition_by("kind", "is_fixed", as_dict=True).items():
        kept = inheritance.fixed_kept if is_fixed else inheritance.conversation_kept
        tokens = inheritance.lineage.held(nothing.clone().scatter(rows["row"], rows["tokens"]), kept)
        held[kind] = held.get(kind, nothing) + tokens
    kinds = [held[kind].alias(kind) for kind in KIND_LABELS if kind in held]
    own = bill.everything.select(*OF_REQUEST, "role", "context_tokens")[requests["place"]]
    table = own.select(*OF_REQUEST, "role", requests["compacted"], "context_tokens", *kinds)
    return table.filter(requests["selected"] & (requests["context"] > 0))


def _described(bill: Bill, items: pl.DataFrame) -> pl.DataFrame:
    places = profile_of(bill).requests["place"].gather(items["row"])
    return bill.everything.select(OF_REQUEST)[places].hstack(items.select(_OWN))


def _paid_once(requests: pl.DataFrame) -> list[pl.LazyFrame]:
    """The parts of the bill that are no item's."""
    selected = requests.lazy().filter("selected")

    def part(kind: str, name: pl.Expr, tokens: pl.Expr, usd: str, exists: str) -> pl.LazyFrame:
        rows = selected.filter(pl.col(exists) > 0)
        return rows.select(kind=pl.lit(kind), name=name, tokens=tokens.cast(pl.Float64), cost_usd=usd)

    return [
        part("output", pl.col("model").fill_null("unknown"), pl.col("output_tokens"), "output_usd", "output_tokens"),
        part("miss", pl.col("cause"), pl.col("lost_tokens"), "miss_usd", "lost_tokens"),
        part("fees", pl.lit("web search"), pl.lit(0), "fees_usd", "web_searches"),
    ]
