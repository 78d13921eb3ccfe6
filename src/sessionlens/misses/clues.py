"""The tests that name a miss's cause. Each gives its evidence, or None if it does not fit."""

from sessionlens import units
from sessionlens.misses.miss import Finding, Miss
from sessionlens.model import FIVE_MINUTES, MAIN_AGENT
from sessionlens.pricing.models import short_name

_NEARLY_EXPIRED = 0.9
"""Start times are taken from the lines before a request, so a gap this near the lifetime may have passed it."""
_MOST_SHARED_TOKENS = 16_000
"""Up to this much of a prompt's opening may be kept warm by other sessions."""
_LAYER_NAMES = {"tools": "the tool list", "system": "the system prompt", "messages": "an earlier message"}


def nothing_cached(miss: Miss) -> Finding | None:
    if miss.cache_read_tokens or miss.cache_write_tokens or miss.writes_are_unlogged or miss.traits.caches_by_itself:
        return None
    if miss.traits.caches_on_request or not miss.previous_cached_tokens:
        return Finding("likely", "nothing was read from the cache or written to it")
    return None


def expired(miss: Miss) -> Finding | None:
    if miss.unused_seconds <= miss.lifetime_seconds:
        return _tail_expired(miss)
    if miss.detail("compaction") == "auto" and not miss.opens_turn:
        return None  # the summary call fell in the gap, and the prompt after it is new however long that took
    is_long_turn = (miss.previous_turn_tokens or 0) >= _MOST_SHARED_TOKENS
    if miss.traits.caches_by_itself and is_long_turn and reasoning_was_dropped(miss):
        return None  # the cache still gave all that a new turn leaves of the prompt
    about = "" if miss.traits.caches_on_request else "about "
    return Finding("likely" if miss.traits.maker else "possible", _idle(miss, about))


def _tail_expired(miss: Miss) -> Finding | None:
    """Five-minute writes come after one-hour ones, so their expiry leaves all that is before them to be read."""
    lasting = miss.previous_hour_tokens
    if lasting is None or miss.read_tokens < lasting or miss.unused_seconds <= FIVE_MINUTES:
        return None
    idle = units.duration(miss.idle_seconds)
    return Finding("likely", f"idle for {idle}; the cache after the first {units.tokens(lasting)} lasts 5 min")


def nearly_expired(miss: Miss) -> Finding | None:
    if (fades_after := miss.traits.fades_after_seconds) and miss.idle_seconds > fades_after:
        idle = units.duration(miss.idle_seconds)
        return Finding("possible", f"idle for {idle}; this cache fades from {units.duration(fades_after)} on")
    if miss.idle_seconds > miss.lifetime_seconds:
        return Finding("possible", f"{_idle(miss, '')}, unless a recap renewed it")
    if miss.idle_seconds > _NEARLY_EXPIRED * miss.lifetime_seconds:
        return Finding("possible", _idle(miss, "only "))
    return None


def _idle(miss: Miss, qualifier: str) -> str:
    idle, lifetime = units.duration(miss.idle_seconds), miss.lifetime_seconds // 60
    if idle == f"{lifetime} min":
        idle = f"{miss.idle_seconds // 60:.0f} min {miss.idle_seconds % 60 // 1:.0f} s"
    return f"idle for {idle}; the cache lasts {qualifier}{lifetime}{'' if idle.endswith('min') else ' min'}"


def model_follows_plan_mode(miss: Miss) -> Finding | None:
    edges = miss.events.get("plan_mode")
    if not (miss.changed_model and edges) or miss.chose_model:
        return None
    # A switch in the other direction, or among other models, only coincides with the edge.
    edge = "entered" if miss.traits.plans else "left"
    if miss.traits.plans == miss.previous_traits.plans or edge not in edges:
        return None
    return _explained(miss, "model", f"{edge} plan mode: {_models(miss)}")


def model_changed(miss: Miss) -> Finding | None:
    if miss.changed_model:
        return _explained(miss, "model", ("/model: " if miss.chose_model else "") + _models(miss))
    if miss.proven_layer == "model" and miss.tier == miss.previous_tier and "fast_command" not in miss.events:
        return Finding("confirmed", "the API reports a change of model")
    return None


