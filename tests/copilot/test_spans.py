"""OpenTelemetry files, as versions before the recording's wrote them."""

import json

import pytest

from tests.rows import column, tokens, usd

MORNING = 1_785_747_600


def span(name, start, end, operation="chat", parent=None, usage=(), **copilot):
    attributes = {"gen_ai.operation.name": operation, "gen_ai.conversation.id": "s1"}
    attributes |= {"gen_ai.request.model": "claude-opus-4.6", "github.copilot.server_duration": 2000.0}
    names = ("input_tokens", "output_tokens", "cache_read.input_tokens", "cache_creation.input_tokens")
    attributes |= {f"gen_ai.usage.{name}": count for name, count in zip(names, usage, strict=False) if count}
    attributes |= {f"github.copilot.{name}": value for name, value in copilot.items()}
    times = {"startTime": [MORNING + start, 0], "endTime": [MORNING + end, 0]}
    return {"type": "span", "traceId": "t", "spanId": name, "parentSpanId": parent, **times, "attributes": attributes}


@pytest.fixture
def rows_of(cli, tmp_path):
    def rows(*spans):
        lines = ({"type": "metric", "name": "gen_ai.client.token.usage"}, *spans)
        (tmp_path / "otel.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
        run = cli("requests", tmp_path, "--json")
        assert run.err == ""
        return run.json

    return rows


def test_a_span_that_stays_open_is_timed_from_its_start_and_totals_are_not_added(rows_of):
    rows = rows_of(
        span("b", 400, 402, usage=(21_003, 50, 0, 21_000), nano_aiu=13e9),
        span("a", 0, 401, usage=(20_003, 50, 0, 20_000), nano_aiu=12e9),
        span("failed", 403, 404),
        span("all", 0, 404, "invoke_agent", usage=(41_006, 100), nano_aiu=25e9),
    )
    assert tokens(rows) == [(3, 0, 20_000, 50), (3, 0, 21_000, 50)]
    assert column(rows, "cost_usd") == usd([0.12, 0.13])
    assert (rows[1]["cause"], rows[1]["idle_seconds"]) == ("ttl_expired", 400)


def test_redacted_counts_are_unknown_and_their_cost_counts(rows_of):
    rows = rows_of(*(span(name, at, at + 2, usage=["[REDACTED]"] * 4, nano_aiu=5e9) for at, name in enumerate("ab")))
    assert tokens(rows) == [(None,) * 4] * 2
    assert column(rows, "cost_usd") == usd([0.05, 0.05])


def test_a_call_under_a_tool_is_a_subagents(rows_of):
    rows = rows_of(
        span("a", 0, 2, usage=(20_003, 50, 0, 20_000)),
        span("task", 3, 9, "execute_tool"),
        span("helper", 3, 9, "invoke_agent", parent="task"),
        span("b", 4, 6, parent="helper", usage=(9003, 50, 0, 9000)),
    )
    assert [(row["agent"], row["cause"]) for row in rows] == [("main", None), ("subagent", None)]


def test_a_new_list_of_tools_explains_a_miss(rows_of):
    spans = [span(name, 10 * at, 10 * at + 2, usage=(20_003 + at, 50, 0, 20_000)) for at, name in enumerate("abc")]
    for chat, tools in zip(spans, ('["bash"]', '["bash"]', '["bash", "view"]'), strict=True):
        chat["attributes"]["gen_ai.tool.definitions"] = tools
    assert column(rows_of(*spans), "confidence") == [None, "possible", "confirmed"]


def test_a_span_of_a_compaction_explains_the_rebuild(rows_of):
    rows = rows_of(
        span("a", 0, 2, usage=(20_003, 50, 0, 20_000)),
        span("b", 10, 12, usage=(20_503, 400, 20_000), initiator="compaction"),
        span("c", 20, 22, usage=(14_003, 50, 8000, 6000)),
    )
    assert (rows[1]["role"], rows[2]["cause"]) == ("compaction", "compaction")
