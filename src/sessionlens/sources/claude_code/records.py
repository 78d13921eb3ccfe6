"""The fields of a transcript that are used. The decoder skips all others, and leaves `Raw` ones undecoded."""

from __future__ import annotations

from msgspec import UNSET, Raw, Struct, UnsetType, field

from sessionlens.sources.lines import NOTHING, Count, Timestamp


class Record(Struct, gc=False):
    """A part of a line that keeps the API's snake-case names."""


class CamelRecord(Struct, gc=False, rename="camel"):
    """A part of a line that has the client's camel-case names."""


class WritesByLifetime(Record):
    ephemeral_5m_input_tokens: Count | None = 0
    ephemeral_1h_input_tokens: Count | None = 0


class ServerToolUse(Record):
    web_search_requests: Count | None = 0


class Usage(Record):
    input_tokens: Count | None = 0
    cache_creation_input_tokens: Count | None = 0
    cache_read_input_tokens: Count | None = 0
    output_tokens: Count | None = 0
    server_tool_use: ServerToolUse | None = None
    cache_creation: WritesByLifetime | None = None
    inference_geo: str | None = None
    iterations: list[Raw] | None = None
    """Nearly always there is one, which only repeats the counts above."""
    speed: str | None = None


class Iteration(Usage):
    """One of the server's passes in a reply."""

    type: str | None = None
    model: str | None = None


class Block(Record):
    type: str = ""
    id: str = ""
    name: str = ""
    input: Raw = NOTHING
    text: Raw = NOTHING
    tool_use_id: str = ""
    content: Raw = NOTHING
    thinking: Raw = NOTHING
    signature: Raw = NOTHING


class MissReason(Record):
    type: str = ""


class Diagnostics(Record):
    cache_miss_reason: MissReason | None = None


class StopDetails(Record):
    category: str | None = None


class Message(Record):
    model: str | None = None
    id: str | None = None
    content: str | list[Block] | None = None
    stop_reason: str | None = None
    stop_details: StopDetails | None = None
    usage: Usage | None = None
    diagnostics: Diagnostics | UnsetType | None = UNSET
    """Unset where no diagnosis was asked for. Null where the API found no difference, or had nothing to compare."""


class ModelCall(CamelRecord):
    """What was sent, or what came back, in a call that has no assistant line."""

    model: str | None = None
    request_id: str | None = None
    usage: Usage | None = None


class InstructionsFile(Record):
    path: str | None = None
    content: str = ""


class Attachment(CamelRecord):
    type: str = ""
    hook_name: str = ""
    content: Raw = NOTHING
    snippet: Raw = NOTHING
    prompt: Raw = NOTHING
    skills: Raw = NOTHING
    added_lines: Raw = NOTHING
    added_blocks: Raw = NOTHING
    added_names: list[str] | None = None
    removed_names: list[str] | None = None
    filename: str | None = None
    path: str | None = None
    files: list[InstructionsFile] | None = None
    source: str | None = None
    sent: ModelCall | None = None
    came: ModelCall | None = None


class Progress(CamelRecord):
    hook_name: str = ""
    agent_id: str | None = None
    message: Line | str | None = None


class Tool(Record):
    name: str = ""
    description: Raw = NOTHING
    input_schema: Raw = NOTHING
    defer_loading: bool | None = None


class Shape(Record):
    system: list[Block] = []
    tools: list[Tool] = []


class CompactMetadata(Record):
    trigger: str | None = None


class QuotaLimits(CamelRecord):
    status: str | None = None
    rate_limit_type: str | None = None
    resets_at: float | None = None
    used_percent: float | None = None


class WorktreeSession(CamelRecord):
    original_cwd: str | None = None


class Line(CamelRecord):
    """A line of any kind. One flat type decodes in a single pass, wherever the `type` key stands.

    The common fields come first, in the client's order, which is where the decoder looks for each next key.
    """

    parent_uuid: str | None = ""
    """Null at a conversation's root. Empty where the line does not say."""
    is_sidechain: bool | None = False
    agent_id: str | None = None
    attachment: Attachment | None = None
    message: Message | None = None
    type: str = ""
    data: Progress | None = None
    parent_tool_use_id: str | None = field(default=None, name="parentToolUseID")
    uuid: str | None = None
    timestamp: Timestamp | None = None
    effort: str | None = None
    process_session_id: str | None = field(default=None, name="session_id")
    user_type: Raw = NOTHING
    """Unused, but on every line, and a key that is not listed is compared with all that are."""
    entrypoint: str | None = None
    cwd: str | None = None
    session_id: str | None = None
    version: str | None = None
    git_branch: str | None = None
    attribution_agent: str | None = None
    attribution_skill: str | None = None
    attribution_mcp_server: str | None = None
    permission_mode: str | None = None
    is_meta: bool | None = False
    is_compact_summary: bool | None = False
    subtype: str | None = None
    content: Raw = NOTHING
    rendered: Raw = NOTHING
    logical_parent_uuid: str | None = None
    compact_metadata: CompactMetadata | None = None
    is_api_error_message: bool | None = False
    error: Raw = NOTHING
    quota_limits: QuotaLimits | None = None
    forked_from: Record | None = None
    request_session_id: str | None = None
    request_ref: str | None = None
    id: str | None = None
    shape_hash: str | None = None
    shape: Shape | None = None
    params: Raw = NOTHING
    base: str | None = None
    keep: int = 0
    tail: list[str] | None = None
    credential: str | None = None
    ai_title: str | None = None
    custom_title: str | None = None
    pr_number: int | str | None = None
    parent_session_id: str | None = None
    worktree_session: WorktreeSession | None = None
    total_cost_usd: float | None = field(default=None, name="totalCostUSD")
    model_usage: dict[str, Raw] | None = None
    streamed_by_call: str | None = field(default=None, name="parent_tool_use_id")
    """In a stream-json capture, the call that started the subagent whose line this is."""
