"""The causes of a miss, and the order in which their clues are tried. A new cause is one entry in each."""

from collections.abc import Callable
from typing import NamedTuple

from sessionlens.misses import clues
from sessionlens.misses.miss import Finding, Miss
from sessionlens.sources import SOURCES


class Cause(NamedTuple):
    label: str
    meaning: str
    remedy: str
    """For any agent. A source may declare its own."""
    is_avoidable: bool = True


CAUSES = {
    "ttl_expired": Cause(
        "TTL expiry",
        "The pause before the request outlasted the cache.",
        "Compact before a long break, or start a new session after it.",
    ),
    "model_switch": Cause(
        "Model switch",
        "Another model served the request.",
        "Choose the model before the first prompt: each model has its own cache.",
    ),
    "opusplan_toggle": Cause(
        "opusplan",
        "The model changed as plan mode was entered or left.",
        "Plan once and early, or keep one model for planning and for the work.",
    ),
    "effort_change": Cause(
        "Effort change",
        "The effort level or thinking setting changed, on a model whose cache depends on it.",
        "Choose the effort level before the first prompt.",
    ),
    "fast_mode": Cause("Fast mode", "The speed or service tier changed.", "Choose the speed before the first prompt."),
    "mcp_change": Cause(
        "MCP change",
        "An MCP server whose tools are in the prefix came, went or changed.",
        "Connect MCP servers before the first prompt.",
    ),
    "tools_changed": Cause(
        "Tools changed",
        "Other tool definitions changed.",
        "Keep the tool list the same through a session, and the client up to date.",
    ),
    "system_changed": Cause(
        "System prompt", "The system prompt changed.", "Change settings that shape the system prompt between sessions."
    ),
    "client_upgrade": Cause(
        "Client upgrade",
        "Another version of the client took the session over.",
        "Finish or compact a long session before you upgrade.",
    ),
    "resume": Cause(
        "Resume",
        "The session was resumed or forked, and its prefix was built anew.",
        "Leave a long session running rather than exit and resume it.",
    ),
    "compaction": Cause(
        "Compaction",
        "The history was summarised, or old tool results were cleared.",
        "None needed: a rebuild is expected after a compaction.",
        is_avoidable=False,
    ),
    "history_rewritten": Cause(
        "History edited",
        "An earlier message changed.",
        "Update the client, and look for hooks that add text, or many images.",
    ),
    "reasoning_dropped": Cause(
        "Reasoning dropped",
        "A new turn, or the API, removed earlier reasoning from the prompt.",
        "Use a newer model, which keeps its reasoning between turns.",
    ),
    "cache_disabled": Cause(
        "Cache off",
        "Nothing was read from the cache or written to it.",
        "Turn caching on, and check that your gateway passes cache markers on.",
    ),
    "unexplained": Cause(
        "Unexplained", "Nothing in the log is known to cause it.", "None known: the log shows no clear cause."
    ),
}

CLUES: tuple[tuple[str, Callable[[Miss], Finding | None]], ...] = (
    # With no live entry to lose, whatever else changed cost nothing more.
    ("cache_disabled", clues.nothing_cached),
    ("ttl_expired", clues.expired),
    # What the user did comes before the layer that it changed.
    ("opusplan_toggle", clues.model_follows_plan_mode),
    ("model_switch", clues.model_changed),
    ("fast_mode", clues.speed_changed),
    ("compaction", clues.compacted),
    ("mcp_change", clues.server_changed),
    ("client_upgrade", clues.upgraded),
    ("effort_change", clues.effort_changed),
    ("resume", clues.resumed),
    ("effort_change", clues.effort_was_set),
    ("mcp_change", clues.server_changed_as_tools_did),
    ("tools_changed", clues.tools_differ),
    ("system_changed", clues.system_differs),
    ("reasoning_dropped", clues.thinking_was_dropped),
    ("reasoning_dropped", clues.reasoning_was_dropped),
    ("history_rewritten", clues.history_differs),
    # From here on, only the counts speak.
    ("ttl_expired", clues.nearly_expired),
    ("tools_changed", clues.tools_not_read),
    ("system_changed", clues.system_not_read),
    ("history_rewritten", clues.history_not_read),
)


def cause_of(miss: Miss) -> tuple[str, Finding]:
    """The first cause that fits."""
    for cause, clue in CLUES:
        if finding := clue(miss):
            return cause, finding
    return "unexplained", clues.no_evidence(miss)


def remedy(cause: str, source: str) -> str:
    """What to do about a cause, in the terms of the agent that had it."""
    own = SOURCES[source].remedies if source in SOURCES else {}
    return own.get(cause, CAUSES[cause].remedy)
