"""What the figures draw. `.plot` hands each to plotly, which checks it against its schema."""

import itertools

import polars as pl
import pytest

import sessionlens
from sessionlens.misses.causes import CAUSES
from sessionlens.render.figures import style
from sessionlens.render.figures.flags import Flag, plant
from tests.render import stories
from tests.rows import usd

FIGURES = [
    ("timeline", {"axis": "request"}),
    ("timeline", {"axis": "clock"}),
    ("cumulative_cost", {}),
    ("extra_cost", {}),
    ("idle_cliff", {}),
    ("cost_over_time", {"split": "model"}),
    ("cost_over_time", {"split": "project", "period": "week"}),
    ("cost_over_time", {"split": "kind"}),
    ("hit_rate", {}),
]


def traces(figure):
    return {trace.name: trace for trace in figure.data if trace.name}


def every_figure(logs):
    return [getattr(logs.plot, name)(**arguments) for name, arguments in FIGURES]


def test_the_timeline_stacks_each_prompt_and_labels_the_miss(load):
    figure = load(stories.expiry()).plot.timeline()
    drawn = traces(figure)
    assert drawn["Cache read"].y == (0, 100_000, 0)
    assert drawn["Cache write"].y == (100_000, 2_000, 103_000)
    assert (drawn["TTL expiry"].x, drawn["TTL expiry"].y) == ((3,), (103_000,))
    assert "idle for 10 min" in drawn["TTL expiry"].hovertext[0]
    assert [flag.text for flag in figure.layout.annotations] == ["<b>TTL expiry</b><br>&#36;0.59 extra, idle 10 min"]


def test_the_clock_is_the_users_own(load):
    figure = load(stories.expiry(start="2026-08-03T09:00:00Z"), timezone="Asia/Tokyo").plot.timeline(axis="clock")
    assert traces(figure)["Cache write"].x[0].startswith("2026-08-03 18:00")


def test_subagents_have_a_panel_of_their_own(load):
    writes = [trace for trace in load(stories.hostile()).plot.timeline().data if trace.name == "Cache write"]
    assert [(trace.yaxis, trace.showlegend) for trace in writes] == [("y", None), ("y3", False)]
    assert writes[1].y == (5_000,)


def test_of_many_sessions_the_timeline_shows_the_costliest(load):
    figure = load(stories.single(), stories.expiry()).plot.timeline()
    assert len(traces(figure)["Cache write"].y) == 3
    assert "The costliest of 2 sessions" in figure.layout.title.subtitle.text


def test_a_long_session_is_reduced_and_keeps_every_miss(load):
    plot = load(stories.long(requests=1_500, miss_every=50)).plot
    for figure in (plot.timeline(), plot.timeline(axis="clock")):
        assert len(traces(figure)["Cache read"].y) <= 401
        assert len(traces(figure)["TTL expiry"].x) == 30
        assert "every miss is marked" in figure.layout.title.subtitle.text.replace("<br>", " ")
    assert len(traces(plot.idle_cliff())["TTL expiry"].x) == 30
    assert set(range(50, 1_501, 50)) <= set(plot.cumulative_cost().data[0].x)


def test_cumulative_cost(load):
    no_cache, no_misses, actual = load(stories.expiry()).plot.cumulative_cost().data
    assert actual.y == usd((0, 0.6275, 0.6275 + 0.065, 1.33875))
    assert no_misses.y[-1] == usd(1.33875 - 0.5865)
    assert no_cache.y[-1] == usd((100_000 + 102_000 + 103_000) * 5e-6 + 300 * 25e-6)


def test_extra_cost(load):
    [bars] = load(stories.expiry()).plot.extra_cost().data
    assert (bars.y, bars.x) == (("TTL expiry",), usd((0.5865,)))


