"""One conversation in a transcript, and what has happened in it since its latest request."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

from sessionlens.model import Request, Role, Sign
from sessionlens.sources.claude_code.content import Meter
from sessionlens.sources.claude_code.records import Line
from sessionlens.sources.claude_code.request_records import Prefix, Sent

NEVER = datetime.min.replace(tzinfo=UTC)

# The cache looks back over 20 blocks for an entry, and each call adds two: itself and its result.
_CALLS_PAST_LOOKBACK = 10


class Thread:
    """The main conversation or one subagent."""

    def __init__(self, session_id: str, agent_id: str | None, agent: str, meter: Meter | None) -> None:
        self.session_id = session_id
        self.agent_id = agent_id
        self.id = f"{session_id}/{agent_id}" if agent_id else session_id
        self.agent = agent
        self.role: Role = "compaction" if agent == "compaction" else "conversation"
        self.meter = meter
        self.forked_from: str | None = None
        self.folder: str | None = None

        self.latest: Request | None = None
        self.latest_line: Line | None = None
        self.prefix: Prefix | None = None
        self.sent: Sent | None = None
        self.sent_before: Sent | None = None
        """The last two logged requests, unless a rewind came between them."""
        self.in_plan_mode: bool | None = False
        """As of the last prompt. None once a tool may have changed it."""

        self.last_input = NEVER
        self.has_input = False
        self.has_prompt = False
        self.tool_calls = 0
        self.signs: list[Sign] = []
        self.signs_of_turn: set[Sign] = set()
        """Things in this turn that change the prefix only when the next turn begins."""

    def note_permission_mode(self, mode: str) -> None:
        if (mode == "plan") != self.in_plan_mode:
            self.in_plan_mode = mode == "plan"
            self.signs.append(("plan_mode", "entered" if self.in_plan_mode else "left"))

    def note_tool(self, sign: Sign) -> None:
        self.signs.append(sign)
        if sign[0] == "plan_mode":
            self.in_plan_mode = None  # the user may refuse the call

    def note_summary(self) -> None:
        """Old clients log a compaction's summary without its boundary."""
        if all(kind != "compaction" for kind, _ in self.signs):
            self.signs.append(("compaction", None))

    def note_sent(self, sent: Sent, is_rewind: bool) -> None:
        """Take the start time and the differences from a logged request."""
        self.last_input = sent.start or self.last_input
        self.sent_before, self.sent = None if is_rewind else self.sent, sent
        if sent.prefix and sent.prefix is not self.prefix:
            if self.prefix:
                self.signs.extend(sent.prefix.changes_since(self.prefix))
            if self.meter:
                self.meter.prefix(sent.prefix)
            self.prefix = sent.prefix
        if sent.starts_afresh:
            self.signs.append(("restart", "a new process sent the request"))
        if sent.first_changed_message and not is_rewind:
            self.signs.append(("logged_history", f"message {sent.first_changed_message}"))

    def advance(self, request: Request, line: Line) -> Iterable[Sign]:
        """Make this the latest request, and return the signs of what happened since the one before."""
        before = self.latest_line
        if self.has_prompt:
            self.signs.extend(sorted(self.signs_of_turn))
            self.signs_of_turn.clear()
            if before:
                self.signs.extend(_restarts_between(before, line))
        if self.tool_calls >= _CALLS_PAST_LOOKBACK:
            self.signs.append(("many_blocks", str(2 * self.tool_calls)))
        self.latest, self.latest_line = request, line
        self.has_input = self.has_prompt = False
        self.tool_calls = 0
        self.forked_from = None
        if not self.signs:
            return ()
        signs, self.signs = dict.fromkeys(self.signs), []
        # After a compaction, as at a thread's start, the same process sends its whole prompt anew.
        if before is None or any(kind == "compaction" for kind, _ in signs):
            return [sign for sign in signs if sign[0] != "restart"]
        return signs


def _restarts_between(before: Line, line: Line) -> Iterator[Sign]:
    if before.process_session_id and line.process_session_id not in (None, before.process_session_id):
        yield "restart", "the process's session id changed"
    if before.entrypoint and line.entrypoint not in (None, before.entrypoint):
        yield "restart", "another kind of client took it over"
    elif line.entrypoint == "sdk-cli" and not line.request_ref and not line.is_sidechain:
        yield "restart", "each headless prompt is a new process"
