import sessionlens
from scripts.logwriter import Call, ClaudeLog, CodexLog
from sessionlens.analysis.context import polling_requests
from tests.rows import usd

READ = Call("Read", {"file_path": "cart.py"}, result=8_000)


def waste_of(folder, *steps):
    """The waste in a conversation of calls, each with a 2,000-token result, and of things done to its log."""
    log = ClaudeLog()
    log.prompt(400)
    for step in steps:
        if isinstance(step, Call):
            log.reply(step, write=2_100)
        else:
            step(log)
    log.reply(write=2_100)
    return sessionlens.load(log.save(folder)).wasted_work().drop("source").rows()


def test_a_second_read_of_the_same_text_costs_what_it_added(tmp_path):
    other = Call("Read", {"file_path": "copy.py"}, result=8_000)
    # Written at $6.25 a million, then read once at $0.50.
    assert waste_of(tmp_path, READ, READ, other) == [("reread", "cart.py", 1, 2_000, usd(2_000 * 6.75e-6))]


def test_reading_a_changed_file_is_no_waste(tmp_path):
    assert waste_of(tmp_path, READ, Call("Read", READ.input, result=8_001)) == []


def test_reading_again_after_a_compaction_is_no_waste(tmp_path):
    assert waste_of(tmp_path, READ, Call("Glob"), ClaudeLog.compact, READ) == []


def test_edits_with_the_same_acknowledgement_are_no_waste(tmp_path):
    edits = [Call("Edit", {"file_path": "cart.py", "new_string": text}, "The file was updated.") for text in "ab"]
    assert waste_of(tmp_path, *edits) == []


def test_a_command_is_repeated_only_if_its_result_is_the_same(tmp_path):
    runs = [Call("Bash", {"command": "pytest", "description": str(at)}, size) for at, size in enumerate([80, 80, 90])]
    assert waste_of(tmp_path, *runs) == [("repeated_call", "pytest", 1, 2_000, usd(2_000 * 6.75e-6))]


def test_a_request_that_only_polls_is_wasted_whole(tmp_path):
    log = CodexLog(records=True)
    log.prompt()
    log.reply(Call("exec_command", {"cmd": "make"}), input=10_000)
    poll = log.poll(input=10_200, output=40)
    log.reply(Call("write_stdin", {"chars": "y\n"}), input=10_400)
    log.reply(Call("wait_agent"), Call("exec_command", {"cmd": "ls"}), input=10_600)
    log.reply(input=10_800)
    logs = sessionlens.load(log.save(tmp_path))
    assert polling_requests(logs.bill).to_list() == [poll]
    # gpt-5.5, for a million: $0.50 read, $5 uncached, $30 of output.
    cost = 10_000 * 0.5e-6 + 200 * 5e-6 + 40 * 30e-6
    assert logs.wasted_work().rows() == [("polling", "write_stdin", 1, 10_200, usd(cost), "codex")]


def test_a_subagent_in_between_hides_no_reread_and_its_own_read_is_none(tmp_path):
    def delegate(log):
        agent = log.subagent()
        agent.prompt()
        agent.reply(READ, write=3_000)
        agent.reply(write=2_100)
        log.idle(minutes=1)

    assert [row[:3] for row in waste_of(tmp_path, READ, Call("Agent"), delegate, READ)] == [("reread", "cart.py", 1)]
