"""The facts that a source yields: requests, the events and content between them, sessions and limit readings.

Each struct is one table, and its fields are the table's columns. Facts hold no computed dollars, causes or message
text, so a change of prices or rules needs no new parse. Nothing here imports polars: parsing workers start faster.
Stored files leave out columns that hold only their default, so a default is part of the format and never changes.
"""

from typing import Final, Literal, NewType

from msgspec import Struct

Instant = NewType("Instant", float)
"""Seconds since the epoch; a UTC datetime in a table."""

TOKEN_COLUMNS: Final = ("input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens")
KEYS: Final = (
    *("day", "week", "month", "block", "session", "turn", "project", "branch", "pr", "model", "effort", "agent"),
    *("skill", "mcp", "version", "source", "billing", "person"),
)
"""What usage can be grouped by."""
REPLAY_KEY: Final = ("running_tokens", "context_tokens", "cache_read_tokens", "output_tokens")
"""The columns in which a replayed request equals its original."""
MAIN_AGENT: Final = "main"
UNKNOWN_AGENT: Final = "subagent"
"""A subagent whose type the log does not show."""
FIVE_MINUTES: Final = 300
ONE_HOUR: Final = 3600

Role = Literal[
    "conversation",
    "advisor",  # a second model consulted in the middle of a reply
    "declined",  # an attempt that another model then served
    "compaction",  # the call that writes a summary
    "turn",  # many calls summed into one row, which therefore has no context size, price tier or miss
]
Billing = Literal["subscription", "metered", "unknown"]


class Request(Struct, gc=False):
    """One billed API call as one file tells it. Another file may hold a copy; `reconcile` keeps one."""

    request_id: str
    session_id: str
    thread_id: str
    """Equal to `session_id` for the main conversation."""
    time: Instant
    """When the reply was logged."""
    start: Instant
    """When the request was sent, which is when the cache's clock starts."""
    model: str | None
    previous_id: str | None = None
    """The request that this one continues."""
    opens_turn: bool = False
    """Whether a prompt, and not a tool's result, set it off."""
    agent: str = MAIN_AGENT
    role: Role = "conversation"
    folder: str | None = None
    """The repository's folder as far as this file shows it, with forward slashes."""
    branch: str | None = None
    version: str | None = None
    effort: str | None = None
    pr: str | None = None
    skill: str | None = None
    mcp: str | None = None
    forked_from: str | None = None
    """The thread whose history this one starts from. It supplies the predecessor where `previous_id` does not."""
    input_tokens: int | None = None
    """The uncached part of the prompt. The four counts are disjoint, and null where the log does not say."""
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None
    output_tokens: int | None = None
    cache_write_1h_tokens: int = 0
    context_tokens: int | None = None
    """The size of the prompt; of the last one, where the server made several passes."""
    project: str | None = None
    """The repository's name, where the log states it. Otherwise `reconcile` takes it from the folder."""
    billing: Billing = "unknown"
    person: str | None = None
    tier: str = "standard"
    """`standard`, `fast`, `flex` or another tier of the price table."""
    provider: str | None = None
    """The cloud that served it, where that is not the model's maker."""
    us_only: bool = False
    web_searches: int = 0
    reread_tokens: int = 0
    """The part of the reads made by the server's later passes, which says nothing about a miss."""
    output_is_partial: bool = False
    """The final output count was never logged, so the one here is a lower bound."""
    writes_are_unlogged: bool = False
    """The client did not log cache writes, so any that there were are counted as uncached input."""
    reported_usd: float | None = None
    """The vendor's own figure."""
    charged_usd: float | None = None
    """What the record shows was charged. It takes the place of the list price."""
    is_copy: bool = False
    """The file marks it as a copy or is a poorer record of it, so any other record of the call is preferred."""
    may_replay: str | None = None
    """The thread whose requests this file may repeat, unmarked, as if they were its own."""
    running_tokens: int | None = None
    """The thread's running total, by which such a replay is recognised."""
    looks_replayed: bool = False
    """By its timing it is part of such a replay. This decides only when that thread's log is missing."""
    time_step_seconds: float | None = None
    """Set where a finer record may have another id: what a turn's time was rounded to, or how long a span lasted."""


