"""What filled the context, what carrying it cost, and which of it bought nothing."""

from collections.abc import Sequence
from typing import Final

import polars as pl

from sessionlens import units
from sessionlens.analysis.bill import Bill
from sessionlens.analysis.context import context_rows, costliest_items, wasted_work
from sessionlens.analysis.context.labels import DETAIL, KIND_LABEL, KIND_LABELS, PAID_ONCE, PART, short_path
from sessionlens.analysis.noise import trimmed
from sessionlens.analysis.usage import known_sum, share
from sessionlens.reports import common
from sessionlens.reports.common import COST, SHARE_OF_BILL
from sessionlens.reports.document import Block, Chart, Column, Document, Headline, Metric, Paragraph, Table
from sessionlens.reports.wording import rerun_as

_TITLE: Final = "What filled the context"
_KIND = pl.col("kind")
_IS_CARRIED = ~_KIND.is_in([*PAID_ONCE, "unattributed"])
_IS_TOOL_USE = (_KIND == "tool_result") | ((_KIND == "reply") & ~pl.col("name").is_in(["text", "thinking"]))
_TOKENS = Column("tokens", "Tokens", "tokens")
_CARRIED = Column("requests_carried", "Carried", "count", optional=True)
_KIND_COLUMNS = (Column("kind_label", "Kind"), _TOKENS, _CARRIED, COST, SHARE_OF_BILL)
_IS_REBUILD = (_KIND == "miss") & (pl.col("name") == "compaction")
_WASTE_LABELS: Final = {
    "polling": "Requests that only polled",
    "reread": "Files read again unchanged",
    "repeated_call": "Calls repeated, same result",
}
_METHOD: Final = (
    "An item's cost is that of putting it in plus that of carrying it. Carried is the number of requests that held "
    "it, on average. Each step's growth is exact; its split among the items is an estimate."
)
_UNATTRIBUTED: Final = "Unattributed is cost whose content the records do not show, as in a usage table."


def context_report(bill: Bill, top: int = 5) -> Document:
    """The bill by kind, and the `top` rows of each ranking below that."""
    rows = context_rows(bill)
    if bill.requests.is_empty():
        return Document(_TITLE, [common.no_data(bill)], rows)
    kinds = _summed(rows, KIND_LABEL, "kind")
    total = {"kind_label": "Total", "cost_usd": rows.select(known_sum("cost_usd")).item()}
    waste = wasted_work(bill)
    blocks: list[Block] = [
        _headline(bill, kinds, waste),
        Chart("context.flame", {"bill": bill}),
        Table(None, kinds, _KIND_COLUMNS, total=total, note=_rebuilds_note(rows)),
        Chart("context.makeup", {"bill": bill}),
        *_items(bill, top),
        *_rankings(rows, top),
        *_waste(waste, total["cost_usd"]),
        common.notes(bill, *_remarks(rows)),
    ]
    return Document(_TITLE, blocks, rows, f"{common.span(bill)} · {common.source_titles(bill)}")


def context_line(bill: Bill) -> list[Block]:
    """The largest parts of the bill in a sentence, and the flame graph. Nothing where no content was logged."""
    # Beside a headline that leaves compactions out of its misses, the two shares must agree.
    kinds = context_rows(bill, pl.when(_IS_REBUILD).then(pl.lit("rebuild")).otherwise(_KIND).alias("kind"))
    kinds = kinds.with_columns(trimmed(pl.col("share_of_bill")))
    if not kinds.filter(_IS_CARRIED)["cost_usd"].sum():
        return []
    text = f"Of the bill: {_largest(kinds, 4)}. For more, {rerun_as('context')}."
    return [Paragraph(text, is_in_list=True), Chart("context.flame", {"bill": bill})]


def _summed(rows: pl.DataFrame, *keys: pl.Expr | str) -> pl.DataFrame:
    """Rows of the profile added up by some keys, the costliest first."""
    carried = share((pl.col("tokens") * pl.col("requests_carried")).sum(), pl.col("tokens").sum())
    sums = rows.group_by(*keys, maintain_order=True).agg(
        *map(known_sum, ("tokens", "cost_usd")),
        share_of_bill=trimmed(known_sum("share_of_bill")),
        calls=pl.col("count").filter(_KIND == "tool_result").sum(),
        requests_carried=pl.when(pl.col("requests_carried").count() > 0).then(carried).round().cast(pl.Int64),
    )
    return sums.sort("cost_usd", "tokens", descending=True, nulls_last=True, maintain_order=True)


def _largest(kinds: pl.DataFrame, count: int) -> str:
    largest = kinds.head(count).select("kind", "share_of_bill").iter_rows()
    labels = {**KIND_LABELS, "rebuild": "Rebuilds after compactions"}
    return ", ".join(f"{labels[kind].lower()} {units.percent(part)}" for kind, part in largest)


def _rebuilds_note(rows: pl.DataFrame) -> str | None:
    if usd := float(rows.filter(_IS_REBUILD)["cost_usd"].sum()):
        return f"Cache misses include {units.dollars(usd)} of rebuilds after compactions, which other totals leave out."
    return None