def _models(miss: Miss) -> str:
    return f"{short_name(miss.previous_model)} → {short_name(miss.model)}"


def speed_changed(miss: Miss) -> Finding | None:
    if miss.tier != miss.previous_tier:
        return _explained(miss, "model", f"speed {miss.previous_tier} → {miss.tier}")
    if "fast_command" in miss.events and (miss.tier == "fast" or miss.proven_layer == "model"):
        return _explained(miss, "model", "/fast was run")
    return None


def compacted(miss: Miss) -> Finding | None:
    how = miss.detail("compaction")
    if how is None:
        return Finding("likely", "the summary call sent the conversation anew") if miss.role == "compaction" else None
    what = "old tool results cleared" if how == "tool results" else f"{how} compaction".strip()
    sizes = f"{units.tokens(miss.previous_context_tokens)} → {units.tokens(miss.context_tokens)}"
    return _explained(miss, "messages", f"{what}: {sizes}")


def server_changed(miss: Miss) -> Finding | None:
    if change := miss.detail("logged_mcp"):
        return Finding("confirmed", change)
    if (change := miss.detail("mcp")) and not miss.kept_tools:
        return _explained(miss, "tools", change)
    return None


def server_changed_as_tools_did(miss: Miss) -> Finding | None:
    """Deferred tools keep the cache, so their server is named only when something else shows that tools changed."""
    servers = miss.detail("mcp_deferred")
    if not servers or "tool_loaded" in miss.events or (miss.proven_layer or miss.inferred_layer) != "tools":
        return None
    return Finding("likely" if miss.proven_layer else "possible", f"the tool list changed as {servers} came or went")


def upgraded(miss: Miss) -> Finding | None:
    if not (miss.version and miss.previous_version) or miss.version == miss.previous_version:
        return None
    return _restarted(miss, f"client {miss.previous_version} → {miss.version}")


def effort_changed(miss: Miss) -> Finding | None:
    if _prompt_differs(miss) or _restart_set_effort(miss):
        return None
    if change := miss.detail("logged_thinking"):
        return Finding("likely", f"thinking {change}")
    if miss.effort != miss.previous_effort and ((miss.effort and miss.previous_effort) or miss.traits.caches_by_itself):
        return Finding("likely", f"effort {miss.previous_effort or 'default'} → {miss.effort or 'default'}")
    return None


def effort_was_set(miss: Miss) -> Finding | None:
    """For clients that do not log the level."""
    is_logged = miss.effort and miss.previous_effort
    if "effort_command" in miss.events and not is_logged and not _prompt_differs(miss):
        return Finding("likely", "/effort was run")
    return None


def _prompt_differs(miss: Miss) -> bool:
    """Some models keep their cache when the effort changes, so a proven change in the prompt is the better cause."""
    return miss.proven_layer in ("tools", "system") or "logged_history" in miss.events


def _restart_set_effort(miss: Miss) -> bool:
    """A restart resets the effort, and most often rebuilds the prefix too."""
    is_by_user = "effort_command" in miss.events
    return "restart" in miss.events and miss.traits.caches_on_request and not (is_by_user or miss.is_unchanged)


def resumed(miss: Miss) -> Finding | None:
    if "fork" in miss.events or (miss.follows_other_thread and miss.agent == MAIN_AGENT):
        return _restarted(miss, "forked from another session")
    signs = miss.events.get("restart")
    return _restarted(miss, f"the client restarted ({signs[0]})") if signs else None


def _restarted(miss: Miss, evidence: str) -> Finding:
    if miss.is_unchanged:
        return Finding("possible", f"{evidence}, though the prompt had only grown")
    layer = _LAYER_NAMES.get(miss.proven_layer or "")
    return Finding("confirmed", f"{evidence}; {layer} changed") if layer else Finding("likely", evidence)


