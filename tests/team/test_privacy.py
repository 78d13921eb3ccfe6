"""Nothing that a person wrote, and no hash of it, reaches an export."""

import json
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import sessionlens
from scripts.logwriter import Call, ClaudeLog, CodexLog
from scripts.logwriter.cursor import CursorExport
from tests.team.made_up import DURING, session

ROOT = Path(__file__).parents[2]
MARKER, OTHER_MARKER = "zqxSECRETone", "zqxSECRETtwo"
# What gives a log its structure, and the names that an export is meant to hold.
STRUCTURE = {
    *("type", "subtype", "role", "timestamp", "created_at", "id", "uuid", "parentUuid", "logicalParentUuid"),
    *("sessionId", "session_id", "sourceSessionId", "requestSessionId", "agentId", "agent_id", "requestId"),
    *("thread_id", "forked_from_id", "parent_thread_id", "response_id", "compaction_response_id", "producer"),
    *("tool_use_id", "call_id", "toolCallId", "requestRef", "shapeHash", "base", "spanId", "parentSpanId", "sid"),
    *("gen_ai.operation.name", "gen_ai.conversation.id", "gen_ai.request.model", "gen_ai.response.model"),
}
NAMES = {
    *("model", "version", "cli_version", "copilotVersion", "service.version", "effort", "reasoning_effort"),
    *("reasoningEffort", "service_tier", "name", "namespace", "addedNames", "removedNames", "attributionMcpServer"),
    *("agentType", "attributionAgent", "agent_role", "subagent", "querySource", "source", "initiator"),
    *("agentName", "gen_ai.request.reasoning.level", "gen_ai.agent.name"),
}
ENDING_IN_THE_PROJECT = {"cwd", "gitRoot", "repository", "repository_url"}


def marked(value, marker, key=None):
    if isinstance(value, dict):
        return {name: marked(part, marker, name) for name, part in value.items()}
    if isinstance(value, list):
        return [marked(part, marker, key) for part in value]
    if not isinstance(value, str) or key in STRUCTURE | NAMES:
        return value
    if key in ENDING_IN_THE_PROJECT:
        return f"/{marker}/{value}"
    with suppress(ValueError):
        if value.startswith("{"):
            return json.dumps(marked(json.loads(value), marker))
    return value + marker if value.startswith(("<", "#")) else marker + value + marker


def mark_all(folder, marker):
    for path in [*folder.rglob("*.jsonl"), *folder.rglob("*.json"), *folder.rglob("*.record")]:
        text = path.read_text(encoding="utf-8")
        records = [text] if path.suffix == ".json" else text.rstrip("\n").split("\n")
        lines = (json.dumps(marked(json.loads(record), marker), separators=(",", ":")) for record in records)
        path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    for path in folder.rglob("*.db"):
        with closing(sqlite3.connect(path)) as store, store:
            for table in ("sessions", "turns", "assistant_usage_events"):
                for _, column, kind, *_ in store.execute(f"PRAGMA table_info({table})").fetchall():
                    if kind == "TEXT" and column not in STRUCTURE | NAMES:
                        store.execute(f"UPDATE {table} SET {column} = ? || {column}", [f"/{marker}/"])


def everything_in_one_log(folder):
    log = ClaudeLog("everything", records=True)
    log.title("A title")
    log.state("pr-link", prNumber=7, prUrl="https://example.com/pull/7", prRepository="acme/shop")
    log.instructions("A rule")
    log.attachment("hook_success", hookName="PreToolUse:Bash", content="A hook's words")
    log.prompt()
    log.reply(Call("Skill", {"skill": "deploy"}), write=9_000, attributionSkill="deploy")
    log.prompt("The skill's text", isMeta=True)
    log.reply(Call("Bash", {"command": "ls"}), Call("Read", {"file_path": "/a/b.py"}), write=900, thinking="Hm")
    log.reply(read=0, write=12_000, label="tools_changed")
    log.save(folder)


def decoded(path):
    return pl.read_parquet(path).write_csv() + str(pl.read_parquet_metadata(path))


LOGS = [
    "sample_sessions/codex.jsonl",
    "sample_sessions/healthy.jsonl",
    *(f"tests/data/recordings/{name}" for name in ("claude-compact", "claude-mcp-search-off", "codex-fork-subagents")),
    *(f"tests/data/copilot-cli/{name}" for name in ("otel", "session-state", "session-store.db")),
    None,
]


