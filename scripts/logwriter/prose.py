"""Made-up text of a given size that looks like what a coding agent reads. A topic always gives the same text."""

import random
from collections.abc import Callable

NOUNS = ("order", "cart", "refund", "coupon", "invoice", "customer", "payment", "item", "address", "shipment")
VERBS = ("load", "check", "apply", "cancel", "total", "reserve", "update", "find", "split", "record")
FIELDS = ("amount", "currency", "status", "quantity", "created_at", "tax_rate", "discount", "region")
ADVICE = (
    "Keep each {noun}'s {field} in one place, and {verb} it there.",
    "Always {verb} the {noun} before you change its {field}.",
    "A {noun} with no {field} is an error: do not {verb} it.",
    "Write a test whenever you {verb} a {noun}.",
)
THOUGHTS = (
    "The {noun}'s {field} is set before {verb}_{noun} runs, so that path is safe.",
    "I should {verb} the {noun} first and then look at its {field}.",
    "If {field} is missing, {verb}_{noun} returns early.",
    "The tests for {verb}_{noun} do not cover {field} yet.",
)
FUNCTION = '''def {verb}_{noun}_{field}(db, {noun}_id):
    """Return the {field} of one {noun}."""
    {noun} = db.{noun}s.get({noun}_id)
    if {noun} is None or {noun}.{field} is None:
        raise NotFound("{noun}", {noun}_id)
    return {verb}({noun}.{field}, limit={number})

'''


def _writer(*templates: str, separator: str = "\n") -> Callable[[str, int], str]:
    def write(topic: str, size: int) -> str:
        pick = random.Random(topic)
        text = ""
        while len(text) < size:
            words = {"noun": pick.choice(NOUNS), "verb": pick.choice(VERBS), "field": pick.choice(FIELDS)}
            text += pick.choice(templates).format(**words, number=pick.randint(2, 400)) + separator
        return text

    return write


source_code = _writer(FUNCTION)
schema = _writer("ALTER TABLE {noun}s ADD COLUMN {field}_{number} numeric(12, 2) NOT NULL DEFAULT 0;")
test_output = _writer("tests/test_{noun}.py::test_{verb}_{field}[{number}] PASSED")
search_hits = _writer("src/{noun}s.py:{number}:    {noun}.{field} = {verb}_{noun}(db, {noun}_id)")
server_log = _writer("INFO shop.{noun}s {verb} {noun}={number} {field}=ok", "WARN shop.{noun}s slow query: {number} ms")
guidance = _writer(*(f"- {sentence}" for sentence in ADVICE))
thoughts = _writer(*THOUGHTS, separator=" ")
