"""Codex's settings and commands. It has no setting for the cache's lifetime."""

from sessionlens.sources.playbook import Action, Playbook

_AT_ONCE = "at once"
_NEXT_SESSION = "from the next session"


def _setting(entry: str) -> tuple[Action]:
    return (Action(f"config.toml: {entry}", "after a restart"),)


def _instruction(line: str) -> tuple[Action]:
    return (Action(f"AGENTS.md: {line}", _NEXT_SESSION),)


_ACTIONS = {
    "pin-model": (Action("/model before the first prompt, or right after /new", _AT_ONCE),),
    "pin-effort": (Action("/model sets the effort: do so before the first prompt, or after /new", _AT_ONCE),),
    "avoid-restarts": (Action("/compact before you fork or exit", _AT_ONCE),),
    "keep-reasoning": (Action("/model, then choose GPT-5.6 or later", _NEXT_SESSION),),
    "subagent-model": (Action('The config file of the role {agent}: model = "{model}"', "after a restart"),),
    "compact-earlier": _setting("model_auto_compact_token_limit = {setting}"),
    "compact-before-breaks": (Action("/compact", _AT_ONCE),),
    "compact-while-warm": (Action("/compact before you leave, or /new when you return", _AT_ONCE),),
    "one-task-per-session": (Action("/new", _AT_ONCE),),
    "state-in-files": _instruction("Keep the plan and progress in NOTES.md.\nThen /new between steps"),
    "trim-prefix": (Action("/mcp and /skills list what is loaded; turn off what you can", _NEXT_SESSION),),
    "shorten-instructions": (Action("Move what is seldom needed to a skill's SKILL.md", _NEXT_SESSION),),
    "unused-mcp": _setting("enabled = false, under [mcp_servers.<name>] for {servers}"),
    # Codex reads files by command too, so its own limit on output would cut those as well.
    "filter-output": _instruction("Pipe long output of {programs} through tail -n 100."),
    "delegate-reading": _instruction("Hand broad searches to a subagent."),
    "stop-polling": _instruction("Wait for a long command with one long yield; do not poll."),
}

PLAYBOOK = Playbook(actions=_ACTIONS, cheaper_models=("terra", "luna"), editing_tools=("apply_patch", "exec"))
