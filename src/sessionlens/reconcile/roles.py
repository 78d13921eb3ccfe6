"""Whose request a row is, and what kind."""

from typing import Final

import polars as pl

from sessionlens.model import MAIN_AGENT

IS_MAIN: Final = pl.col("agent") == MAIN_AGENT
IS_CONVERSATION: Final = pl.col("role") == "conversation"
IS_TURN: Final = pl.col("role") == "turn"
