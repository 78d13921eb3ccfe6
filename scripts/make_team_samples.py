"""Write the made-up team in sample_sessions/team/. Run it as `python -m scripts.make_team_samples [FOLDER]`."""

import random
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path

from scripts.logwriter import Call, ClaudeLog, CodexLog
from sessionlens.analysis.team.export import export_of
from sessionlens.api.billing import bill_of
from sessionlens.api.gathering import Gatherer
from sessionlens.ledger.export import encode_export
from sessionlens.settings import Settings

TEAM_SAMPLES = Path(__file__).parent.parent / "sample_sessions" / "team"
FIRST_DAY, WEEKS = date(2026, 8, 3), 6
EXPORTED_AT = datetime(2026, 9, 14, 6, tzinfo=UTC)
OPUS, SONNET, HAIKU = "claude-opus-4-8", "claude-sonnet-4-6", "claude-haiku-4-5-20251001"

FIX_DAY = date(2026, 8, 24)
"""From this day `billing` has a short CLAUDE.md."""
REGRESSION_DAY, BAD_VERSION = date(2026, 9, 7), "2.1.231"
"""From this day some people run a client whose tool list changes in the middle of a session."""
INSTRUCTION_TOKENS = {"shop": 3_000, "billing": 36_000, "search": 11_000}
TRIMMED_TOKENS, CLIENT_TOKENS, BYTES_PER_TOKEN = 4_000, 16_000, 4
RULE = "Write each change with a test beside it, and run the linter before you commit.\n"
SECONDS_CACHED = {"5m": 300, "1h": 3_600}


@dataclass(frozen=True)
class Person:
    name: str
    projects: tuple[str, ...]
    model: str
    billing: str = "metered"
    break_chance: float = 0.1
    """How often a turn comes after a long break."""
    upgrades: bool = False
    away: tuple[date, ...] = ()


TEAM = (
    Person("ana", ("billing", "billing", "shop"), OPUS, upgrades=True),
    Person("bo", ("shop",), OPUS, break_chance=0.3),
    Person("chidi", ("billing",), SONNET, upgrades=True),
    Person("dana", ("shop", "search"), OPUS, "subscription", upgrades=True),
    Person("emil", ("billing", "search"), OPUS, away=tuple(date(2026, 8, 10) + timedelta(day) for day in range(5))),
    Person("farah", ("search",), "gpt-5.5", "subscription"),
)


