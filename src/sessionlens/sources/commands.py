"""What a shell command shows of itself: its program, the file that it prints, and whether it only waits."""

import re
from typing import NamedTuple

_LONGEST_READ = 2000
"""Only the start of a command is looked at, because a script or a here-document can be of any length."""
_QUOTED = r"""(?:"(?:[^"\\]|\\.)*+"|'[^']*+')"""
# A variable's value may be a secret, so it is passed over whole or not at all.
_VALUE = rf"""(?:{_QUOTED}|\\.|\$\{{\w++\}}|[^\s"'`(;{{\\])*+"""
_PREAMBLE = re.compile(
    rf"""[\s(]*+(?:
        (?:(?:cd|source|export|set)[ \t](?:{_QUOTED}|[^\n;&|])*+ | echo[ \t]++{_QUOTED}[ \t]*+) (?:&&|;|\n) \s*+ (?=\S)
        | \#[^\n]*+\n\s*+
    )*+
    (?:(?:\w++={_VALUE} | sudo | time | env | timeout[ \t]++\w++) (?:\s*+(?:&&|;))? \s++)*+""",
    re.VERBOSE,
)
_PROGRAM = re.compile(r"(?:[\w.:~+-]*+[/\\])*+([\w.+-]{1,60})(?![^\s;|&)])")
_KEYWORDS = {"for", "while", "until", "if", "case", "function"}
_PRINTS_A_FILE = re.compile(
    rf"""(?:(?:cat|nl|head|tail|Get-Content) (?:\ ++(?:-\S++|\+?\d++(?=\ )))*+ | sed\ ++-n\ ++(?:{_QUOTED}|\S++))
    \ ++(?:"([^"$`]++)" | '([^']++)' | ([^\s"'|;&<>*?$`]++))
    (?:\ *+\|\ *+(?:sed\ -n|head|tail)\b(?:{_QUOTED}|[^|;&<>\n])*+)*+ \s*+""",
    re.VERBOSE,
)
_WAITS = re.compile(
    r"sleep [\d.]++[smh]?(?:\s*+(?:&&|;|\n)\s*+(?:tail|cat|ps|pgrep|gh (?:run|pr) (?:view|list|checks))\b[^;\n]*+)?\s*+"
)


class Command(NamedTuple):
    program: str | None = None
    """The first one that does any work: past `cd`, banners, variables and wrappers, and without its folder."""
    file: str | None = None
    """Set where the command does nothing but print all or part of one file."""
    waits: bool = False
    """It sleeps, and at most looks at a log or a job's status afterwards."""


def parse_command(command: str) -> Command:
    preamble = _PREAMBLE.match(command, 0, _LONGEST_READ)
    start = preamble.end() if preamble else 0
    program = _PROGRAM.match(command, start, _LONGEST_READ)
    if program is None or program[1] in _KEYWORDS:
        return Command()
    if len(command) > _LONGEST_READ:
        return Command(program[1])
    if printed := _PRINTS_A_FILE.fullmatch(command, start):
        return Command(program[1], printed[1] or printed[2] or printed[3])
    return Command(program[1], None, program[1] == "sleep" and _WAITS.fullmatch(command, start) is not None)
