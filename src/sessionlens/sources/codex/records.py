"""The fields of a rollout that are used. The decoder skips all others, and leaves `Raw` ones undecoded."""

from typing import Any

from msgspec import UNSET, Raw, Struct, UnsetType

from sessionlens.sources.lines import NOTHING, Count, Timestamp


class Record(Struct, gc=False):
    """A part of a line."""


class Usage(Struct, gc=False, frozen=True):
    input_tokens: Count = 0
    cached_input_tokens: Count | None = 0
    cache_write_input_tokens: Count | None = None
    output_tokens: Count = 0


class TokenInfo(Record):
    total_token_usage: Usage | None = None
    last_token_usage: Usage | None = None


class Window(Record):
    used_percent: float | None = None
    window_minutes: Count | None = None
    resets_at: float | None = None
    resets_in_seconds: float | None = None


class RateLimits(Record):
    limit_id: str | None = None
    primary: Window | None = None
    secondary: Window | None = None
    plan_type: str | None = None
    rate_limit_reached_type: str | None = None


class Git(Record):
    branch: str | None = None
    repository_url: str | None = None


class ThreadSettings(Record):
    service_tier: str | None = None


class WorldState(Record):
    tools: dict[str, Raw] | UnsetType | None = UNSET
    top_level_tools: dict[str, str | None] | UnsetType | None = UNSET


class HistoryBase(Record):
    thread_id: str | None = None


class Instructions(Record):
    text: Raw = NOTHING


class Part(Record):
    type: str = ""
    text: Raw = NOTHING


class Payload(Record):
    """The payload of any kind of line."""

    type: str | None = None
    info: TokenInfo | None = None
    rate_limits: RateLimits | None = None
    name: str | None = None
    namespace: str | None = None
    arguments: Raw = NOTHING
    input: Raw = NOTHING
    call_id: str | None = None
    output: Raw = NOTHING
    role: str | None = None
    content: list[Part] | str | None = None
    encrypted_content: Raw = NOTHING
    tools: Raw = NOTHING
    message: Raw = NOTHING
    id: str | None = None
    session_id: str | None = None
    thread_id: str | None = None
    response_id: str | None = None
    usage: Usage | None = None
    model: str | None = None
    effort: str | None = None
    cwd: str | None = None
    cli_version: str | None = None
    source: Any = None
    forked_from_id: str | None = None
    history_base: HistoryBase | None = None
    parent_thread_id: str | None = None
    agent_role: str | None = None
    git: Git | None = None
    base_instructions: Instructions | str | None = None
    thread_settings: ThreadSettings | None = None
    thread_name: str | None = None
    compaction_response_id: str | None = None
    full: bool | None = None
    state: WorldState | None = None
    num_turns: int | None = None
    error: Raw = NOTHING


class Line(Record):
    timestamp: Timestamp | None = None
    type: str = ""
    payload: Payload | None = None
