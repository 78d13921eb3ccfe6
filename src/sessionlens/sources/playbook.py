"""What an agent lets its user change, as data: exact settings and commands by client version, and known cache bugs."""

import re
from collections.abc import Mapping

from msgspec import Struct


def version_key(version: str) -> tuple[int, ...]:
    """The numbers in a version or a model's name, which sort by age."""
    return tuple(map(int, re.findall(r"\d{1,9}", version)))


class Action(Struct, frozen=True):
    """One way to follow a piece of advice."""

    command: str | None
    """A setting or command to copy. The advice fills in its `{fields}`, so other braces are doubled."""
    takes_effect: str
    since: str = ""
    """The first client version that has it."""
    only_for: Mapping[str, str] = {}
    """The values of fields to which it is limited."""
    how: str | None = None
    """What to do in words, where the command does not say it all. It has fields too."""

    @property
    def text(self) -> str:
        return "\n".join(filter(None, (self.how, self.command)))

    def filled(self, fields: Mapping[str, object]) -> "Action":
        command, how = (part and part.format_map(fields) for part in (self.command, self.how))
        return Action(command, self.takes_effect, how=how)


class CacheBug(Struct, frozen=True):
    """Client versions that lose the cache through no fault of the user's."""

    causes: tuple[str, ...]
    fixed_in: str
    summary: str
    since: str = ""

    def affects(self, version: str) -> bool:
        return version_key(self.since) <= version_key(version) < version_key(self.fixed_in)


class Playbook(Struct, frozen=True, kw_only=True):
    """The defaults claim nothing, so an agent without a playbook gets only advice that suits any agent."""

    actions: Mapping[str, tuple[Action, ...]] = {}
    """By the id of the advice, the best first."""
    bugs: tuple[CacheBug, ...] = ()
    cheaper_models: tuple[str, ...] = ()
    """Families of smaller models, the most capable first."""
    compaction_margin_tokens: int = 0
    """How far below its setting the client compacts."""
    editing_tools: tuple[str, ...] = ()
    reading_tools: tuple[str, ...] = ()

    def action(self, advice_id: str, version: str | None, fields: Mapping[str, object]) -> Action | None:
        """The best action that a client version has. An unknown version is taken to be current."""
        for action in self.actions.get(advice_id, ()):
            is_there = version is None or version_key(action.since) <= version_key(version)
            if is_there and action.only_for.items() <= fields.items():
                return action
        return None
