"""Model names as the price table spells them, and how each model's cache behaves."""

import re
from functools import cache
from typing import NamedTuple

_WRAPPER = re.compile(r"^(?:.*/)?(?:(?:global|us|eu|au|jp|apac|us-gov)\.)?(?:anthropic\.|openai\.)?")
_DECORATION = re.compile(r"\[1m\]$|-v\d+(?::\d+)?(?=$|@|\[)|[-@]20\d\d-?\d\d-?\d\d(?=$|-|\[)|@default$")
_CLAUDE = re.compile(
    r"claude-(?:(?P<family>[a-z]+)-)?(?P<major>\d)(?:[.-](?P<minor>\d))?(?:-(?P<late_family>opus|sonnet|haiku))?(?:-latest)?"
)
_OPENAI = re.compile(r"gpt-(?P<major>\d+)(?:\.(?P<minor>\d+))?|o\d|codex")
_SETTING = r"thinking|1m|extra-high|xhigh|high|medium|low|minimal|none|fast|(?<!codex-)max"
_SETTINGS = re.compile(rf"(?:-(?:{_SETTING})){{1,6}}$")
"""What Cursor and Copilot append to a model's name. Of these, only `fast` changes the price."""
_FAST = re.compile(r"-fast$")
_ALIASES = {"gpt-5.6": "gpt-5.6-sol", "daybreak-blue": "gpt-5.6-sol", "daybreak-red": "gpt-5.6-cyber"}
PROVIDERS = ("anthropic", "openai", "bedrock", "vertex")
"""The makers and the clouds, each of which the settings may give a multiplier."""


class Spelling(NamedTuple):
    """What a logged model id says."""

    name: str
    provider: str | None
    is_fast: bool


def parse_model(logged: str) -> Spelling:
    """Strip the known wrappers from a model id. A version is never changed, so an unknown one stays unknown."""
    logged = logged.strip().lower()
    name = _DECORATION.sub("", _WRAPPER.sub("", logged))
    settings = (_SETTINGS if name.startswith("claude-") or _OPENAI.match(name) else _FAST).search(name)
    is_fast = bool(settings and "-fast" in settings[0])
    name = name[: settings.start()] if settings else name
    if (claude := _CLAUDE.fullmatch(name)) and (family := claude["family"] or claude["late_family"]):
        version = claude["major"] + (f"-{claude['minor']}" if claude["minor"] not in (None, "0") else "")
        name = f"claude-{family}-{version}" if claude["major"] >= "4" else f"claude-{version}-{family}"
    provider = "bedrock" if "anthropic." in logged or ":bedrock:" in logged else "vertex" if "@" in logged else None
    return Spelling(_ALIASES.get(name, name), provider, is_fast)


@cache
def short_name(logged: str | None) -> str:
    """Opus 4.8 or gpt-5.5: a model's name in a sentence."""
    if logged is None:
        return "unknown model"
    name = parse_model(logged).name
    claude = _CLAUDE.fullmatch(name)
    if not (claude and (family := claude["family"] or claude["late_family"])):
        return name or logged
    return f"{family.title()} {claude['major']}{'.' + claude['minor'] if claude['minor'] else ''}"


class Traits(NamedTuple):
    """How a model caches and counts. The defaults claim nothing, and are those of an unknown model."""

    maker: str | None = None
    caches_by_itself: bool = False
    """The whole prompt is cached unasked and at best effort, so a miss needs no cause."""
    caches_on_request: bool = False
    """The client marks what to cache, and an unchanged prefix within the lifetime always hits."""
    least_cached_tokens: int = 1024
    lifetime_seconds: int | None = None
    """After this long an entry is presumed gone. None where the request's writes tell."""
    fades_after_seconds: int | None = None
    """From here to the lifetime, an entry may or may not be there."""
    drops_reasoning: bool = False
    """A new turn removes earlier reasoning from the prompt."""
    plans: bool = False
    """It is of the family that a client may switch to for plan mode alone."""
    us_multiplier: float = 1.0
    tokens_per_text: float = 1.0
    """Tokens for the same text, relative to the maker's older tokenizer."""


def traits_of(name: str) -> Traits:
    """The traits of a model, by its name in the price table."""
    if claude := _CLAUDE.fullmatch(name):
        family = claude["family"] or claude["late_family"]
        version = int(claude["major"]), int(claude["minor"] or 0)
        return Traits(
            maker="anthropic",
            caches_on_request=True,
            least_cached_tokens=_least_cached_by_claude(family, version),
            drops_reasoning=version < ((4, 5) if family == "opus" else (4, 6)),
            plans=family == "opus",
            us_multiplier=1.1 if version >= (4, 6) else 1.0,
            tokens_per_text=1.3 if version >= (4, 7) else 1.0,
        )
    if openai := _OPENAI.match(name):
        is_recent = (int(openai["major"] or 0), int(openai["minor"] or 0)) >= (5, 6)
        return Traits(
            maker="openai",
            caches_by_itself=True,
            lifetime_seconds=1800,
            fades_after_seconds=None if is_recent else 300,
            drops_reasoning=not is_recent,
        )
    # These cache unasked too, and log no writes.
    return Traits(caches_by_itself=name.startswith(("gemini-", "grok-")))


def _least_cached_by_claude(family: str | None, version: tuple[int, int]) -> int:
    if version >= (5, 0):
        return 1024 if (family, version) == ("sonnet", (5, 0)) else 512
    if family == "haiku":
        return 4096 if version >= (4, 5) else 2048
    return {(4, 5): 4096, (4, 6): 4096, (4, 7): 2048}.get(version, 1024) if family == "opus" else 1024
