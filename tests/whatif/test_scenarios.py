"""Each scenario, worked out by hand. Sums are tokens times dollars a million.

Opus 4.8: input 5, read 0.50, five-minute write 6.25, one-hour write 10, output 25. Sonnet 4.6: 3, 0.30, 3.75, 6, 15.
A reply has 100 tokens of output unless it says otherwise.
"""

import pytest

from scripts.logwriter import Call, ClaudeLog, CodexLog, claude_usage
from tests.rows import usd

M = 1e6


def paused(ttl, minutes, read):
    log = ClaudeLog(ttl=ttl)
    log.prompt()
    log.reply(write=100_000)
    log.idle(minutes=minutes)
    log.prompt()
    log.reply(read=read, write=101_000 - read)
    return log


def test_an_hour_turns_an_expiry_into_a_hit_and_doubles_every_write(replay):
    row = replay(paused("5m", 7, read=0), ttl="1h")
    assert row["actual_usd"] == usd((201_000 * 6.25 + 200 * 25) / M)
    assert row["replayed_usd"] == usd((101_000 * 10 + 100_000 * 0.5 + 200 * 25) / M)
    assert row["saving_usd"] == usd(1.26125 - 1.065)


def test_an_hour_does_not_bridge_a_longer_pause_and_then_costs_more(replay):
    assert replay(paused("5m", 70, read=0), ttl="1h")["saving_usd"] == usd(-201_000 * 3.75 / M)


def test_five_minutes_turn_a_hit_into_an_expiry(replay):
    assert replay(paused("1h", 7, read=100_000), ttl="5m")["replayed_usd"] == usd((201_000 * 6.25 + 200 * 25) / M)


@pytest.mark.parametrize(("name", "value"), [("version", "2.1.221"), ("effort", "low"), ("model", "claude-opus-4-7")])
def test_a_change_that_an_expiry_hid_still_misses_under_an_hour(replay, name, value):
    log = ClaudeLog(effort="high")
    log.prompt()
    log.reply(write=100_000)
    log.idle(minutes=7)
    setattr(log, name, value)
    log.prompt()
    log.reply(read=0, write=101_000)
    assert replay(log, ttl="1h")["replayed_usd"] == usd((201_000 * 10 + 200 * 25) / M)


def with_subagent():
    log = ClaudeLog()
    log.prompt()
    log.reply(Call("Agent", result=None), write=10_000)
    helper = log.subagent("Explore")
    helper.prompt()
    helper.reply(Call("Bash", seconds=400), write=52_000, output=130)
    helper.reply(read=0, write=53_300, output=130)
    return log


def test_subagents_have_a_lifetime_of_their_own(replay):
    saved = 105_300 * 6.25 - (53_300 * 10 + 52_000 * 0.5)
    assert replay(with_subagent(), subagent_ttl="1h")["saving_usd"] == usd(saved / M)
    assert replay(with_subagent(), ttl="1h")["saving_usd"] == usd(-10_000 * 3.75 / M)


def test_a_subagent_model_counts_the_same_text_with_its_own_tokenizer(replay):
    # 105,300 / 1.3 = 81,000 tokens written and 260 / 1.3 = 200 of output, at Haiku 4.5's 1.25 and 5.
    main = 10_000 * 6.25 + 100 * 25
    row = replay(with_subagent(), subagent_model="claude-haiku-4-5")
    assert row["replayed_usd"] == usd((main + 81_000 * 1.25 + 200 * 5) / M)


def switched():
    log = ClaudeLog()
    log.prompt()
    log.reply(write=130_000, output=130)
    log.command("model", "sonnet", "Set model to Sonnet 4.6")
    log.model = "claude-sonnet-4-6"
    log.prompt()
    log.reply(read=0, write=110_000)
    return log


