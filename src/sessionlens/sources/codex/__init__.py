"""Codex rollouts, plain or compressed.

The logged input includes cache reads and writes. A call is logged as a usage record, a token count or both; counts
repeat, running totals reset, and an older fork replays its parent's counts as if they were its own.
"""

import re

from sessionlens.sources.codex import locations
from sessionlens.sources.codex.playbook import PLAYBOOK
from sessionlens.sources.codex.rollout import read
from sessionlens.sources.source import Source

_MARK = re.compile(
    rb'"type"\s*:\s*"(?:session_meta|turn_context|event_msg|response_item|token_usage_record)"'
    rb'|\A\{"id":"[\w-]+","timestamp":"[^"]+","instructions":'  # before September 2025, with no usage at all
)

SOURCE = Source(
    name="codex",
    title="Codex",
    parser_version=1,
    suffixes=(".jsonl", ".jsonl.zst"),
    usual_folders=locations.usual_folders,
    recognises=lambda head: bool(_MARK.search(head.partition(b'"parentUuid"')[0])),
    read=read,
    companions=locations.subagent_files,
    caveat="Codex does not log title calls, nor remote compaction in older versions, so its total is a floor.",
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
