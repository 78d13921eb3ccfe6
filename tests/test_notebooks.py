"""The notebooks run as they are stored, and on other logs once one line is changed."""

import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

from scripts.logwriter import ClaudeLog

FOLDER = Path(__file__).parent.parent / "notebooks"
each_notebook = pytest.mark.parametrize("path", sorted(FOLDER.glob("*.ipynb")), ids=lambda path: path.stem)


def code_cells(path):
    return [cell for cell in nbformat.read(path, as_version=4).cells if cell.cell_type == "code"]


@each_notebook
def test_is_stored_without_outputs(path):
    assert not any(cell.outputs or cell.execution_count for cell in code_cells(path))


@each_notebook
def test_runs_in_a_kernel(path):
    command = [sys.executable, "-m", "pytest", "--nbmake", "-q", "-p", "no:cacheprovider", "-W", "default", path]
    run = subprocess.run(command, cwd=FOLDER, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stdout


@pytest.mark.parametrize("name", ["why-was-this-session-expensive", "where-does-my-month-go", "ask-your-own-question"])
def test_one_changed_line_runs_it_on_the_users_own_logs(name, home):
    log = ClaudeLog()
    log.prompt()
    log.reply(write=5_000)
    log.save(home / ".claude" / "projects" / "shop")
    code = "\n".join(cell.source for cell in code_cells(FOLDER / f"{name}.ipynb"))
    code, changed = re.subn(r"sessionlens\.load\(.+\)", "sessionlens.load()", code)
    variables = {}
    exec(code, variables)
    assert changed == 1
    assert variables["logs"].requests["cache_write_tokens"].to_list() == [5_000]
