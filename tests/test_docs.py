"""The docs cannot drift from the product."""

import re
import shlex
import tomllib

import msgspec
import pytest

from scripts.make_docs import PAGES, ROOT, current
from sessionlens.cli.app import COMMANDS
from sessionlens.model import KEYS
from sessionlens.settings import Settings

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def text_of(name):
    return (ROOT / name).read_text(encoding="utf-8")


@each_page
def test_generated_parts_are_current(page):
    assert page.read_text(encoding="utf-8") == current(page), "run: python -m scripts.make_docs"


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]+)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(page.parent / target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@each_page
def test_sample_settings_are_valid(page):
    for sample in re.findall(r"```toml\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL):
        msgspec.convert(tomllib.loads(sample), Settings)


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in text_of("README.md")] == []


def test_every_key_and_setting_is_described():
    assert [key for key in KEYS if f"`{key}`" not in text_of("docs/commands.md")] == []
    assert [name for name in Settings.__struct_fields__ if f"`{name}`" not in text_of("docs/settings.md")] == []


def test_ci_runs_the_readmes_test_command():
    (command,) = [line for line in text_of("README.md").splitlines() if line.startswith("python3") and "pytest" in line]
    assert command in text_of(".ci/run")


@pytest.mark.parametrize("command", COMMANDS)
def test_each_commands_help_has_examples_that_use_real_options(cli, command):
    examples = re.findall(r"^ +(?:.*\| )?sessionlens (.*)", cli(command, "--help").out, re.MULTILINE)
    assert examples
    for example in examples:
        words = shlex.split(example)
        known = cli(*(words[:2] if words[1:2] == ["forget"] else words[:1]), "--help").out
        assert [word for word in words if word.startswith("--") and word not in known] == []
