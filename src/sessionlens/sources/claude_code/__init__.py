"""Claude Code transcripts, from version 1.0 on.

A reply is logged as one line per content block, and is copied into forks, side questions and `progress` lines. The
input counts are disjoint. Titles, recaps and, in most versions, compaction are billed but never logged.
"""

import re

from sessionlens.sources.claude_code import locations
from sessionlens.sources.claude_code.playbook import PLAYBOOK
from sessionlens.sources.source import Source, reader

_MARK = re.compile(
    rb'"(?:parentUuid|sessionId|leafUuid|isSidechain)"\s*:'
    rb'|"type"\s*:\s*"(?:assistant|user|file-history-snapshot|queue-operation|fork-context-ref)"'
)

SOURCE = Source(
    name="claude-code",
    title="Claude Code",
    parser_version=2,
    suffixes=(".jsonl", ".jsonl.record"),
    usual_folders=locations.usual_folders,
    recognises=lambda head: bool(_MARK.search(head)),
    read=reader(f"{__name__}.transcript"),
    companions=locations.subagent_files,
    ignored_names=("journal.jsonl", "tool-results"),
    caveat="Claude Code's total is a floor: titles, recaps and most compactions go unlogged.",
    limit_readings="For Claude Code, set up `sessionlens statusline`, which records them, and run this command with "
    "no PATH.",
    # From https://code.claude.com/docs/en/costs.
    typical_spend="Anthropic reports about $13 per developer per active day for Claude Code, with 90% of users under "
    "$30.",
    remedies={
        "ttl_expired": "Run /compact before a long break, or /clear after it.",
        "model_switch": "Choose the model before the first prompt, or run /model right after /clear or /compact.",
        "opusplan_toggle": "Plan once, early in the session, or pin one model with /model in place of opusplan.",
        "effort_change": "Set /effort before the first prompt, or right after /clear or /compact.",
        "fast_mode": "Turn /fast on at the start of a session, not in the middle of a long one.",
        "mcp_change": "Connect MCP servers before the first prompt, and leave tool search on (ENABLE_TOOL_SEARCH).",
        "tools_changed": "Run `claude update`: from 2.1.267 the tool list stays the same through a session.",
        "system_changed": "Run `claude update`: from 2.1.267 the system prompt stays the same through a session.",
        "client_upgrade": "Finish or /compact a long session before you restart on a new version.",
        "resume": "Leave a long session running rather than exit it. From 2.1.267 a resume keeps the cache.",
        "cache_disabled": "Unset DISABLE_PROMPT_CACHING, and check that your gateway passes cache_control on.",
    },
    playbook=PLAYBOOK,
)
