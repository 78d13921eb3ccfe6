"""Claude Code's settings, commands and known cache bugs. Bugs and versions are those of its changelog."""

from msgspec.structs import replace

from sessionlens.sources.playbook import Action, CacheBug, Playbook

_AT_ONCE = "at once"
_ON_RESTART = "after a restart"
_ON_RELOAD = "after /clear, /compact or a restart"
_NEXT_SESSION = "from the next session"


def _setting(entry: str, since: str = "", only_for: dict[str, str] | None = None) -> Action:
    return Action(f"settings.json: {entry}", _ON_RESTART, since, only_for or {})


def _variable(name: str, value: str, since: str = "", only_for: dict[str, str] | None = None) -> Action:
    return _setting(f'"env": {{{{"{name}": "{value}"}}}}', since, only_for)


def _instruction(line: str, how: str | None = None) -> Action:
    return Action(f"CLAUDE.md: {line}", _ON_RELOAD, how=how)


def _while_empty(command: str) -> Action:
    return Action(command, _AT_ONCE, how="Choose before the first prompt, or right after /clear or /compact:")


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
    "pin-model": (_while_empty("/model"),),
    "drop-opusplan": (Action("/model {model}", _NEXT_SESSION),),
    "plan-early": (Action("/clear", _AT_ONCE, how="Plan before the first prompt, and clear before the next plan:"),),
    "pin-effort": (_while_empty("/effort"),),
    "pin-speed": (_while_empty("/fast"),),
    "connect-mcp-first": (Action("/mcp", _AT_ONCE, how="Check them before the first prompt:"),),
    "avoid-restarts": (Action("/compact", _AT_ONCE, how="Leave the session running, or compact before you exit:"),),
    "steady-prefix": (
        Action(None, _ON_RESTART, "2.1.259", how="Look in /hooks and /plugin for what adds text or tools mid-session."),
        Action("claude update", _ON_RESTART, how="Before 2.1.259, text that a hook adds can rewrite the history:"),
    ),
    "enable-caching": (
        Action("unset DISABLE_PROMPT_CACHING", _ON_RESTART, how="Have any gateway pass cache_control on, and run:"),
    ),
    "update-client": (Action("claude update", _ON_RESTART),),
    "subagent-model": (
        Action(
            ".claude/agents/{agent}.md: model: {model}",
            _ON_RESTART,
            how="Set CLAUDE_CODE_SUBAGENT_MODEL to change every type, or for one:",
        ),
    ),
    "compact-earlier": (
        replace(
            _variable("CLAUDE_CODE_AUTO_COMPACT_WINDOW", "{setting}"),
            how="The client compacts about {margin} below this setting:",
        ),
    ),
    "compact-before-breaks": (Action("/compact", _AT_ONCE),),
    "compact-while-warm": (Action("/compact", _AT_ONCE, how="Use /clear when you return, or before you leave:"),),
    "one-task-per-session": (Action("/clear", _AT_ONCE),),
    "rewind": (Action("/rewind", _AT_ONCE),),
    "state-in-files": (_instruction("Keep the plan and progress in NOTES.md.", "Use /clear between steps, and add:"),),
    "trim-prefix": (
        Action("/context", _ON_RELOAD, how="Turn off what you can in /plugin and /mcp. To see the parts:"),
    ),
    "shorten-instructions": (
        Action(None, _ON_RELOAD, how="Move what is seldom needed to .claude/skills/<name>/SKILL.md."),
    ),
    "unused-mcp": (Action("/mcp", _NEXT_SESSION, how="Disable {servers} here:"),),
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