def _headline(bill: Bill, kinds: pl.DataFrame, waste: pl.DataFrame) -> Headline:
    cost = kinds.select(known_sum("cost_usd")).item()
    if cost is None:
        return Headline(["No price is known for these requests, so only their tokens are shown."])
    basis = common.price_basis(bill)
    is_floor = bill.requests["cost_usd"].has_nulls()
    sentences = [f"{'At least ' if is_floor else ''}{units.dollars(cost)} {basis}."]
    metrics = [Metric("Cost, at least" if is_floor else "Cost", units.dollars(cost), basis)]
    carried = kinds.filter(_IS_CARRIED)
    if cost and carried["cost_usd"].sum():
        leader = carried.row(0, named=True)
        amounts = {
            "Context": float(carried["cost_usd"].sum()),
            leader["kind_label"]: leader["cost_usd"],
            "Bought nothing": float(waste["cost_usd"].sum()),
        }
        metrics += [
            Metric(label, units.dollars(usd), f"{units.percent(usd / cost)} of the bill")
            for label, usd in amounts.items()
        ]
        sentences += [
            f"Filling and carrying the context cost {metrics[1].value}, {metrics[1].note}.",
            f"Its largest part is {leader['kind_label'].lower()}: {metrics[2].value}, {metrics[2].note}.",
        ]
    return Headline(sentences, metrics)


def _items(bill: Bill, top: int) -> list[Block]:
    items = costliest_items(bill, top)
    if items.is_empty():
        return []
    is_result, file = _KIND == "tool_result", short_path(pl.col("file"))
    name = (
        pl.when(_KIND == "skill")
        .then("skill " + PART)
        .when((_KIND == "reply") & (pl.col("name") == "text"))
        .then(pl.lit("reply"))
        .when(_KIND == "reply")
        .then(PART.str.replace(" calls$", " call"))
        .otherwise(PART)
    )
    rows = items.with_columns(
        pl.col("time").dt.convert_time_zone(bill.timezone),
        item=pl.coalesce(
            pl.when(is_result).then(pl.col("program") + " " + file),
            pl.when(is_result).then(name + " of " + file),
            name + ": " + short_path(DETAIL),
            name,
        ),
        short_id=common.short_session_ids(bill),
    )
    columns = [Column("item", "Item"), _TOKENS, Column("requests_carried", "Carried", "count"), COST]
    if bill.requests["session_id"].n_unique() > 1:
        columns.append(Column("short_id", "Session", optional=True))
    return [Table("Costliest single items", rows, [*columns, common.time_column(bill, label="Added", optional=True)])]


def _rankings(rows: pl.DataFrame, top: int) -> list[Block]:
    tool_use, server = rows.filter(_IS_TOOL_USE), pl.col("server")
    prefix_part = pl.concat_str("name", short_path(DETAIL), separator=": ", ignore_nulls=True)
    calls = Column("calls", "Calls", "count")
    return [
        *_ranking("Tools, with their calls and results", "Tool", tool_use, pl.col("name"), top, [calls]),
        *_ranking("MCP servers, with their definitions", "Server", rows, server, top, [calls]),
        *_ranking("Files, read or written", "File", tool_use, pl.col("file"), top, [calls]),
        *_ranking("Commands", "Program", tool_use, pl.col("program"), top, [calls]),
        *_ranking("Fixed prefix", "Part", rows.filter(_KIND == "prefix"), prefix_part, top, []),
    ]


def _ranking(
    title: str, label: str, rows: pl.DataFrame, key: pl.Expr, top: int, extra: Sequence[Column]
) -> list[Block]:
    ranked = _summed(rows.filter(key.is_not_null()), key.alias("key"))
    if ranked.is_empty():
        return []
    rest = ranked.slice(top)
    rest_usd = rest.select(known_sum("cost_usd")).item()
    more = f"And {rest.height:,} more" + ("." if rest_usd is None else f", {units.dollars(rest_usd)} in all.")
    shown = ranked.head(top).with_columns(short_path(pl.col("key")))
    columns = [Column("key", label), *extra, _TOKENS, COST, SHARE_OF_BILL]
    return [Table(title, shown, columns, note=more if rest.height else None)]


def _waste(waste: pl.DataFrame, cost: float | None) -> list[Block]:
    if waste.is_empty():
        return []
    rows = (
        waste.group_by("kind", maintain_order=True)
        .agg(pl.col("count", "tokens").sum(), known_sum("cost_usd"), short_path(pl.col("name").first()))
        .with_columns(_KIND.replace_strict(_WASTE_LABELS), share_of_bill=share(pl.col("cost_usd"), pl.lit(cost or 0.0)))
        .sort("cost_usd", descending=True, nulls_last=True, maintain_order=True)
    )
    columns = [
        Column("kind", "Work"),
        Column("count", "Times", "count"),
        COST,
        Column("share_of_bill", "Of the bill", "percent"),
        Column("name", "Costliest"),
    ]
    return [Table("Work that bought nothing", rows, columns, note="These costs are part of those above.")]


def _remarks(rows: pl.DataFrame) -> list[str]:
    applies = {_METHOD: rows.filter(_IS_CARRIED).height, _UNATTRIBUTED: "unattributed" in rows["kind"]}
    return [remark for remark, does in applies.items() if does]
