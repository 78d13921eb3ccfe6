"""The parts of the CLI's events that are read. Text stays undecoded: only its size and digest matter."""

from msgspec import Raw, Struct

from sessionlens.sources.copilot.calls import Milliseconds, NanoCredits, Usage, cli_usage
from sessionlens.sources.lines import Count, Timestamp


class Part(Struct, rename="camel", gc=False):
    """Events spell their fields in camel case."""


class Accounting(Part):
    source_session_id: str | None = None


class Credits(Part):
    total_nano_aiu: NanoCredits | None = None


class CallUsage(Credits):
    model: str | None = None
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    cache_read_tokens: Count | None = None
    cache_write_tokens: Count | None = None
    duration: Milliseconds | None = None
    initiator: str | None = None
    reasoning_effort: str | None = None
    is_byok: bool = False
    available_tool_count: Count | None = None
    tool_token_count: Count | None = None
    accounting: Accounting | None = None
    copilot_usage: Credits | None = None

    @property
    def counts(self) -> Usage:
        credits = (self.copilot_usage or self).total_nano_aiu
        return cli_usage(
            self.input_tokens,
            self.output_tokens,
            self.cache_read_tokens,
            self.cache_write_tokens,
            credits,
            self.duration,
        )


class RequestCount(Part):
    count: Count = 0


class ModelTotal(Credits):
    requests: RequestCount | None = None
    usage: CallUsage | None = None


class Place(Part):
    cwd: str | None = None
    repository: str | None = None
    branch: str | None = None


class ToolRequest(Part):
    tool_call_id: str | None = None
    name: str = "unknown tool"
    mcp_server_name: str | None = None
    arguments: Raw = Raw()


class ToolResult(Part):
    content: Raw = Raw()


class Data(Part):
    """The fields of every type of event, together."""

    session_id: str | None = None
    copilot_version: str | None = None
    model: str | None = None
    context: Place | None = None
    usage: CallUsage | None = None
    compaction_tokens_used: CallUsage | None = None
    model_metrics: dict[str, ModelTotal] | None = None
    success: bool | None = None
    trigger: str | None = None
    source: str | None = None
    agent_name: str | None = None
    content: Raw = Raw()
    transformed_content: Raw = Raw()
    summary_content: Raw = Raw()
    tool_requests: list[ToolRequest] | None = None
    tool_call_id: str | None = None
    result: ToolResult | None = None
    error: Raw = Raw()


class Line(Part):
    type: str = ""
    id: str | None = None
    timestamp: Timestamp | None = None
    agent_id: str | None = None
    data: Data | None = None
