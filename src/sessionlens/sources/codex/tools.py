"""The tool list, which newer rollouts give in `world_state` lines: in full, or as a patch in which null removes."""

from collections.abc import Iterator

from msgspec import UNSET

from sessionlens.model import Sign
from sessionlens.sources.codex.records import WorldState
from sessionlens.sources.tool_calls import mcp_server


class Tools:
    def __init__(self) -> None:
        self._deferred: set[str] = set()
        self._digests: dict[str, str] = {}
        self._has_state = self._is_listed = False

    def update(self, state: WorldState, is_full: bool, client_lists_tools: bool) -> list[Sign]:
        """What has changed. An older client's state has no tools, and that does not show that there were none."""
        is_comparable = self._is_listed or (self._has_state and client_lists_tools)
        deferred, digests = self._deferred, self._digests
        if is_full or state.tools is None:
            self._deferred = set()
        if is_full or state.top_level_tools is None:
            self._digests = {}
        if state.tools:
            removed = {name for name, text in state.tools.items() if bytes(text) == b"null"}
            self._deferred = (self._deferred | state.tools.keys()) - removed
        if state.top_level_tools:
            self._digests = {name: new for name, new in (self._digests | state.top_level_tools).items() if new}
        self._has_state = True
        self._is_listed |= state.tools is not UNSET or state.top_level_tools is not UNSET
        return list(self._changes(deferred, digests)) if is_comparable else []

    def _changes(self, deferred: set[str], digests: dict[str, str]) -> Iterator[Sign]:
        for name in sorted(deferred ^ self._deferred):
            if server := mcp_server(name):
                yield "mcp", f'server "{server}" {"removed" if name in deferred else "added"}'
        for name in sorted({name for name, _ in digests.items() ^ self._digests.items()}):
            how = "added" if name not in digests else "redefined" if name in self._digests else "removed"
            server = mcp_server(name.partition(".")[0])
            yield ("mcp", f'server "{server}" {how}') if server else ("logged_tools", f"{name} {how}")
