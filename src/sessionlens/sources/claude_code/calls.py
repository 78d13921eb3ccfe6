"""From a reply's usage to the calls that were billed for it."""

from datetime import UTC, datetime

import msgspec
from msgspec import Raw
from msgspec.structs import replace

from sessionlens.model import Request, Role
from sessionlens.sources.claude_code.records import Iteration, Message, Usage

_REFUSALS_FREE_FROM = datetime(2026, 6, 2, tzinfo=UTC).timestamp()
_SOME_REFUSALS_BILLED_FROM = datetime(2026, 9, 24, tzinfo=UTC).timestamp()
_BILLED_REFUSALS = {"bio", "frontier_llm", "reasoning_extraction"}
_SIDE_ROLES: dict[str | None, Role] = {"advisor_message": "advisor", "compaction": "compaction"}
_REPLY_TYPES = {None, "message", "fallback_message"}
_decode_iteration = msgspec.json.Decoder(Iteration, strict=False).decode


def set_usage(request: Request, usage: Usage) -> None:
    """Give a request the counts of one usage object."""
    written = usage.cache_creation_input_tokens or 0
    if (split := usage.cache_creation) is not None:
        request.cache_write_1h_tokens = for_an_hour = split.ephemeral_1h_input_tokens or 0
        written = written or for_an_hour + (split.ephemeral_5m_input_tokens or 0)
        if for_an_hour > written:
            request.cache_write_1h_tokens = written
    request.cache_write_tokens = written
    request.input_tokens = uncached = usage.input_tokens or 0
    request.cache_read_tokens = read = usage.cache_read_input_tokens or 0
    request.output_tokens = usage.output_tokens or 0
    request.context_tokens = uncached + read + written
    if (tools := usage.server_tool_use) is not None and tools.web_search_requests:
        request.web_searches = tools.web_search_requests
    if usage.speed == "fast":
        request.tier = "fast"
    if usage.inference_geo == "us":
        request.us_only = True


def further_passes(iterations: list[Raw]) -> list[Iteration]:
    """A reply's iterations, unless they are one plain pass."""
    if len(iterations) == 1 and bytes(iterations[0]).find(b"advisor_message") < 0:  # `in` is slower
        return []
    return [_decode_iteration(part) for part in iterations]


def split_iterations(request: Request, message: Message, iterations: list[Iteration]) -> list[Request]:
    """Recount a reply that the server made in several passes, and return the calls that were billed beside it.

    The top-level usage sums the passes that answered and leaves out the advisor, compaction and declined attempts.
    """
    served_from = next((at for at, part in enumerate(iterations) if part.type == "fallback_message"), 0)
    passes, side_calls = [], []
    for at, part in enumerate(iterations):
        call = replace(request, cache_write_1h_tokens=0, reread_tokens=0)
        set_usage(call, part)
        if part.type in _REPLY_TYPES and at >= served_from:
            passes.append(call)
            if part.type == "fallback_message":
                request.model = part.model or request.model
            continue
        call.request_id = f"{request.request_id}#{at}"
        call.role = _SIDE_ROLES.get(part.type, "declined" if part.type in _REPLY_TYPES else "advisor")
        call.model = part.model or request.model
        call.previous_id = call.forked_from = call.charged_usd = None
        call.opens_turn = False
        call.web_searches = 0
        if call.model != request.model:
            call.tier = "fast" if part.speed == "fast" else "standard"
        if call.role == "declined":
            waive_if_free(call, message)
        side_calls.append(call)
    if passes:
        request.input_tokens = sum(call.input_tokens or 0 for call in passes)
        request.cache_read_tokens = sum(call.cache_read_tokens or 0 for call in passes)
        request.cache_write_tokens = sum(call.cache_write_tokens or 0 for call in passes)
        request.cache_write_1h_tokens = sum(call.cache_write_1h_tokens for call in passes)
        request.output_tokens = sum(call.output_tokens or 0 for call in passes)
        request.reread_tokens = sum(call.cache_read_tokens or 0 for call in passes[1:])
        request.context_tokens = passes[-1].context_tokens
    return side_calls


def waive_if_free(refused: Request, message: Message) -> None:
    """A refusal that comes before any output shows tokens, but in most cases is not charged."""
    category = message.stop_details.category if message.stop_details else None
    is_billed_again = refused.time >= _SOME_REFUSALS_BILLED_FROM and category in _BILLED_REFUSALS
    if not refused.output_tokens and refused.time >= _REFUSALS_FREE_FROM and not is_billed_again:
        refused.charged_usd = 0.0
