import pytest

from scripts.logwriter import Call, ClaudeLog
from sessionlens import places


def session(name, *, start="2026-08-03T09:00:00Z", cwd="/home/dev/shop"):
    """Three requests, of which the last misses: 90,000 + 2,000 + 93,000 tokens written."""
    log = ClaudeLog(name, start=start, cwd=cwd)
    log.prompt()
    log.reply(Call("Read", {"file_path": f"{cwd}/cart.py"}, result=8_000), write=90_000)
    log.reply(write=2_000)
    log.idle(minutes=7)
    log.prompt()
    log.reply(read=0, write=93_000)
    return log


@pytest.fixture
def new_session():
    return session


@pytest.fixture
def projects(home):
    """Claude Code's usual folder."""
    return home / ".claude" / "projects" / "-home-dev-shop"


@pytest.fixture
def ledger():
    return places.ledger_folder()


@pytest.fixture
def counted(cli):
    """How many requests a run with no PATH counts."""
    return lambda *options: len(cli("requests", "--json", *options).json)
