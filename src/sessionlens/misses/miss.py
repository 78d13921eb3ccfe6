"""One miss, with everything that a cause may be told from."""

from itertools import pairwise
from typing import Literal, NamedTuple

from msgspec import Struct

from sessionlens import units
from sessionlens.model import ONE_HOUR, EventKind, Role
from sessionlens.pricing.models import Traits

Confidence = Literal["confirmed", "likely", "possible"]
Layer = Literal["model", "tools", "system", "messages"]

_TOOL_LIST_DRIFT_TOKENS = 2000
"""A tool more or less moves the end of the shared prefix by less than this. The rest of the system prompt is longer."""


class Finding(NamedTuple):
    confidence: Confidence
    evidence: str


class Miss(Struct, gc=False):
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
    cache_write_1h_tokens: int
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
    previous_hour_tokens: int | None
    previous_turn_tokens: int | None
    opening_tokens: int | None
    floor_tokens: int | None
    repeats_a_read: bool
    events: dict[EventKind, list[str]] = {}
    traits: Traits = Traits()
    previous_traits: Traits = Traits()
    changed_model: bool = False
    proven_layer: str | None = None

    @property
    def read_tokens(self) -> int:
        return self.cache_read_tokens - self.reread_tokens

    @property
    def kept(self) -> str:
        """How much was still read, as a phrase."""
        return f"only {units.tokens(self.read_tokens)} was read" if self.read_tokens else "nothing was read"

    @property
    def chose_model(self) -> bool:
        """Whether /model was run, other than to keep the model."""
        outcomes = self.events.get("model_command")
        return outcomes is not None and ("set" in outcomes or "kept" not in outcomes)

    @property
    def lifetime_change(self) -> str | None:
        """How this request's writes differ from the entry that it should have read, as a phrase."""
        if not (self.traits.caches_on_request and self.cache_write_tokens and self.previous_cached_tokens):
            return None
        is_hour = self.cache_write_1h_tokens > 0
        if is_hour == (self.lifetime_seconds == ONE_HOUR):
            return None
        return f"the cache's lifetime went from {'5 min to 1 h' if is_hour else '1 h to 5 min'}"

    @property
    def unused_seconds(self) -> float:
        """The longest part of the pause in which, as far as the log shows, no recap read the cache."""
        if "recap" not in self.events:
            return self.idle_seconds
        recaps = sorted(at for at in map(float, self.events["recap"]) if 0 < at < self.idle_seconds)
        return max(end - start for start, end in pairwise([0, *recaps, self.idle_seconds]))

    @property
    def is_unchanged(self) -> bool:
        """Whether the prompt is known only to have grown.

        The API's null diagnosis also stands for "nothing to compare with", so a context that shrank overrules it.
        """
        shown_by = self.events.get("unchanged", ())
        by_api = "API" in shown_by and self.context_tokens >= self.previous_context_tokens
        return not self.proven_layer and (by_api or "logged" in shown_by)

    @property
    def kept_tools(self) -> bool:
        """Whether something shows that the tools were the same."""
        if self.proven_layer:
            return self.proven_layer != "tools"
        return self.is_unchanged

    def detail(self, kind: EventKind) -> str | None:
        """What the events of one kind say, or None if there are none."""
        details = self.events.get(kind)
        if details is None:
            return None
        return ", ".join(details[:2]) + (f" and {len(details) - 2} more" if len(details) > 2 else "")

    def layer_in_events(self) -> str | None:
        """The first layer that changed, by the logged requests or the API's own diagnosis."""
        if "logged_mcp" in self.events or "logged_tools" in self.events:
            return "tools"
        if "logged_system" in self.events:
            return "system"
        return self.detail("api_label") or ("messages" if "logged_history" in self.events else None)

    @property
    def inferred_layer(self) -> Layer | None:
        """The first layer that changed, by how much was still read. None where the counts cannot tell.

        A prompt is tools, system prompt, messages, and a read ends where some earlier request marked its prompt. The
        first mark follows the tools and the part of the system prompt that sessions share: the floor.
        """
        read, floor = self.read_tokens, self.floor_tokens
        if not self.traits.caches_on_request or self.is_unchanged:
            return None
        if self.previous_context_tokens - self.context_tokens > max(_TOOL_LIST_DRIFT_TOKENS, self.context_tokens // 4):
            return "messages"
        if not read:
            return "tools"
        if read >= (self.opening_tokens or read) - _TOOL_LIST_DRIFT_TOKENS:
            return "messages"
        if floor and read > floor + _TOOL_LIST_DRIFT_TOKENS:
            return "messages"
        if floor and not (self.repeats_a_read or self.opens_turn):
            return "tools"  # it read another session's floor; between turns a restart, too, moves the floor
        if "many_blocks" in self.events:
            return None
        if "hook_context" in self.events or self.context_tokens < self.previous_context_tokens:
            return "messages"
        # A client builds its system prompt when a turn begins. Within a turn, tools can load and messages be edited.
        return "system" if self.opens_turn else "messages" if self.repeats_a_read else "tools"
