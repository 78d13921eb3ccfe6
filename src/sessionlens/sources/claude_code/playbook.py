"""Claude Code's settings, commands and known cache bugs. Bugs and versions are those of its changelog."""

from sessionlens.sources.playbook import Action, CacheBug, Playbook

_AT_ONCE = "at once"
_ON_RESTART = "after a restart"
_ON_RELOAD = "after /clear, /compact or a restart"
_NEXT_SESSION = "from the next session"


def _setting(entry: str, since: str = "", only_for: dict[str, str] | None = None) -> Action:
    return Action(f"settings.json: {entry}", _ON_RESTART, since, only_for or {})


def _variable(name: str, value: str, since: str = "", only_for: dict[str, str] | None = None) -> Action:
    return _setting(f'"env": {{{{"{name}": "{value}"}}}}', since, only_for)


def _instruction(line: str) -> Action:
    return Action(f"CLAUDE.md: {line}", _ON_RELOAD)


def _after_update(entry: str) -> Action:
    return Action(f"claude update\nsettings.json: {entry}", _ON_RESTART)


_LIFETIME = '"promptCacheTtl": "{ttl}"'
_SUBAGENT_LIFETIME = '"subagentPromptCacheTtl": "{ttl}"'
_ACTIONS = {
    "cache-lifetime": (
        _setting(_LIFETIME, "2.1.243"),
        _variable("ENABLE_PROMPT_CACHING_1H", "1", "2.1.108", {"ttl": "1h"}),
        _variable("FORCE_PROMPT_CACHING_5M", "1", "2.1.108", {"ttl": "5m"}),
        _after_update(_LIFETIME),
    ),
    "subagent-cache-lifetime": (_setting(_SUBAGENT_LIFETIME, "2.1.243"), _after_update(_SUBAGENT_LIFETIME)),
    "pin-model": (Action("/model before the first prompt, or right after /clear or /compact", _AT_ONCE),),
    "drop-opusplan": (Action("/model {model}", _NEXT_SESSION),),
    "plan-early": (Action("Enter plan mode before the first prompt; /clear before the next plan", _AT_ONCE),),
    "pin-effort": (Action("/effort before the first prompt, or right after /clear or /compact", _AT_ONCE),),
    "pin-speed": (Action("/fast before the first prompt, or right after /clear or /compact", _AT_ONCE),),
    "connect-mcp-first": (Action("/mcp before the first prompt, to see that every server is connected", _AT_ONCE),),
    "avoid-restarts": (Action("/compact before you exit, or leave the session running", _AT_ONCE),),
    "steady-prefix": (
        Action("/hooks and /plugin: look for what adds text or tools mid-session", _ON_RESTART, "2.1.259"),
        Action("claude update\nBefore 2.1.259, text that a hook adds can rewrite the history", _ON_RESTART),
    ),
    "enable-caching": (
        Action("unset DISABLE_PROMPT_CACHING\nBehind a gateway: have it pass cache_control on", _ON_RESTART),
    ),
    "update-client": (Action("claude update", _ON_RESTART),),
    "subagent-model": (
        Action(
            ".claude/agents/{agent}.md: model: {model}\nFor all: export CLAUDE_CODE_SUBAGENT_MODEL={model}",
            _ON_RESTART,
        ),
    ),
    "compact-earlier": (_variable("CLAUDE_CODE_AUTO_COMPACT_WINDOW", "{setting}"),),
    "compact-before-breaks": (Action("/compact", _AT_ONCE),),
    "compact-while-warm": (Action("/compact before you leave, or /clear when you return", _AT_ONCE),),
    "one-task-per-session": (Action("/clear", _AT_ONCE),),
    "rewind": (Action("/rewind", _AT_ONCE),),
    "state-in-files": (_instruction("Keep the plan and progress in NOTES.md.\nThen /clear between steps"),),
    "trim-prefix": (Action("/context shows the parts; turn off what you can in /plugin and /mcp", _ON_RELOAD),),
    "shorten-instructions": (Action("Move what is seldom needed to .claude/skills/<name>/SKILL.md", _ON_RELOAD),),
    "unused-mcp": (Action("/mcp, then disable {servers}", _NEXT_SESSION),),
    "tool-search": (_variable("ENABLE_TOOL_SEARCH", "true"),),
    "cli-for-mcp": (Action("claude mcp remove {server}\nCLAUDE.md: Use the {program} command.", _ON_RESTART),),
    "filter-output": (_variable("BASH_MAX_OUTPUT_LENGTH", "{characters}"),),
    "delegate-reading": (_instruction("Use the Explore subagent for broad searches."),),
    "stop-polling": (_instruction("Wait for a background task with one long call; do not poll."),),
}

PLAYBOOK = Playbook(
    actions=_ACTIONS,
    bugs=(
        CacheBug(("resume",), "2.1.267", "a resume rebuilds the cache"),
        CacheBug(("client_upgrade",), "2.1.267", "a resume after an upgrade rebuilds the cache"),
        CacheBug(("tools_changed", "system_changed"), "2.1.267", "tools and system prompt shift mid-session"),
    ),
    cheaper_models=("sonnet", "haiku"),
    compaction_margin_tokens=33_000,
    editing_tools=("Edit", "MultiEdit", "Write", "NotebookEdit"),
    reading_tools=("Read", "Grep", "Glob", "WebFetch", "WebSearch"),
)