def tools_differ(miss: Miss) -> Finding | None:
    if change := miss.detail("logged_tools"):
        return Finding("confirmed", f"tools: {change}")
    # A change of tools leaves nothing of the conversation to read.
    read_past_tools = not miss.proven_layer and miss.read_tokens > (miss.opening_tokens or miss.read_tokens)
    if (loader := miss.detail("tool_loaded")) and not (miss.kept_tools or read_past_tools):
        return _explained(miss, "tools", f"{loader} added tools")
    return _labelled(miss, "tools")


def system_differs(miss: Miss) -> Finding | None:
    if change := miss.detail("logged_system"):
        return Finding("confirmed", f"the system prompt changed ({change})")
    return _labelled(miss, "system")


def thinking_was_dropped(miss: Miss) -> Finding | None:
    if "thinking_dropped" in miss.events and "logged_history" not in miss.events:
        return Finding("likely", "the API dropped earlier reasoning from the prompt")
    return None


def reasoning_was_dropped(miss: Miss) -> Finding | None:
    """The cache then ends where the last turn began, so a shorter read has another cause."""
    had_reasoning = "thinking" in miss.events or miss.traits.caches_by_itself
    if not (miss.opens_turn and miss.traits.drops_reasoning and had_reasoning and miss.previous_turn_tokens):
        return None
    shrank = miss.context_tokens < miss.previous_context_tokens
    # Where the client marks what to cache, the turn's start is usually too far back to be found.
    if miss.read_tokens >= 0.8 * miss.previous_turn_tokens or (miss.traits.caches_on_request and miss.read_tokens):
        likely = shrank or miss.proven_layer == "messages"
        return Finding("likely" if likely else "possible", "a new turn removed the last turn's reasoning")
    return None


def history_differs(miss: Miss) -> Finding | None:
    if where := miss.detail("logged_history"):
        return Finding("confirmed", f"{where} of the history changed")
    return _labelled(miss, "messages")


def tools_not_read(miss: Miss) -> Finding | None:
    return _inferred(miss, "tools", "so the prompt changed at its start, where the tools are")


def system_not_read(miss: Miss) -> Finding | None:
    return _inferred(miss, "system", "about the size of the tools, as a turn began")


def history_not_read(miss: Miss) -> Finding | None:
    if "hook_context" in miss.events:
        return _inferred(miss, "messages", "after a turn in which a hook added text")
    if miss.context_tokens < miss.previous_context_tokens:
        sizes = f"{units.tokens(miss.previous_context_tokens)} → {units.tokens(miss.context_tokens)}"
        return _inferred(miss, "messages", f"and the context shrank ({sizes})")
    return _inferred(miss, "messages", "so the change lies after the tools")


def no_evidence(miss: Miss) -> Finding:
    if blocks := miss.detail("many_blocks"):
        return Finding("possible", f"one step added {blocks} blocks; the cache looks back over 20")
    if miss.lifetime_change:
        return Finding("possible", _coincidence(miss.lifetime_change))
    if betas := miss.detail("logged_betas"):
        return Finding("possible", _coincidence(f"beta headers: {betas}"))
    if miss.follows_other_thread:
        return Finding("possible", "a fork did not read its parent's cache")
    if miss.is_unchanged:
        return Finding("possible", "the prompt had only grown, so the server may have dropped the entry")
    best_effort = "; this cache is best-effort" if miss.traits.caches_by_itself else ""
    return Finding("possible", f"no logged change{best_effort}")


def _explained(miss: Miss, layer: str, evidence: str) -> Finding:
    return Finding("confirmed" if miss.proven_layer == layer else "likely", evidence)


def _labelled(miss: Miss, layer: str) -> Finding | None:
    if miss.proven_layer != layer:
        return None
    return Finding("confirmed", f"the API reports a change in {_LAYER_NAMES[layer]}{_lifetime_note(miss)}")


def _inferred(miss: Miss, layer: str, reason: str) -> Finding | None:
    if miss.inferred_layer != layer:
        return None
    return Finding("possible", f"{miss.kept}, {reason}{_lifetime_note(miss)}")


def _lifetime_note(miss: Miss) -> str:
    return f"; {_coincidence(miss.lifetime_change)}" if miss.lifetime_change else ""


def _coincidence(change: str) -> str:
    """A change that came with the miss, and that the cache usually survives or has no known rule for."""
    return f"may be coincidence: {change}"
