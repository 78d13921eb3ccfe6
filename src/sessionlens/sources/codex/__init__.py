"""Codex rollouts, plain or compressed.

The logged input includes cache reads and writes. A call is logged as a usage record, a token count or both; counts
repeat, running totals reset, and an older fork replays its parent's counts as if they were its own.
"""

import re

from sessionlens.sources.codex import locations
from sessionlens.sources.codex.playbook import PLAYBOOK
from sessionlens.sources.source import Source, reader, unquoted

_MARK = re.compile(rb'"type"\s*:\s*"(?:session_meta|turn_context|event_msg|response_item|token_usage_record)"')
_EARLY_HEADER = re.compile(rb'\{"id":"[\w-]+","timestamp":"[^"]+","instructions":')
"""How a rollout opened before September 2025. Such files hold no usage at all."""


def _recognises(head: bytes) -> bool:
    return bool(_MARK.search(unquoted(head)) or _EARLY_HEADER.match(head))


SOURCE = Source(
    name="codex",
    title="Codex",
    parser_version=3,
    suffixes=(".jsonl", ".jsonl.zst"),
    usual_folders=locations.usual_folders,
    recognises=_recognises,
    read=reader(f"{__name__}.rollout"),
    companions=locations.subagent_files,
    caveat="Codex does not log title calls, nor remote compaction in older versions, so its total is a floor.",
    limit_readings="Codex logs them on a ChatGPT login.",
    remedies={
        "ttl_expired": "Run /compact before a long break, or start the next task with /new.",
        "model_switch": "Choose the model with /model before the first prompt, or right after /new.",
        "effort_change": "Set model_reasoning_effort in config.toml, or choose it with /model before the first prompt.",
        "fast_mode": "Choose the service tier before the first prompt.",
        "mcp_change": "Add MCP servers to config.toml before you start a session.",
        "resume": "A fork starts with a cold cache: fork early, or give a subagent a brief in place of the history.",
        "reasoning_dropped": "Models from GPT-5.6 on keep earlier reasoning, and with it the cache.",
    },
    playbook=PLAYBOOK,
)
