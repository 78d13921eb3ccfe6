"""What all of Copilot's files share: how a call becomes a request, with the same id and links from any of them."""

from collections import Counter, defaultdict
from hashlib import blake2b
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from sessionlens.model import UNKNOWN_AGENT, Event, Instant, Problem, Request
from sessionlens.sources.source import Facts

"""The type of a subagent whose file does not name it."""
Milliseconds = Annotated[float, Meta(ge=0, le=1e9)]
NanoCredits = Annotated[float, Meta(ge=0, le=1e20)]
_NANO_CREDITS_PER_USD = 1e11
_MOST_LEFT_BY_A_COMPACTION = 0.8


class Usage(Struct, gc=False):
    """A call's counts as Copilot logs them: the prompt includes what was read and written."""

    prompt: int | None
    output: int | None
    read: int | None
    written: int | None
    nano_credits: float | None = None
    duration_ms: float | None = None


def cli_usage(
    prompt: int | None,
    output: int | None,
    read: int | None,
    written: int | None,
    nano_credits: float | None,
    duration_ms: float | None = None,
) -> Usage:
    """The CLI leaves out counts that are zero, so they are unknown only where it gives no prompt either."""
    if prompt is None:
        return Usage(None, output, None, None, nano_credits, duration_ms)
    return Usage(prompt, output or 0, read or 0, written or 0, nano_credits, duration_ms)


def request_of(usage: Usage, session_id: str, model: str | None, end: float) -> Request:
    """A request of the main thread, still without its id."""
    uncached = None
    if usage.prompt is not None and usage.read is not None:
        uncached = max(0, usage.prompt - usage.read - (usage.written or 0))
    # With the user's own provider the figure is zero, and the call is not free.
    usd = usage.nano_credits / _NANO_CREDITS_PER_USD if usage.nano_credits else None
    return Request(
        "",
        session_id,
        session_id,
        Instant(end),
        Instant(end - (usage.duration_ms or 0) / 1000),
        model,
        input_tokens=uncached,
        cache_read_tokens=usage.read,
        cache_write_tokens=usage.written,
        output_tokens=usage.output,
        context_tokens=usage.prompt,
        reported_usd=usd,
        charged_usd=usd,
    )


def make_subagent(request: Request, thread: str, agent: str | None = None) -> None:
    request.thread_id, request.agent = f"{request.session_id}/{thread}", agent or UNKNOWN_AGENT


def project_of(repository: str | None) -> str | None:
    """`shop` for `acme/shop`."""
    return repository.rpartition("/")[2] or None if repository else None


def digest_id(*parts: object) -> str:
    return "copilot-" + blake2b(" ".join(map(str, parts)).encode(errors="replace"), digest_size=12).hexdigest()


class _History(Struct):
    """What tells the first call after a compaction."""

    tokens: int | None = None
    """The latest call's context."""
    compacted_at: float | None = None
    """The end of a compaction that no call has followed yet."""
    trigger: str | None = None

    def is_compacted_in(self, request: Request) -> bool:
        """A compaction may run in the background, and a call that was under way meanwhile sent the whole history."""
        if self.compacted_at is None or request.role == "compaction":
            return False
        if request.start >= self.compacted_at or not self.tokens:
            return True
        return (request.context_tokens or 0) < _MOST_LEFT_BY_A_COMPACTION * self.tokens


class Calls:
    """One file's calls, which must be added in order of time."""

    def __init__(self, path: Path) -> None:
        self.facts = Facts()
        self._path = path
        self._seen: Counter[str] = Counter()
        self._latest: dict[str, Request] = {}
        self._histories: defaultdict[str, _History] = defaultdict(_History)

    def add(self, request: Request, usage: Usage, thread: str | None = None) -> None:
        """Give a request its id, unless it has one, and its predecessor.

        `thread` is the name that `compacted` is given for it, where that is not its `thread_id`.
        """
        request.request_id = request.request_id or self._id(request, usage)
        self._link(request, self._latest.get(request.thread_id))
        if usage.prompt is not None and (cached := (usage.read or 0) + (usage.written or 0)) > usage.prompt:
            message = f"has a call with {cached:,} cached tokens in a prompt of {usage.prompt:,}; no input was added"
            self.facts.problems.append(Problem(str(self._path), "note", message))
            request.context_tokens = cached
        history = self._histories[thread or request.thread_id]
        if history.is_compacted_in(request):
            self.facts.events.append(Event(request.request_id, "compaction", history.trigger))
            history.compacted_at = None
        history.tokens = request.context_tokens
        self._latest[request.thread_id] = request
        self.facts.requests.append(request)

    def compacted(self, thread: str, end: float, trigger: str | None = None) -> None:
        """Have the thread's first call with the shorter history name the compaction."""
        history = self._histories[thread]
        history.compacted_at, history.trigger = end, trigger

    def _id(self, request: Request, usage: Usage) -> str:
        """The store holds no id of the API's, and each file stamps its own time, so a call is known by its counts."""
        # A fork's copy of a compaction does not say whose it was.
        owner = "" if request.role == "compaction" else request.session_id
        counts = (usage.prompt, usage.output, usage.read, usage.written, round(usage.duration_ms or 0))
        key = " ".join(map(str, (owner, *counts)))
        self._seen[key] += 1
        return digest_id(key, self._seen[key])

    @staticmethod
    def _link(request: Request, previous: Request | None) -> None:
        """Another file may hold calls that this one lacks, so the predecessor is left to be found by time.

        It is named only where time would mislead: after a compaction, and where the clock is too coarse.
        """
        if previous is None:
            return
        request.forked_from = request.thread_id
        if request.role == "compaction":
            return
        if previous.role == "compaction" or not previous.time < request.start < request.time:
            request.previous_id = previous.request_id
