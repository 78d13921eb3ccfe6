"""Codex's settings and commands. It has no setting for the cache's lifetime."""

from sessionlens.sources.playbook import Action, Playbook

_AT_ONCE = "at once"
_ON_RESTART = "after a restart"
_NEXT_SESSION = "from the next session"


def _setting(entry: str) -> tuple[Action]:
    return (Action(f"config.toml: {entry}", _ON_RESTART),)


def _instruction(line: str, how: str | None = None) -> tuple[Action]:
    return (Action(f"AGENTS.md: {line}", _NEXT_SESSION, how=how),)


_WHILE_EMPTY = (Action("/model", _AT_ONCE, how="Choose before the first prompt, or right after /new:"),)
_ACTIONS = {
    "pin-model": _WHILE_EMPTY,
    "pin-effort": _WHILE_EMPTY,
    "avoid-restarts": (Action("/compact", _AT_ONCE, how="Before you fork or exit:"),),
    "keep-reasoning": (Action("/model", _NEXT_SESSION, how="Choose GPT-5.6 or later:"),),
    "subagent-model": (Action('model = "{model}"', _ON_RESTART, how="In the config file of the role {agent}:"),),
    "compact-earlier": _setting("model_auto_compact_token_limit = {setting}"),
    "compact-before-breaks": (Action("/compact", _AT_ONCE),),
    "compact-while-warm": (Action("/compact", _AT_ONCE, how="Use /new when you return, or before you leave:"),),
    "one-task-per-session": (Action("/new", _AT_ONCE),),
    "state-in-files": _instruction("Keep the plan and progress in NOTES.md.", "Use /new between steps, and add:"),
    "trim-prefix": (
        Action(None, _NEXT_SESSION, how="See what is loaded with /mcp and /skills, and turn off what you can."),
    ),
    "shorten-instructions": (Action(None, _NEXT_SESSION, how="Move what is seldom needed to a skill's SKILL.md."),),
    "unused-mcp": (
        Action("enabled = false", _ON_RESTART, how="For {servers}, under [mcp_servers.<name>] in config.toml:"),
    ),
    # Codex reads files by command too, so its own limit on output would cut those as well.
    "filter-output": _instruction("Pipe long output of {programs} through tail -n 100."),
    "delegate-reading": _instruction("Hand broad searches to a subagent."),
    "stop-polling": _instruction("Wait for a long command with one long yield; do not poll."),
}

PLAYBOOK = Playbook(actions=_ACTIONS, cheaper_models=("terra", "luna"), editing_tools=("apply_patch", "exec"))