EventKind = Literal[
    "compaction",  # detail: `manual`, `auto` or `tool results`
    "restart",  # the client was started again on this conversation; detail: what shows it
    "fork",
    "model_command",  # detail, where the log shows it: `set` or `kept`
    "plan_mode",  # plan mode was entered or left; detail: `entered` or `left`
    "effort_command",
    "fast_command",
    "thinking",  # the turn that just ended holds reasoning
    "thinking_dropped",  # the API left earlier reasoning out of the prompt
    "recap",  # an unlogged call used the cache during the pause; detail: seconds from the predecessor's start
    "mcp",  # the user or the client reconnected a server; detail: what happened, with the server's name
    "mcp_deferred",  # a server's deferred tools came or went, which by itself keeps the cache; detail: its name
    "tool_loaded",  # something added a tool definition; detail: what did
    "many_blocks",  # more blocks were added than the cache looks back over; detail: their number
    "hook_context",  # a hook added text during the turn that just ended
    "logged_mcp",  # the logged requests differ in a server's tools; detail: how, with the server's name
    "logged_tools",  # the logged requests differ in their other tools; detail: how
    "logged_system",  # the logged requests differ in their system prompts; detail: how
    "logged_history",  # the logged requests differ in an earlier message; detail: where
    "logged_thinking",  # the logged requests differ in their thinking settings; detail: how
    "logged_betas",  # the logged requests differ in their beta headers; detail: how
    "unchanged",  # the prompt only grew; detail: `logged` or, by its diagnosis, `API`
    "api_label",  # the API's own diagnosis; detail: `model`, `tools`, `system` or `messages`
]
Sign = tuple[EventKind, str | None]
"""An event's kind and detail, before its request is known."""


class Event(Struct, gc=False):
    """Something that happened between a request and its predecessor. Details go into exports: no paths or text."""

    request_id: str
    kind: EventKind
    detail: str | None = None


ItemKind = Literal[
    "prefix",  # a part of the fixed prefix; name: `system prompt`, `tools`, `instructions` and so on
    "tool_result",
    "prompt",
    "reply",  # name: `text`, `thinking` or the tool that it calls
    "reminder",  # hooks and the client's own notes
    "skill",
    "summary",
]


class Item(Struct, gc=False):
    """Something added to the context, under the first request that carried it."""

    request_id: str
    kind: ItemKind
    name: str
    """The tool, hook, skill or part."""
    size: int
    """In bytes of text, or their equivalent. Only its share of the step's growth in tokens matters."""
    server: str | None = None
    """The MCP server."""
    file: str | None = None
    program: str | None = None
    """A command's program name, without its arguments."""
    lines: int | None = None
    """The length of an instructions file."""
    call_digest: int | None = None
    """Equal for calls with the same tool and input."""
    result_digest: int | None = None
    """Equal for results with the same content."""
    polls: bool = False
    """The call only waits or asks whether something has finished."""


class Session(Struct, gc=False):
    """What one file says about a session as a whole."""

    session_id: str
    title: str | None = None
    parent_id: str | None = None
    """The session that this one is a subagent of, where its requests cannot name the root themselves."""
    client_total_usd: float | None = None
    """The client's own running total, which for a fork includes its parent's."""
    client_models: str | None = None
    """The models in that total, separated by spaces."""


class Reading(Struct, gc=False):
    """How much of a subscription's limit was used at one moment."""

    time: Instant
    limit_id: str
    window_minutes: int | None
    used_percent: float | None
    resets_at: Instant | None
    session_id: str | None = None
    rejected: bool = False
    """A request was refused because the limit was used up."""


ProblemKind = Literal["damaged", "unreadable", "empty", "foreign", "note"]


class Problem(Struct, gc=False):
    """Something in a file that could not be counted, or was counted on a guess."""

    path: str
    kind: ProblemKind
    message: str
    line: int | None = None

    def __post_init__(self) -> None:
        self.path, self.message = valid_text(self.path), valid_text(self.message)


def valid_text(name: str) -> str:
    """A file's name may hold bytes that are no text, which no table can store."""
    return name.encode(errors="backslashreplace").decode()


TABLE_TYPES: Final[dict[str, type[Struct]]] = {
    "requests": Request,
    "events": Event,
    "items": Item,
    "sessions": Session,
    "readings": Reading,
    "problems": Problem,
}
