"""What is kept of the content of a log."""

import pytest

import sessionlens
from scripts.logwriter import Call, ClaudeLog, CodexLog
from sessionlens.sources.commands import parse_command

PATCH = "*** Begin Patch\n*** Update File: src/new cart.py\nsecret = 1\n*** End Patch"


@pytest.mark.parametrize(
    ("command", "program", "file", "waits"),
    [
        ("git status", "git", None, False),
        ('cd "/a b" && KEY=secret timeout 60 ./bin/pytest -q', "pytest", None, False),
        ('# look\necho "== a; b =="; rg x', "rg", None, False),
        ("TOKEN=secret; curl x", "curl", None, False),
        ("TOKEN=$(echo secret word) curl x", None, None, False),
        (r"TOKEN=a\ secret curl x", "curl", None, False),
        (r'TOKEN="a\" secret word" curl x', "curl", None, False),
        ("TOKEN=`echo secret word` curl x", None, None, False),
        ("for x in a b; do echo; done", None, None, False),
        ("cat src/a.py", "cat", "src/a.py", False),
        ("cd x && sed -n '1,20p' \"my file.py\"", "sed", "my file.py", False),
        ("nl -ba a.py | sed -n '10,40p;90,99p'", "nl", "a.py", False),
        ("tail -n 20 build.log", "tail", "build.log", False),
        ("cat a.py b.py", "cat", None, False),
        ("cat a.py | grep secret", "cat", None, False),
        ("cat > a.py <<EOF\nsecret\nEOF", "cat", None, False),
        ("sed -i 's/a/b/' a.py", "sed", None, False),
        ("sleep 30", "sleep", None, True),
        ("sleep 30 && gh run view 1", "sleep", None, True),
        ("sleep 1 && pytest", "sleep", None, False),
        (" " * 100_000, None, None, False),
    ],
    ids=lambda value: str(value)[:30],
)
def test_commands(command, program, file, waits):
    assert parse_command(command) == (program, file, waits)


@pytest.mark.parametrize(
    ("name", "source", "expected"),
    [
        (
            "exec",
            'text(await tools.exec_command({cmd: "cat \\"a.py\\""}))',
            ("exec_command", None, "a.py", "cat", False),
        ),
        ("exec", "await tools.exec_command({'cmd': 'git log'})", ("exec_command", None, None, "git", False)),
        ("exec", 'await tools.write_stdin({session_id: 1, chars: ""})', ("write_stdin", None, None, None, True)),
        ("exec", "await tools.write_stdin({session_id: 1, chars: answer})", ("write_stdin", None, None, None, False)),
        ("exec", "await tools.mcp__docs__find({path: 'secret'})", ("mcp__docs__find", "docs", None, None, False)),
        (
            "exec",
            "[tools.exec_command({cmd: `cat a`}), tools.exec_command({cmd: `cat b`})]",
            ("exec_command", None, None, "cat", False),
        ),
        ("exec", "tools.wait({}); tools.exec_command({cmd: `ls`})", ("exec", None, None, None, False)),
        ("exec", "text(1 + 1)", ("exec", None, None, None, False)),
        ("exec", f"const p = {PATCH!r}; tools.apply_patch(p)", ("apply_patch", None, "src/new cart.py", None, False)),
        ("apply_patch", PATCH, ("apply_patch", None, "src/new cart.py", None, False)),
    ],
)
def test_codex_scripts_and_patches(tmp_path, name, source, expected):
    log = CodexLog()
    log.prompt()
    log.item("custom_tool_call", name=name, input=source, call_id="call")
    log.reply(input=5_000)
    log.item("custom_tool_call_output", call_id="call", output=[{"type": "input_text", "text": "done"}])
    log.reply(input=5_200)
    calls = sessionlens.load(log.save(tmp_path)).tool_calls
    assert calls.select("tool", "server", "file", "program", "polls").rows() == [expected]


@pytest.mark.parametrize(
    "output",
    [
        "Chunk ID: {0}\nWall time: 0.{0} seconds\nOutput:\nsame text",
        '{{"output":"same text","metadata":{{"exit_code":0,"duration_seconds":0.{0}}}}}',
    ],
)
def test_codex_results_are_equal_whatever_their_timing(tmp_path, output):
    log = CodexLog()
    log.prompt()
    for run in (1, 22):
        log.reply(Call("shell", {"command": ["bash", "-lc", "cat a.py"]}, output.format(run)), input=5_000 + 200 * run)
    log.reply(input=9_600)
    assert sessionlens.load(log.save(tmp_path)).wasted_work().select("kind", "name").rows() == [("reread", "a.py")]


def test_claude_code_tells_prompts_from_what_the_client_adds(tmp_path):
    log = ClaudeLog()
    log.prompt("half an emoji: \ud83d")
    log.reply(Call("Skill", {"skill": "review"}), write=5_000)
    log.prompt(2_000, isMeta=True)
    log.attachment("hook_additional_context", hookName="PostToolUse:Skill", content=["Mind the style."])
    log.attachment("hook_system_message", hookName="Stop", content="Shown, but never sent.")
    log.attachment("queued_command", prompt="<task-notification>done</task-notification>")
    log.prompt("<bash-stdout>a.py</bash-stdout>")
    log.reply(write=800)
    rows = sessionlens.load(log.save(tmp_path)).context()
    assert set(rows.select("kind", "name").rows()) == {
        ("prefix", "system prompt and tools"),
        ("prompt", "prompt"),
        ("prompt", "shell output"),
        ("reply", "Skill"),
        ("tool_result", "Skill"),
        ("skill", "review"),
        ("reminder", "PostToolUse hook"),
        ("reminder", "task notifications"),
        ("output", "claude-opus-4-8"),
    }
