"""Draw the README's pictures of the sample working day: `python -m scripts.make_pictures`. It needs Chromium."""

import io
import sys
from pathlib import Path

from playwright.sync_api import Browser
from rich.console import Console
from rich.terminal_theme import TerminalTheme
from rich.text import Text

import sessionlens
from scripts.chromium import CHROMIUM, chromium, wait_for_charts
from sessionlens.render import render
from sessionlens.reports.document import Document

ROOT = Path(__file__).parent.parent
SCALE = 1.5

_ANSI_COLOURS = ("191d24", "ff8a5c", "5fd0a5", "f0b94a", "74b9e7", "cc79a7", "7fd6e0", "e7eaee")
_PALETTE = [(red, green, blue) for red, green, blue in map(bytes.fromhex, _ANSI_COLOURS)]
_WINDOW = """<pre style="background: {background}; color: {foreground}; border-radius: 10px; margin: 0;
padding: 20px 24px; width: 81ch; font: 14px/1.35 Menlo, 'DejaVu Sans Mono', monospace">{code}</pre>"""


def draw_terminal(browser: Browser, document: Document, path: Path) -> None:
    console = Console(file=io.StringIO(), record=True, width=80)
    console.print("$ sessionlens sample_sessions/working-day.jsonl\n", style="green", highlight=False)
    console.print(Text.from_ansi(render(document, "text", colour=True).decode().rstrip()))
    theme = TerminalTheme(_PALETTE[0], _PALETTE[-1], _PALETTE)
    page = browser.new_page(device_scale_factor=SCALE)
    page.set_content(console.export_html(theme=theme, code_format=_WINDOW, inline_styles=True))
    page.locator("pre").screenshot(path=path, omit_background=True)


def draw_timeline(browser: Browser, document: Document, path: Path) -> None:
    page = browser.new_page(viewport={"width": 1000, "height": 1200}, device_scale_factor=SCALE)
    page.set_content(render(document, "html").decode())
    page.add_style_tag(content="body { background: none; } .switch { display: none; }")
    wait_for_charts(page)
    page.locator(".chart").first.screenshot(path=path, omit_background=True)


def main() -> None:
    if CHROMIUM is None:
        sys.exit("Chromium is not on PATH. Install it and run this again.")
    document = sessionlens.load(ROOT / "sample_sessions" / "working-day.jsonl", timezone="UTC").report().document
    with chromium() as browser:
        draw_terminal(browser, document, ROOT / "docs" / "images" / "report.png")
        draw_timeline(browser, document, ROOT / "docs" / "images" / "timeline.png")


if __name__ == "__main__":
    main()
