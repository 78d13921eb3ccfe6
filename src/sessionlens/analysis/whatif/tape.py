"""The requests in the form in which they are replayed.

A replay changes two numbers of each request, `context` and `read`, and the counts follow from those at the end.
"""

import polars as pl

from sessionlens.analysis.bill import Bill
from sessionlens.analysis.rows import once
from sessionlens.model import ONE_HOUR, TOKEN_COLUMNS
from sessionlens.pricing.columns import LISTED_USD, RATE_COLUMNS
from sessionlens.reconcile.roles import IS_CONVERSATION
from sessionlens.reconcile.threads import WRITE_LIFETIME

_KEPT = (
    *("place", "selected", "request_id", "source", "session_id", "thread_id"),
    *("agent", "role", "project", "person", "version"),
    *("opens_turn", "start", "model", "previous_model", "tier", "provider", "us_only", "web_searches"),
    *("cache_write_1h_tokens", "context_tokens", "previous_context_tokens", "reusable_tokens", "lost_tokens"),
    *("idle_seconds", "lifetime_seconds", "follows_other_thread", "cause", "excess_usd", "output_is_partial"),
    *TOKEN_COLUMNS,
    *RATE_COLUMNS,
)
_PREFIX_EVENTS = ("mcp", "logged_mcp", "logged_tools", "logged_system", "logged_history", "api_label")
_LEAST_PREFIX_TOKENS = 2000
"""A smaller request, such as a warm-up, was sent without the prefix."""
_IN_SEQUENCE = IS_CONVERSATION & pl.col("context_tokens").is_not_null()

PREFIX = pl.col("context").gather("prefix_row")
"""A thread's fixed prefix, taken to be its smallest context."""


def tape_of(bill: Bill, rows: pl.Series) -> pl.DataFrame:
    """Whole sessions, chosen by a flag for each loaded request, with each thread's conversation in one run of rows."""
    requests = bill.marked
    row = pl.col("row")
    written = pl.col("cache_write_tokens")
    prompt = pl.col("input_tokens") + pl.col("cache_read_tokens") + written

    def follows(events: pl.Series) -> pl.Expr:
        return pl.col("request_id").is_in(bill.events["request_id"].filter(events).implode())

    def differs(column: str) -> pl.Expr:
        return (pl.col(column) != pl.col(f"previous_{column}")).fill_null(False)

    kind, detail = bill.events["kind"], bill.events["detail"]
    order = _in_runs(requests, rows)
    # Lazily, so that only the columns in use are gathered.
    columns = (
        requests.lazy()
        .select(pl.all().gather(order["row"]))
        .select(
            *_KEPT,
            actual_usd="cost_usd",
            # What a vendor charged moves in proportion to the list price.
            charge_factor=pl.when(LISTED_USD > 0).then(pl.col("cost_usd") / LISTED_USD),
            charged_usd=pl.lit(None, pl.Float64),
            context=pl.coalesce("context_tokens", prompt).cast(pl.Float64),
            read=(pl.col("cache_read_tokens") - pl.col("reread_tokens")).cast(pl.Float64),
            reread="reread_tokens",
            later_unread=prompt - pl.col("reread_tokens") - pl.coalesce("context_tokens", prompt),
            scale=1.0,
            share_1h=pl.when(written > 0)
            .then(pl.col("cache_write_1h_tokens") / written)
            .otherwise((pl.col("lifetime_seconds") == ONE_HOUR).fill_null(False)),
            write_lifetime=WRITE_LIFETIME,
            compacted=follows((kind == "compaction") & detail.ne_missing("tool results")),
            was_rebuilt=follows(kind.is_in(["compaction", "restart", "fork"]))
            | pl.any_horizontal(map(differs, ("version", "effort", "tier"))),
            prefix_changed=follows(kind.is_in(_PREFIX_EVENTS)),
            switches_model=differs("model"),
            in_sequence=_IN_SEQUENCE,
            run=order["run"],
        )
    )
    prices, models = bill.prices, requests["model"].drop_nulls().unique()
    on_request = [model for model in models if prices.traits(model).caches_on_request]
    tiers = {price.model: price.prompt_tokens_above for price in prices.prices if price.prompt_tokens_above}
    long_from = {model: tiers.get(prices.spelling(model).name) for model in models}
    is_long = pl.col("context_tokens") > pl.col("model").replace_strict(long_from, default=None, return_dtype=pl.Int64)
    full_context = pl.when(pl.col("context") >= _LEAST_PREFIX_TOKENS).then("context").otherwise(float("inf"))
    caches_on_request = pl.col("model").is_in(on_request).fill_null(False)
    return (
        columns.collect()
        .with_row_index("row")
        .with_columns(
            opens_run=pl.col("run").ne_missing(pl.col("run").shift()),
            prefix_row=(row.first() + full_context.arg_min()).over("run"),
            caches_on_request=caches_on_request,
            is_long=is_long.fill_null(False),
            needs_rates=False,
            writes=(written > 0) | (caches_on_request & (pl.col("cache_read_tokens") > 0)),
        )
        .rechunk()
    )


def _in_runs(requests: pl.DataFrame, rows: pl.Series) -> pl.DataFrame:
    """The `row` and `run` of the requests, in the tape's order. One outside a conversation is a run of its own."""
    row = pl.col("row")
    taken = requests.select("thread_id", in_sequence=_IN_SEQUENCE).with_row_index("row").filter(rows)
    run = pl.when("in_sequence").then(row.first().over("thread_id")).otherwise(row + requests.height)
    return taken.select("row", run=run).sort("run", "row")


def without(tape: pl.DataFrame, dropped: pl.Expr, dropped_reads: pl.Expr) -> pl.DataFrame:
    """Take tokens out of the conversation, of which some had been cached. A miss still reads the prefix that it did."""
    read, context = pl.col("read"), once(tape, pl.col("context") - dropped)
    still_read = pl.max_horizontal(read - dropped_reads, pl.min_horizontal(read, context.gather("prefix_row")))
    return tape.with_columns(context=context, read=pl.min_horizontal(still_read, context))


def with_counts(tape: pl.DataFrame) -> pl.DataFrame:
    """The billed counts that follow from `context` and `read`. What is no longer read is written, where that is so."""
    scale = pl.col("scale")
    unread = once(tape, pl.col("context") - pl.col("read") + pl.col("later_unread") * scale)
    written = once(tape, pl.when("writes").then((unread - pl.col("input_tokens") * scale).clip(0)).otherwise(0.0))
    context_tokens = pl.when(pl.col("context_tokens").is_not_null()).then(pl.col("context").round().cast(pl.Int64))
    return tape.with_columns(
        input_tokens=unread - written,
        cache_read_tokens=pl.col("read") + pl.col("reread") * scale,
        cache_write_tokens=written,
        cache_write_1h_tokens=written * pl.col("share_1h"),
        output_tokens=pl.col("output_tokens") * scale,
        context_tokens=context_tokens,
        # A smaller context may fall out of a long-context rate.
        needs_rates=pl.col("needs_rates")
        | (pl.col("is_long") & pl.col("context").ne_missing(pl.col("context_tokens"))),
    )