@pytest.mark.parametrize("logs", LOGS)
def test_a_marker_in_every_text_field_reaches_no_export_even_as_a_hash(logs, tmp_path):
    exports = []
    for marker in (MARKER, OTHER_MARKER):
        folder = tmp_path / marker
        folder.mkdir()
        if logs is None:
            everything_in_one_log(folder)
        else:
            (shutil.copytree if (ROOT / logs).is_dir() else shutil.copy)(ROOT / logs, folder / Path(logs).name)
        mark_all(folder, marker)
        exports.append(sessionlens.load(folder).export(tmp_path / f"{len(exports)}.parquet", person="ana").path)
    assert pl.read_parquet(exports[0]).filter(table="requests").height > 1
    assert MARKER.lower() not in decoded(exports[0]).lower()
    assert_frame_equal(*map(pl.read_parquet, exports))


def test_a_cursor_users_address_reaches_no_export(tmp_path):
    exports = []
    for marker in (MARKER, OTHER_MARKER):
        table = CursorExport().turn(DURING, user=f"{marker}@example.com", kind=f"Included {marker}")
        logs = sessionlens.load(table.write(tmp_path / f"{marker}.csv", "team"))
        exports.append(logs.export(tmp_path / f"{len(exports)}.parquet", person="ana").path)
    assert MARKER not in decoded(exports[0])
    assert_frame_equal(*map(pl.read_parquet, exports))


def export_of(log, tmp_path, stem=None):
    return sessionlens.load(log.save(tmp_path, stem)).export(tmp_path / "ana.parquet", person="ana").path


@pytest.mark.parametrize(
    "options",
    [
        {"cwd": f"/home/{MARKER}"},
        {"cwd": f"C:\\Users\\{MARKER}"},
        {"cwd": f"/Users/x/Library/CloudStorage/GoogleDrive-{MARKER}@example.com"},
        {"model": f"/opt/{MARKER}/models/qwen.gguf"},
        {"model": f"projects/{MARKER}/locations/us/publishers/anthropic/models/claude-opus-4-8@20260101"},
    ],
    ids=lambda options: str(options),
)
def test_names_that_are_really_a_user_or_a_place_are_withheld(options, tmp_path):
    assert MARKER not in decoded(export_of(session(DURING, **options), tmp_path))


def test_a_cloud_account_is_withheld_and_its_model_still_priced(tmp_path):
    arn = "arn:aws:bedrock:us-east-1:123456789012:inference-profile/us.anthropic.claude-opus-4-8-v1:0"
    export = export_of(session(DURING, model=arn), tmp_path)
    assert "123456789012" not in decoded(export)
    assert sessionlens.load(export).requests["cost_usd"].sum() == pytest.approx(0.25 + 0.02)


def test_addresses_and_arguments_in_the_names_of_tools_and_servers_are_withheld(tmp_path):
    log = ClaudeLog()
    log.prompt()
    garbled = Call(f'Bash" <parameter name="command">cat {MARKER}')
    log.reply(garbled, Call(f"mcp__{MARKER}@example.com__send"), write=9_000)
    log.attachment("mcp_instructions_delta", addedNames=[f"https://{MARKER}.example.com/mcp"], addedBlocks=["Use it"])
    log.attachment(f"{MARKER}_note", content="A note of a new kind")
    log.reply(write=900, attributionMcpServer=f"mail of {MARKER}@example.com")
    assert MARKER not in decoded(export_of(log, tmp_path))


def test_a_session_that_goes_by_its_files_name_gets_another_id(tmp_path):
    log = session(DURING)
    for line in log.lines:
        del line["sessionId"]
    export = export_of(log, tmp_path, stem=MARKER)
    assert MARKER not in decoded(export)
    assert sessionlens.load(export).requests["session_id"].n_unique() == 1


def test_a_rollout_that_states_no_id_does_not_give_its_files_name_away(tmp_path):
    log = CodexLog()
    del log.meta["id"], log.meta["session_id"]
    log.prompt()
    log.reply(input=9_000)
    log.reply(input=12_000, read=0)
    export = export_of(log, tmp_path, stem=MARKER)
    assert MARKER not in decoded(export)
    assert sessionlens.load(export).misses["lost_tokens"].to_list() == [9_000]
