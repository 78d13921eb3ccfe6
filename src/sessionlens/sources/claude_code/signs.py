"""Lines that show something which can change the cached prefix, as events."""

import re
from collections.abc import Iterator

from sessionlens.model import Request, Sign
from sessionlens.sources.claude_code.records import Attachment, Line
from sessionlens.sources.tool_calls import mcp_server

_COMMAND = re.compile(r"<command-name>/?([\w-]+)</command-name>")
_MCP_OUTPUT = re.compile(
    r"<local-command-stdout>(?:"
    r"(?:Authentication successful\. )?(?:Rec|C)onnected to (?P<reconnected>[\w:. -]{1,80}?)\.?(?:<|\\n|\n)"
    r'|MCP server \\?"(?P<server>[\w:. -]{1,80})\\?" (?P<change>enabled|disabled))'
)
_MODEL_OUTPUT = re.compile(r"<local-command-stdout>(Set|Kept) model ")
_COMMANDS: dict[str, Sign] = {
    "model": ("model_command", None),
    "effort": ("effort_command", None),
    "fast": ("fast_command", None),
    "exit": ("restart", "/exit"),
    "quit": ("restart", "/exit"),
    "resume": ("restart", "/resume"),
    "remote-control": ("tool_loaded", "Remote Control"),
    "chrome": ("tool_loaded", "/chrome"),
}
_ATTACHMENTS: dict[str, Sign] = {
    "plan_mode": ("plan_mode", "entered"),
    "plan_mode_reentry": ("plan_mode", "entered"),
    "plan_mode_exit": ("plan_mode", "left"),
    "ultra_effort_enter": ("effort_command", None),
    "ultra_effort_exit": ("effort_command", None),
    "thinking_drop": ("thinking_dropped", None),
}
_LISTINGS = ("deferred_tools_delta", "mcp_instructions_delta")
ATTACHMENT_TYPES = {*_ATTACHMENTS, *_LISTINGS}
"""Those that may hold a sign."""
HOOKS: dict[str, Sign] = {
    "SessionStart:resume": ("restart", "its resume hook ran"),
    "SessionStart:startup": ("restart", "its start-up hook ran"),
    "SessionStart:fork": ("fork", None),
}
TOOLS: dict[str, Sign] = {
    "ToolSearch": ("tool_loaded", "ToolSearch"),
    "EnterPlanMode": ("plan_mode", "entered"),
    "ExitPlanMode": ("plan_mode", "left"),
}
"""By the name of a tool that the previous reply called."""
TOTAL_WRITTEN: Sign = ("restart", "it wrote its total, as it does on exit")
STATE_RESTATED: Sign = ("restart", "it restated the session's mode, as it does on start-up")


class StateLines:
    """A running client repeats `permission-mode` only after a `last-prompt`. One that starts up writes it alone."""

    def __init__(self) -> None:
        self.has_last_prompt = False
        self._mode: str | None = None

    def is_start_up(self, mode_line: Line) -> bool:
        is_restated = mode_line.permission_mode == self._mode and not self.has_last_prompt
        self._mode, self.has_last_prompt = mode_line.permission_mode, False
        return is_restated


def in_command(text: str) -> Iterator[Sign]:
    """A slash command, or its output."""
    if (command := _COMMAND.search(text, 0, 500)) and command[1] in _COMMANDS:
        yield _COMMANDS[command[1]]
    elif output := _MODEL_OUTPUT.search(text, 0, 500):
        yield "model_command", output[1].lower()
    elif output := _MCP_OUTPUT.search(text, 0, 500):
        yield "mcp", f'server "{output["reconnected"] or output["server"]}" {output["change"] or "reconnected"}'


def in_attachment(attachment: Attachment) -> Iterator[Sign]:
    if attachment.type in _ATTACHMENTS:
        yield _ATTACHMENTS[attachment.type]
    elif attachment.type in _LISTINGS:
        names = [*(attachment.added_names or ()), *(attachment.removed_names or ())]
        servers = map(mcp_server, names) if attachment.type == "deferred_tools_delta" else names
        yield from (("mcp_deferred", server) for server in dict.fromkeys(servers) if server)


def in_system_line(line: Line, latest: Request | None) -> Iterator[Sign]:
    match line.subtype:
        case "compact_boundary":
            trigger = line.compact_metadata.trigger if line.compact_metadata else None
            yield "compaction", trigger if trigger in ("manual", "auto") else None
        case "microcompact_boundary":
            yield "compaction", "tool results"
        case "away_summary" if latest and line.timestamp:
            yield "recap", f"{line.timestamp.timestamp() - latest.start:.0f}"
        case "bridge_status":
            yield "tool_loaded", "Remote Control"
        case "local_command":
            yield from in_command(bytes(line.content).decode(errors="replace"))
