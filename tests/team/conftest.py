import itertools

import pytest

from tests.team.made_up import WEEK, exported, saved


class Team:
    """A shared folder of exports."""

    def __init__(self, scratch, cli):
        self.folder = scratch / "team"
        self.folder.mkdir()
        self._scratch, self._cli, self._serial = scratch, cli, itertools.count()

    def add(self, person, *logs, **options):
        name = f"{person}-{next(self._serial)}"
        return exported(saved(self._scratch / name, *logs), self.folder / f"{name}.parquet", person, **options)

    def run(self, *options, week=WEEK):
        return self._cli("review", self.folder, "--week", week, *options)

    def review(self, *options, week=WEEK):
        return self.run("--json", *options, week=week).json


@pytest.fixture
def team(tmp_path, cli):
    return Team(tmp_path, cli)