class Session:
    """A sitting of a few turns. Its token counts follow from the sizes of what it adds to the context."""

    def __init__(self, person: Person, start: datetime) -> None:
        self.person, self.day = person, start.date()
        self.name = f"{person.name} {start}"
        self.chance = random.Random(self.name)
        self.project = self.chance.choice(person.projects)
        self.options = {"start": start, "model": person.model, "cwd": f"/home/{person.name}/{self.project}"}
        is_trimmed = self.project == "billing" and self.day >= FIX_DAY
        self.instruction_tokens = TRIMMED_TOKENS if is_trimmed else INSTRUCTION_TOKENS[self.project]

    def turns(self) -> Iterator[tuple[float, list[tuple[str, int]]]]:
        """The seconds before each prompt, and each call that it sets off with the tokens of its result."""
        for turn in range(self.chance.randint(3, 7)):
            is_break = turn and self.chance.random() < self.person.break_chance
            pause = self.chance.uniform(400, 4_500) if is_break else self.chance.uniform(20, 200)
            tools = self.chance.choices(("Read", "Bash", "Edit", "Grep"), k=self.chance.randint(2, 7))
            sizes = {"Read": (1_500, 7_000), "Bash": (200, 4_000), "Edit": (30, 60), "Grep": (100, 900)}
            yield round(pause), [(tool, self.chance.randint(*sizes[tool])) for tool in tools]

    def claude(self) -> ClaudeLog:
        has_bug = self.person.upgrades and self.day >= REGRESSION_DAY
        ttl = "1h" if self.person.billing == "subscription" else "5m"
        log = ClaudeLog(self.name, ttl=ttl, version=BAD_VERSION if has_bug else "2.1.220", **self.options)
        log.instructions(RULE * (self.instruction_tokens * BYTES_PER_TOKEN // len(RULE)))
        added = CLIENT_TOKENS + self.instruction_tokens
        for turn, (pause, calls) in enumerate(self.turns()):
            log.idle(seconds=pause)
            log.prompt(120 * BYTES_PER_TOKEN)
            has_expired = pause > SECONDS_CACHED[ttl]
            label = "tools_changed" if has_bug and turn and not has_expired and self.chance.random() < 0.7 else None
            read = 0 if has_expired or label else log.cached
            added = self._work(log, calls, added + 120 + log.cached - read, read=read, label=label)
            if self.chance.random() < 0.12:
                added = self._explore(log, added)
        return log

    def _work(self, log: ClaudeLog, calls: list[tuple[str, int]], added: int, **opening: object) -> int:
        """A request for each call, then the answer. Returns the tokens that the next request will add."""
        for tool, tokens in calls:
            output = self.chance.randint(80, 900)
            call = Call(tool, {"input": "x" * output * BYTES_PER_TOKEN}, tokens * BYTES_PER_TOKEN)
            log.reply(call, write=added, input=3, output=output, **opening)
            added, opening = output + tokens, {}
        log.reply(text=300 * BYTES_PER_TOKEN, write=added, input=3, output=300)
        return 300

    def _explore(self, log: ClaudeLog, added: int) -> int:
        log.prompt(40 * BYTES_PER_TOKEN)
        log.reply(Call("Agent", {"subagent_type": "Explore"}, None), write=added + 40, input=3)
        helper = log.subagent("Explore", model=HAIKU)
        helper.prompt(200 * BYTES_PER_TOKEN)
        self._work(helper, [("Read", self.chance.randint(2_000, 6_000)) for _ in range(5)], 9_000)
        log.now = helper.now
        log.result(600 * BYTES_PER_TOKEN)
        return self._work(log, [], 700)

    def codex(self) -> CodexLog:
        context = CLIENT_TOKENS + self.instruction_tokens
        log = CodexLog(self.name, instructions=4_000 * BYTES_PER_TOKEN, **self.options)
        for pause, calls in self.turns():
            log.idle(seconds=pause)
            log.prompt(120 * BYTES_PER_TOKEN)
            context += 120
            read = 0 if pause > 1_800 else None
            for _, tokens in calls:
                output = self.chance.randint(80, 900)
                call = Call("exec_command", {"cmd": "x" * output * BYTES_PER_TOKEN}, tokens * BYTES_PER_TOKEN)
                log.reply(call, input=context, read=read, output=output)
                context, read = context + output + tokens, None
            log.reply(text=300 * BYTES_PER_TOKEN, input=context, output=300)
            context += 300
        return log


def logs_of(person: Person) -> Iterator[ClaudeLog | CodexLog]:
    for day in (FIRST_DAY + timedelta(number) for number in range(7 * WEEKS)):
        if day.weekday() < 5 and day not in person.away:
            chance = random.Random(f"{person.name} {day}")
            for hour in sorted(chance.sample((8, 11, 14), chance.randint(2, 3))):
                session = Session(person, datetime.combine(day, time(hour, chance.randrange(40)), UTC))
                yield session.codex() if person.model.startswith("gpt") else session.claude()


def write_export(person: Person, folder: Path) -> Path:
    """Write a person's logs and export them, whatever this machine's settings are."""
    settings = Settings(timezone="UTC", billing=dict.fromkeys(("claude-code", "codex"), person.billing))
    with tempfile.TemporaryDirectory() as logs:
        for log in logs_of(person):
            log.save(Path(logs))
        bill = bill_of(Gatherer(with_items=True).from_paths([Path(logs)]), settings)
    export = export_of(bill, person.name, None, EXPORTED_AT)
    path = folder / f"{person.name}.parquet"
    path.write_bytes(encode_export(export.frames, export.about))
    return path


if __name__ == "__main__":
    destination = Path(sys.argv[1]) if sys.argv[1:] else TEAM_SAMPLES
    destination.mkdir(parents=True, exist_ok=True)
    for member in TEAM:
        write_export(member, destination)
