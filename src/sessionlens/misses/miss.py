"""One miss, with everything that a cause may be told from."""

from functools import cached_property
from typing import Literal, NamedTuple

from msgspec import Struct

from sessionlens import units
from sessionlens.model import EventKind, Role
from sessionlens.pricing.models import Traits

Confidence = Literal["confirmed", "likely", "possible"]
Layer = Literal["model", "tools", "system", "messages"]

_TOOL_LIST_DRIFT_TOKENS = 2000
"""A tool more or less moves the end of the shared prefix by less than this. The rest of the system prompt is longer."""


class Finding(NamedTuple):
    confidence: Confidence
    evidence: str


class Miss(Struct, dict=True):
    """Before `events`, the fields are columns of the request table."""

    request_id: str
    model: str | None
    tier: str
    effort: str | None
    version: str | None
    role: Role
    agent: str
    opens_turn: bool
    context_tokens: int
    cache_read_tokens: int
    reread_tokens: int
    cache_write_tokens: int | None
    writes_are_unlogged: bool
    idle_seconds: float
    lifetime_seconds: int
    follows_other_thread: bool
    previous_model: str | None
    previous_tier: str
    previous_effort: str | None
    previous_version: str | None
    previous_context_tokens: int
    previous_cached_tokens: int
    previous_turn_tokens: int | None
    opening_tokens: int | None
    floor_tokens: int | None
    repeats_a_read: bool
    events: dict[EventKind, list[str]] = {}
    traits: Traits = Traits()
    previous_traits: Traits = Traits()
    changed_model: bool = False

    @property
    def read_tokens(self) -> int:
        return self.cache_read_tokens - self.reread_tokens

    @property
    def kept(self) -> str:
        """How much was still read, as a phrase."""
        return f"only {units.tokens(self.read_tokens)} was read" if self.read_tokens else "nothing was read"

    def detail(self, kind: EventKind) -> str | None:
        """What the events of one kind say, or None if there are none."""
        details = self.events.get(kind)
        if details is None:
            return None
        return ", ".join(details[:2]) + (f" and {len(details) - 2} more" if len(details) > 2 else "")

    @cached_property
    def proven_layer(self) -> str | None:
        """The first layer that changed, by the logged requests or the API's own diagnosis."""
        if "logged_mcp" in self.events or "logged_tools" in self.events:
            return "tools"
        if "logged_system" in self.events:
            return "system"
        return self.detail("api_label") or ("messages" if "logged_history" in self.events else None)

    @cached_property
    def inferred_layer(self) -> Layer | None:
        """The first layer that changed, by how much was still read. None where the counts cannot tell.

        A prompt is tools, system prompt, messages, and a read ends where some earlier request marked its prompt. The
        first mark follows the tools and the part of the system prompt that sessions share: the floor.
        """
        read, floor = self.read_tokens, self.floor_tokens
        if not self.traits.caches_on_request:
            return None
        if self.previous_context_tokens - self.context_tokens > max(_TOOL_LIST_DRIFT_TOKENS, self.context_tokens // 4):
            return "messages"
        if not read:
            return "tools"
        if read >= (self.opening_tokens or read) - _TOOL_LIST_DRIFT_TOKENS:
            return "messages"
        if floor and read > floor + _TOOL_LIST_DRIFT_TOKENS:
            return "messages"
        if floor and not self.repeats_a_read:
            return "tools"  # it read another session's floor, not its own
        if "many_blocks" in self.events:
            return None
        if "hook_context" in self.events or self.context_tokens < self.previous_context_tokens:
            return "messages"
        # A client builds its system prompt when a turn begins. Within a turn, tools can load and messages be edited.
        return "system" if self.opens_turn else "messages" if self.repeats_a_read else "tools"
