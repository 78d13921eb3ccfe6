"""What is put into the conversation and then carried: command output, pastes, reading, and requests that only wait."""

from collections.abc import Iterator

import polars as pl

from sessionlens import units
from sessionlens.analysis.advice.habits import Habits, costliest_first
from sessionlens.analysis.advice.tip import Tip, in_all
from sessionlens.analysis.whatif.cuts import capped, cut
from sessionlens.analysis.whatif.scenario import Scenario
from sessionlens.analysis.whatif.tape import PREFIX
from sessionlens.reconcile.roles import IS_MAIN

_OUTPUT_TOKENS = 2000
_CHARACTERS_PER_TOKEN = 4
_PASTE_TOKENS = 5000
_LONG_READING_TOKENS = 20_000
_DIGEST_SHARE = 0.2
"""How much of what a subagent reads comes back in its answer."""
_LEAST_POLLS = 5
_READING_PROGRAMS = ("cat", "sed", "nl", "head", "tail", "awk", "rg", "grep", "find", "ls", "Get-Content")
_IS_RESULT, _TOKENS = pl.col("kind") == "tool_result", pl.col("tokens")


def command_output(habits: Habits) -> Iterator[Tip]:
    """Reading a file by command is left out: the agent would only ask for the rest."""
    excess = capped(habits.replayer.items, _IS_RESULT & ~pl.col("program").is_in(_READING_PROGRAMS), _OUTPUT_TOKENS)
    if saving := habits.saving_by(excess):
        results = costliest_first(excess)
        programs = ", ".join(results["program"].unique(maintain_order=True).head(3))
        evidence = (
            f"{units.counted(results.height, 'result')} of {programs} ran over {units.tokens(_OUTPUT_TOKENS)} tokens, "
            f"{in_all(results['tokens'])} in all."
        )
        fields = {"programs": programs, "characters": _OUTPUT_TOKENS * _CHARACTERS_PER_TOKEN}
        yield Tip("filter-output", "Cap long command output", saving, evidence, False, "Pipe it through tail", fields)


def pastes(habits: Habits) -> Iterator[Tip]:
    is_paste = IS_MAIN & (pl.col("kind") == "prompt") & (pl.col("name") == "prompt") & (_TOKENS > _PASTE_TOKENS)
    excess = capped(habits.replayer.items, is_paste, _OUTPUT_TOKENS)
    if saving := habits.saving_by(excess):
        pasted = costliest_first(excess)
        evidence = (
            f"{units.counted(pasted.height, 'prompt')} held {in_all(pasted['tokens'])} tokens; this counts "
            f"on {units.tokens(_OUTPUT_TOKENS)} of each being needed."
        )
        action = "Save the text to a file and give its path, so that it can be searched"
        yield Tip("avoid-pastes", "Give a path in place of a large paste", saving, evidence, action=action)


def long_reading(habits: Habits) -> Iterator[Tip]:
    """Only turns that edit nothing count, since an edit needs the file in the main thread's own context."""
    playbook = habits.playbook
    is_reading = _IS_RESULT & (
        pl.col("name").is_in(playbook.reading_tools) | pl.col("program").is_in(_READING_PROGRAMS)
    )
    is_edit = _IS_RESULT & pl.col("name").is_in(playbook.editing_tools)
    only_reads = ((_TOKENS * is_reading).sum() >= _LONG_READING_TOKENS) & ~is_edit.any()
    all_results = habits.replayer.items.lazy().filter(IS_MAIN, _IS_RESULT)
    delegated = all_results.filter(is_reading & only_reads.over("turn_end")).collect()
    excess = cut(delegated, _TOKENS * (1 - _DIGEST_SHARE), after_its_turn=True)
    results = costliest_first(excess)
    count = results["turn_end"].n_unique()
    cold_start = habits.tape.select((PREFIX * pl.col("cache_write_rate")).filter("selected").median()).item()
    if saving := habits.saving_by(excess, overhead_usd=count * (cold_start or 0)):
        evidence = (
            f"{units.counted(count, 'turn')} read {in_all(results['tokens'])} tokens and edited nothing; "
            "later turns carried all of it."
        )
        yield Tip("delegate-reading", "Hand long reading to a subagent", saving, evidence)


def polling(habits: Habits) -> Iterator[Tip]:
    """Of polls in a row, one is still needed."""
    is_poll = pl.col("is_poll")
    is_repeat = is_poll & is_poll.shift() & ~pl.col("opens_run")
    count = int(habits.total(is_repeat))
    if count >= _LEAST_POLLS and (saving := habits.saving(Scenario(skipped=(is_repeat,)))):
        evidence = f"{units.counted(count, 'request')} only asked again whether something had finished."
        yield Tip("stop-polling", "Wait once in place of polling", saving, evidence, is_free=True)
