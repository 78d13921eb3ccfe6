"""What the parts of the profile are called, in reports and figures alike."""

from typing import Final

import polars as pl

from sessionlens.misses.causes import CAUSES

KIND_LABELS: Final = {
    "prefix": "Fixed prefix",
    "summary": "Summaries",
    "skill": "Skills",
    "reminder": "Hooks and reminders",
    "prompt": "Prompts and pastes",
    "reply": "Replies and thinking",
    "tool_result": "Tool results",
    "unattributed": "Unattributed",
    "output": "Output",
    "miss": "Cache misses",
    "fees": "Fees",
}
"""Those of items come first, roughly in the order in which they lie in a context."""
PAID_ONCE: Final = ("output", "miss", "fees")
"""The kinds that are no item of the context."""
KIND_LABEL: Final = pl.col("kind").replace_strict(KIND_LABELS).alias("kind_label")

_KIND, _NAME, _SERVER = pl.col("kind"), pl.col("name"), pl.col("server")
_IS_MCP_CALL = _SERVER.is_not_null() & (_KIND != "prefix")
_TOOL = pl.when(_IS_MCP_CALL).then("MCP " + _SERVER).otherwise(_NAME)
PART: Final = (
    pl.when((_KIND == "reply") & ~_NAME.is_in(["text", "thinking"]))
    .then(_TOOL + " calls")
    .when(_KIND == "miss")
    .then(_NAME.replace({name: cause.label for name, cause in CAUSES.items()}))
    .otherwise(_TOOL)
    .alias("part")
)
"""The level below a kind: a tool, an MCP server, a part of the prefix, a cause or a model."""
DETAIL: Final = (
    pl.when(_IS_MCP_CALL)
    .then(_NAME.str.replace(r"^mcp__.*?__", ""))
    .otherwise(pl.coalesce("file", "program", "MCP " + _SERVER))
    .alias("detail")
)
"""The level below that: a file, a program, a server's tool or, in the prefix, a server. Null where there is none."""


def short_path(path: pl.Expr) -> pl.Expr:
    """A path's last folder and name, which is what tells files apart in a narrow column."""
    return path.str.replace(r"^.*[/\\]([^/\\]+[/\\][^/\\]+)$", "${1}")
