"""The commands of Copilot's CLI. No setting of its is known to bear on the cache."""

from sessionlens.sources.playbook import Action, Playbook

_AT_ONCE = "at once"
_WHILE_EMPTY = (Action("/model", _AT_ONCE, how="Choose before the first prompt, or right after /new:"),)

PLAYBOOK = Playbook(
    actions={
        "pin-model": _WHILE_EMPTY,
        "pin-effort": _WHILE_EMPTY,
        "avoid-restarts": (Action("/compact", _AT_ONCE, how="Before you fork or exit:"),),
        "compact-before-breaks": (Action("/compact", _AT_ONCE),),
        "compact-while-warm": (Action("/compact", _AT_ONCE, how="Use /new when you return, or before you leave:"),),
        "one-task-per-session": (Action("/new", _AT_ONCE),),
    }
)
