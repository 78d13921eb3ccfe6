"""The HTML reports, in a real browser."""

import itertools
import os

import pytest

import sessionlens
from scripts.chromium import CHROMIUM, chromium, wait_for_charts
from tests.render import stories

# Read on import, because each test's environment is cleared of the package's variables.
IS_BROWSER_REQUIRED = bool(os.environ.get("SESSIONLENS_REQUIRE_BROWSER"))
WORKING_DAY = sessionlens.samples() / "working-day.jsonl"

LABEL_BOXES = """chart => [...chart.querySelectorAll(
    `.annotation:not(.crowded) .annotation-text, .bartext:not(.crowded),
    .legendtext, [class$=tick] text, text[class$=title]`
)].map(label => ({...label.getBoundingClientRect().toJSON(), text: label.textContent})).filter(box => box.text)"""


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        (pytest.fail if IS_BROWSER_REQUIRED else pytest.skip)("Chromium is not on PATH")
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser, cli, tmp_path):
    """Open a command's page. The test fails if that logs an error, raises a dialog or asks for anything else."""
    context, faults = browser.new_context(offline=True), []

    def open_page(*arguments, width=1100, scheme="light"):
        path = tmp_path / "report.html"
        run = cli(*arguments, "--output", path)
        assert run.code == 0, run.err
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 900})
        page.emulate_media(color_scheme=scheme)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("request", lambda request: request.url == path.as_uri() or faults.append(request.url))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.goto(path.as_uri())
        wait_for_charts(page)
        return page

    yield open_page
    context.close()
    assert faults == []


def overlap(a, b):
    across = min(a["right"], b["right"]) - max(a["left"], b["left"])
    return across > 1 and min(a["bottom"], b["bottom"]) - max(a["top"], b["top"]) > 1


@pytest.mark.parametrize("path", [WORKING_DAY, sessionlens.samples()], ids=["session", "overview"])
@pytest.mark.parametrize(("width", "scheme"), [(1100, "light"), (390, "dark")])
def test_charts_are_drawn_with_no_label_cut_or_covered(visit, path, width, scheme):
    page = visit(path, width=width, scheme=scheme)
    charts = page.locator(".plot:visible").all()
    assert len(charts) >= 2
    for chart in charts:
        assert chart.locator(".trace").count() > 0
        frame, labels = chart.bounding_box(), chart.evaluate(LABEL_BOXES)
        inside = range(int(frame["x"]) - 1, int(frame["x"] + frame["width"]) + 2)
        assert [box["text"] for box in labels if not (int(box["left"]) in inside and int(box["right"]) in inside)] == []
        assert [(a["text"], b["text"]) for a, b in itertools.combinations(labels, 2) if overlap(a, b)] == []
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_the_timeline_switches_axis_and_explains_a_miss(visit, tmp_path):
    page = visit(stories.expiry().save(tmp_path))
    page.get_by_role("button", name="By clock").click()
    wait_for_charts(page)
    timeline = page.locator(".plot:visible").first
    assert "09:04" in timeline.locator(".xtick").all_text_contents()
    timeline.locator(".scatterlayer .point").hover(force=True)
    assert "TTL expiry: 102k lost, $0.59 extra" in timeline.locator(".hovertext").text_content()


def test_charts_follow_the_theme_and_print_in_light(visit):
    page = visit(WORKING_DAY, scheme="dark")
    paper = "getComputedStyle(document.querySelector('.main-svg')).backgroundColor"
    card = "getComputedStyle(document.querySelector('.card')).backgroundColor"
    white = "rgb(255, 255, 255)"
    assert page.evaluate(paper) == page.evaluate(card) != white
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.evaluate(paper) == white
    page.get_by_role("button", name="Light").click()
    wait_for_charts(page)
    assert page.evaluate(paper) == page.evaluate(card) == white


def test_tables_sort_by_value_with_the_unknown_last(visit, tmp_path):
    # At $6.25 a million written and $0.0025 for the output. As text, $10.00 would come before $9.38.
    for written, model in [(1_600_000, "claude-opus-4-8"), (1_500_000, "claude-opus-4-7"), (1, "claude-unheard-of-9")]:
        log = stories.ClaudeLog(model, model=model)
        log.prompt()
        log.reply(write=written)
        log.save(tmp_path / "logs")
    page = visit("usage", tmp_path / "logs", "--by", "model")
    column = page.locator("th").all_inner_texts().index("Cost") + 1
    for order in (["$10.00", "$9.38", "–"], ["$9.38", "$10.00", "–"]):
        page.locator("th button").nth(column - 1).click()
        assert page.locator(f"tbody td:nth-child({column})").all_inner_texts() == order


def test_an_overview_leads_to_a_session_and_back(visit, tmp_path):
    for log in (stories.expiry(), stories.single()):
        log.save(tmp_path / "logs")
    page = visit(tmp_path / "logs")
    assert (tmp_path / "report.html").read_text(encoding="utf-8").count("* plotly.js v") == 1
    page.locator("td a").first.click()
    page.locator("article:visible .annotation-text", has_text="TTL expiry").wait_for()
    page.go_back()
    page.locator("article:visible .title", has_text="2 sessions").wait_for()
    assert page.locator("article:visible").count() == 1


def test_hostile_names_stay_text(visit, tmp_path):
    for log in (stories.hostile(), stories.single()):
        log.save(tmp_path / "logs")
    page = visit(tmp_path / "logs")
    page.get_by_role("button", name="By project").click()
    page.locator(".legendtext:visible", has_text="<img src=x").wait_for()
    page.locator("td a").first.click()
    page.locator(".back:visible").wait_for()
    wait_for_charts(page)
    page.locator("article:visible .scatterlayer .point").last.hover(force=True)
    assert stories.HOSTILE in page.locator(".hovertext").text_content()
    assert stories.SCRIPT_END in page.locator("article:visible header").inner_text()
    assert page.locator("img, svg a, a:not([href^='#'])").count() == 0


@pytest.mark.parametrize(
    ("log", "options", "words"),
    [
        (stories.single(), [], "no avoidable cache miss"),
        (stories.expiry(model="claude-unheard-of-9"), [], "there is no priced request"),
        (stories.expiry(), ["--since", "2026-12-01"], "no request matches"),
    ],
    ids=["one request", "unpriced", "empty period"],
)
def test_a_page_with_little_to_show_says_so(visit, tmp_path, log, options, words):
    text = visit(log.save(tmp_path), *options).locator("main").inner_text()
    assert words in text
    assert not any(slip in text for slip in ("NaN", "undefined", "null"))


@pytest.mark.parametrize("options", [[], ["--redact"]])
def test_redacting_clears_the_embedded_data_too(cli, tmp_path, options):
    log = stories.expiry(branch="secret-branch")
    log.title("secret-title")
    for each in (log, stories.single()):
        each.save(tmp_path)
    page = cli(tmp_path, "--format", "html", *options).out
    assert ["secret-branch" in page, "secret-title" in page] == [not options] * 2
    assert not options or "cart.py" not in page
