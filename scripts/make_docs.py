"""Rewrite the generated parts of the README and the docs: `python -m scripts.make_docs`.

A part stands between `<!-- generated: NAME -->` and `<!-- end -->`. A NAME that starts with `sessionlens` is a command,
whose output is shown.
"""

import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from sessionlens.cli.app import COMMANDS
from sessionlens.misses.causes import CAUSES

ROOT = Path(__file__).parent.parent
PAGES = (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))
_PART = re.compile(r"(<!-- generated: (.+?) -->\n).*?(<!-- end -->)", re.DOTALL)
_OPTION = re.compile(r"^  [-\[].*\n(?:   .*\n)*", re.MULTILINE)


def output_of(*arguments: str) -> str:
    with tempfile.TemporaryDirectory() as home:
        own = {"HOME": home, "SESSIONLENS_DATA": home, "SESSIONLENS_SETTINGS": f"{home}/none", "TZ": "UTC"}
        env = {**os.environ, **own, "COLUMNS": "80", "PYTHONUTF8": "1"}
        command = [sys.executable, "-m", "sessionlens", *arguments]
        return subprocess.run(command, cwd=ROOT, env=env, capture_output=True, check=True, encoding="utf-8").stdout


def help_pages() -> str:
    """Each command's help. The options of `report` are shared, so the other commands leave them out."""
    shared = {" ".join(option.split()) for option in _OPTION.findall(output_of("report", "--help"))}
    sections = []
    for command in (*COMMANDS, "history forget"):
        text = output_of(*command.split(), "--help")
        if command != "report":
            text = _OPTION.sub(lambda option: "" if " ".join(option[0].split()) in shared else option[0], text)
            text = re.sub(r"^(?:Arguments|Options):\n(?:\n|\Z)", "", text, flags=re.MULTILINE)
        sections.append(f"## {command}\n\n```text\n{text.strip()}\n```\n")
    return "\n".join(["`report` lists the shared options; each other command, only its own.\n", *sections])


def cause_table() -> str:
    rows = (f"| `{name}` | {cause.meaning} | {cause.remedy} |\n" for name, cause in CAUSES.items())
    return "| Cause | What happened | Remedy |\n|---|---|---|\n" + "".join(rows)


def part(name: str) -> str:
    if name.startswith("sessionlens "):
        return f"```text\n{output_of(*shlex.split(name)[1:])}```\n"
    return {"help": help_pages, "causes": cause_table}[name]()


def current(page: Path) -> str:
    """A page's text with its generated parts up to date."""
    return _PART.sub(lambda found: found[1] + part(found[2]) + found[3], page.read_text(encoding="utf-8"))


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(current(page), encoding="utf-8", newline="\n")