def test_pinning_either_model_heals_a_switch_across_tokenizers(replay):
    # Sonnet's 110,000 tokens are 143,000 of Opus, and Opus's 130,000 are 100,000 of Sonnet.
    on_opus = 143_000 * 6.25 + 130_000 * 0.5 + 260 * 25
    on_sonnet = 110_000 * 3.75 + 100_000 * 0.3 + 200 * 15
    assert replay(switched(), pin_model="opus")["replayed_usd"] == usd(on_opus / M)
    assert replay(switched(), pin_model="Sonnet 4.6")["replayed_usd"] == usd(on_sonnet / M)


def test_options_combine_in_one_replay(replay):
    # A switch and an expiry fell in one gap, so only both changes together make a hit.
    log = ClaudeLog(model="claude-opus-4-6")
    log.prompt()
    log.reply(write=100_000)
    log.idle(minutes=10)
    log.model = "claude-sonnet-4-6"
    log.prompt()
    log.reply(read=0, write=101_000)
    assert replay(log, pin_model="sonnet")["replayed_usd"] == usd((201_000 * 3.75 + 200 * 15) / M)
    both = 101_000 * 6 + 100_000 * 0.3 + 200 * 15
    assert replay(log, pin_model="sonnet", ttl="1h")["replayed_usd"] == usd(both / M)


def grown(minutes=0, read=None):
    """Contexts of 20k, 90k, 120k and 121k, with a prompt before the third."""
    log = ClaudeLog()
    log.prompt()
    log.reply(Call("Read"), write=20_000)
    log.reply(write=70_000)
    log.idle(minutes=minutes)
    log.prompt()
    log.reply(Call("Read"), read=read, write=120_000 - (90_000 if read is None else read))
    log.reply(write=1_000)
    return log


FIRST_TWO = 90_000 * 6.25 + 20_000 * 0.5
OUTPUT = 400 * 25


def test_a_compaction_pays_for_its_summary_the_rebuild_and_rereading(replay):
    summary = 90_000 * 0.5 + 30_000 * 6.25 + 4_000 * 25
    rebuild = 20_000 * 0.5 + (16_000 + 4_000) * 6.25
    last = 40_000 * 0.5 + 1_000 * 6.25
    row = replay(grown(), compact_at="100k")
    assert row["replayed_usd"] == usd((FIRST_TWO + summary + rebuild + last + OUTPUT) / M)
    assert row["added_compactions"] == 1


def test_a_compaction_on_a_cold_cache_pays_for_the_whole_history(replay):
    summary, rebuild, last = 120_000 * 6.25 + 4_000 * 25, 40_000 * 6.25, 40_000 * 0.5 + 1_000 * 6.25
    row = replay(grown(minutes=90, read=0), compact_at=100_000)
    assert row["replayed_usd"] == usd((FIRST_TWO + summary + rebuild + last + OUTPUT) / M)


def test_compacting_before_a_pause_reads_the_warm_cache(replay):
    # The prefix, 16k kept, 4k read again and the 30k that came with the new prompt.
    summary, rebuild, last = 90_000 * 0.5 + 4_000 * 25, 70_000 * 6.25, 70_000 * 0.5 + 1_000 * 6.25
    row = replay(grown(minutes=90, read=0), compact_before="1h")
    assert row["replayed_usd"] == usd((FIRST_TWO + summary + rebuild + last + OUTPUT) / M)


def test_clearing_needs_no_summary(replay):
    fresh = 20_000 + 4_000 + 30_000
    row = replay(grown(minutes=90, read=0), clear_after="1h")
    assert row["replayed_usd"] == usd((FIRST_TWO + fresh * 6.25 + fresh * 0.5 + 1_000 * 6.25 + OUTPUT) / M)
    assert replay(grown(minutes=90, read=0), clear_after="2h")["saving_usd"] == 0


