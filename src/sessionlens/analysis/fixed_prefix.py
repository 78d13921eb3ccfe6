"""Which requests show a main conversation's fixed prefix, and what each of its tokens costs to carry."""

from typing import Final

import polars as pl

from sessionlens.analysis.usage import share
from sessionlens.reconcile.roles import IS_CONVERSATION, IS_MAIN

UNREAD_TOKENS: Final = pl.col("input_tokens") + pl.col("cache_write_tokens")
UNREAD_USD: Final = pl.col("input_usd") + pl.col("cache_write_usd")

_IS_MAIN_CONVERSATION = IS_MAIN & IS_CONVERSATION
IS_COLD_START: Final = _IS_MAIN_CONVERSATION & pl.all_horizontal(
    pl.col("previous_id", "forked_from", "previous_context_tokens").is_null()
)
"""It continues nothing, not even a request that lies outside the logs or the export at hand."""

# The prefix comes first in the prompt, so it is read if anything is.
_RATE = pl.when(pl.col("cache_read_tokens") > 0).then("cache_read_rate").otherwise(share(UNREAD_USD, UNREAD_TOKENS))
USD_PER_PREFIX_TOKEN: Final = _RATE.filter(_IS_MAIN_CONVERSATION).sum()
"""What some requests would cost more if their prefix were one token longer."""