def test_the_cliff_sets_the_pause_against_what_was_kept(load):
    figure = load(stories.expiry()).plot.idle_cliff()
    hit, miss = figure.data
    assert (hit.y, miss.y) == ((1,), (0,))
    assert hit.x[0] < 60 < 600 <= miss.x[0] < 660
    assert [line.x0 for line in figure.layout.shapes] == [300, 3600]


def test_cost_by_kind_of_token(load):
    drawn = traces(load(stories.expiry()).plot.cost_over_time(split="kind"))
    assert {name: trace.y[0] for name, trace in drawn.items()} == usd(
        {"Cache read": 100_000 * 0.5e-6, "Cache write": 205_000 * 6.25e-6, "Output": 300 * 25e-6}
    )


def test_projects_beyond_the_palette_are_summed(load):
    logs = load(*(stories.single(f"p{number}", cwd=f"/home/dev/p{number}") for number in range(10)))
    drawn = traces(logs.plot.cost_over_time(split="project"))
    assert len(drawn) == 8
    assert drawn["Other"].y[0] == usd(3 * (8_000 * 6.25e-6 + 100 * 25e-6))


def test_hit_rate_by_the_teams_own_week(load, settings):
    settings('week_start = "sunday"')
    [line] = load(stories.expiry(start="2026-08-04T09:00:00Z")).plot.hit_rate(period="week").data
    assert (line.x, line.y) == (("2026-08-02",), (round(100_000 / 305_000, 4),))


def test_an_empty_selection_says_why_nothing_is_drawn(load):
    for figure in every_figure(load(stories.expiry()).where(pl.lit(False))):
        assert not figure.data
        assert figure.layout.title.text.startswith("No ")


def test_unpriced_requests_are_never_drawn_as_free(load):
    plot = load(stories.expiry(model="claude-unheard-of-9")).plot
    assert [figure.data for figure in (plot.cumulative_cost(), plot.extra_cost(), plot.cost_over_time())] == [()] * 3
    assert "102k lost" in plot.timeline().layout.annotations[0].text
    assert "unpriced" in traces(plot.timeline())["TTL expiry"].hovertext[0]


def test_a_partly_priced_bill_says_what_is_left_out(load):
    plot = load(stories.expiry(), stories.single(model="claude-unheard-of-9")).plot
    for figure in (plot.cumulative_cost(), plot.cost_over_time()):
        assert "Leaves out 1 unpriced request." in figure.layout.title.subtitle.text.replace("<br>", " ")


def test_markup_from_logs_never_reaches_plotly(load):
    drawn = str([figure.to_dict() for figure in every_figure(load(stories.hostile()))])
    assert "&lt;img" in drawn
    assert not any(tag in drawn for tag in ("<img", "<a ", "<script"))


def test_every_figure_of_the_samples_is_valid():
    assert all(figure.data for figure in every_figure(sessionlens.load(sessionlens.samples())))


def test_every_cause_has_a_marker_of_its_own():
    assert len({tuple(style.CAUSE_MARKERS[cause].values()) for cause in CAUSES}) == len(CAUSES)


def test_flags_give_way_to_earlier_ones():
    flags = [Flag(f"Flag {number}", "a note", number, across=0.5, up=0.5) for number in range(5)]
    annotations, _ = plant(flags, plot_height=250)
    assert [annotation["x"] for annotation in annotations] == [0]


def test_close_flags_all_find_room():
    flags = [Flag("TTL expiry", "$3.06 extra", at, at, up=0.5) for at in (0.5, 0.48, 0.52)]
    annotations, _ = plant(flags, plot_height=250)
    assert len(annotations) == 3
    assert all((a["ay"], a["xanchor"]) != (b["ay"], b["xanchor"]) for a, b in itertools.combinations(annotations, 2))


@pytest.mark.parametrize(("name", "arguments"), [("timeline", {"axis": "time"}), ("hit_rate", {"period": "year"})])
def test_a_wrong_argument_lists_the_right_ones(load, name, arguments):
    with pytest.raises(sessionlens.UsageError, match="Use one of"):
        getattr(load(stories.single()).plot, name)(**arguments)