def test_the_rebuild_is_measured_on_real_compactions(replay):
    log = ClaudeLog(records=True)
    log.prompt()
    log.reply(write=20_000)
    for _ in range(10):
        log.reply(write=1_000)
    log.compact(usage=claude_usage(read=30_000, output=2_500))
    log.reply(read=20_000, write=7_000)
    for _ in range(10):
        log.reply(write=3_000)
    # Ten requests grew by 30k, where the thread's mean of 2k a request gives 20k.
    assert (
        "your 1 real compaction, a rebuilt context holds 7k tokens beyond the prefix, and 10k tokens are read again. "
        "Writing a summary is put at 2.5k" in replay(log, compact_at="1M")["assumptions"]
    )


def test_one_thread_does_not_lend_its_prefix_or_compactions_to_another(replay):
    log = grown()
    helper = log.subagent()
    helper.prompt()
    helper.reply(write=3_000)
    assert replay(log, compact_at="100k")["saving_usd"] == usd(replay(grown(), compact_at="100k")["saving_usd"])


def test_a_warm_up_request_is_not_taken_for_the_prefix(replay):
    log = ClaudeLog()
    log.prompt()
    log.reply(input=900)
    log.reply(write=20_000)
    assert replay(log, trim_prefix="5k")["saving_usd"] == usd((900 * 5 + 5_000 * 6.25) / M)


def test_a_shorter_prefix_is_written_once_and_read_ever_after(replay):
    assert replay(grown(), trim_prefix="5k")["saving_usd"] == usd(5_000 * (6.25 + 3 * 0.5) / M)
    assert replay(grown(), trim_prefix="1M")["saving_usd"] == usd(20_000 * (6.25 + 3 * 0.5) / M)


def test_a_capped_result_is_saved_until_a_compaction_drops_it(replay):
    log = ClaudeLog()
    log.prompt()
    log.reply(Call("Bash", {"command": "make"}, result=120_000), write=20_000)
    log.reply(write=30_100)  # the reply's 100 tokens, and 30,000 for the result
    log.prompt()
    log.reply(write=200)
    log.idle(minutes=7)
    log.prompt()
    log.reply(read=0, write=50_500)
    log.compact()
    log.reply(read=20_000, write=2_000)
    assert replay(log, cap_output="2k")["saving_usd"] == usd(28_000 * (6.25 + 0.5 + 6.25) / M)


def test_without_a_cache_every_token_costs_the_input_rate(replay):
    assert replay(grown(), no_cache=True)["replayed_usd"] == usd((351_000 * 5 + OUTPUT) / M)


def test_a_smaller_context_leaves_the_long_context_rate(replay):
    # gpt-5.4: input 2.50, read 0.25, output 15; above 272k they are 5, 0.50 and 22.50.
    log = CodexLog(model="gpt-5.4")
    log.prompt()
    log.reply(Call("shell"), input=200_000)
    log.reply(input=275_000)
    row = replay(log, trim_prefix="5k")
    assert row["actual_usd"] == usd((200_000 * 2.5 + 100 * 15 + 200_000 * 0.5 + 75_000 * 5 + 100 * 22.5) / M)
    assert row["replayed_usd"] == usd((270_000 * 2.5 + 195_000 * 0.25 + 200 * 15) / M)


@pytest.mark.parametrize("options", [{"ttl": "1h"}, {"pin_model": "sonnet"}])
def test_codex_has_no_lifetime_to_choose_and_no_claude_models(replay, options):
    log = CodexLog()
    log.prompt()
    log.reply(input=50_000)
    log.idle(minutes=40)
    log.prompt()
    log.reply(input=51_000, read=0)
    row = replay(log, **options)
    assert (row["saving_usd"], row["changed_requests"]) == (0, 0)


def test_unpriced_requests_are_counted_and_left_out(replay):
    log = paused("5m", 7, read=0)
    log.model = "claude-unheard-9"
    log.reply(read=0, write=102_000)
    row = replay(log, ttl="1h")
    assert (row["saving_usd"], row["unpriced_requests"]) == (usd(0.19625), 1)
