"""Write the made-up sessions in sample_sessions/. Run it as `python -m scripts.make_samples [FOLDER]`."""

import random
import sys
from collections import Counter
from pathlib import Path

from scripts.logwriter import Call, prose
from scripts.logwriter.simulated import SimulatedClaudeLog, SimulatedCodexLog

SAMPLES = Path(__file__).parent.parent / "sample_sessions"
OPUS, SONNET, HAIKU = "claude-opus-4-8", "claude-sonnet-4-6", "claude-haiku-4-5-20251001"
INPUT_USD_PER_MILLION = {OPUS: 5, SONNET: 3, HAIKU: 1}
BUILT_IN_TOOLS = {"Agent": 2_200, "Bash": 3_600, "Edit": 900, "ExitPlanMode": 700, "Grep": 1_100, "Read": 1_200}
FILE_SIZES = {
    "db/schema.sql": 58_000,
    "src/orders.py": 26_000,
    "src/payments.py": 21_000,
    "src/invoices.py": 15_000,
    "src/coupons.py": 11_000,
    "tests/test_orders.py": 17_000,
}


def tool_definitions(sizes: dict[str, int], server: str | None = None) -> dict[str, str | int]:
    return {f"mcp__{server}__{name}" if server else name: prose.guidance(name, size) for name, size in sizes.items()}


class Developer:
    """Someone at work in Claude Code, and the tool calls that their prompts set off."""

    def __init__(self, log: SimulatedClaudeLog) -> None:
        self.log = log
        self.chance = random.Random(log.name)
        self.edits: Counter[str] = Counter()
        log.tools = tool_definitions(BUILT_IN_TOOLS)
        log.system = prose.guidance("system", 7_000)

    def turn(self, prompt: str, *calls: Call, answer: str | None, after: float = 0) -> None:
        """A prompt sent `after` some minutes, a request for each call, and the answer that ends the turn."""
        self.log.idle(minutes=after, seconds=self.chance.randint(5, 50))
        self.log.prompt(prompt)
        self.work(*calls, answer=answer, thinking=self.chance.randint(300, 1_200))

    def work(self, *calls: Call, answer: str | None, thinking: int = 0) -> None:
        thought = prose.thoughts(self.log.timestamp, thinking) or None
        for call in calls:
            self.log.reply(call, thinking=thought)
            thought = None
        if answer:
            self.log.reply(text=answer, thinking=thought)

    def read(self, file: str) -> Call:
        write = prose.schema if file.endswith(".sql") else prose.source_code
        content = write(f"{file} {self.edits[file]}", FILE_SIZES.get(file) or 4_000 + 250 * len(file))
        return Call("Read", {"file_path": f"{self.log.cwd}/{file}"}, content)

    def edit(self, file: str) -> Call:
        self.edits[file] += 1
        old, new = (prose.source_code(f"{file} {self.edits[file]} {side}", 200) for side in ("old", "new"))
        change = {"file_path": f"{self.log.cwd}/{file}", "old_string": old, "new_string": new}
        return Call("Edit", change, f"The file {file} has been updated.")

    def grep(self, pattern: str) -> Call:
        return Call("Grep", {"pattern": pattern}, prose.search_hits(pattern, self.chance.randint(500, 2_500)))

    def run(self, command: str, output: str = "", seconds: float = 2) -> Call:
        return Call("Bash", {"command": command}, output, seconds)

    def test(self, target: str, size: int = 500) -> Call:
        output = prose.test_output(f"{target} {self.edits.total()}", size)
        return self.run(f"pytest -v {target}", output, seconds=self.chance.randint(8, 70))

    def fix(self, *files: str) -> list[Call]:
        """Edit each file, then run the tests of the first."""
        return [*map(self.edit, files), self.test(f"tests/test_{Path(files[0]).stem}.py")]

    def commit(self, message: str) -> list[Call]:
        lint = self.run("ruff check .", f"All checks passed in {40 + self.edits.total()} files.")
        return [lint, self.run(f'git commit -am "{message}"', f"[{self.log.branch}] {message}")]

    def use_model(self, model: str) -> None:
        self.log.model = model
        self.log.attachment("model", identity={"modelId": model})

    def enter_plan_mode(self) -> None:
        self.log.attachment("plan_mode", reminderType="full")
        self.use_model(OPUS)

    def accept_plan(self, plan: str) -> None:
        self.log.reply(Call("ExitPlanMode", {"plan": plan}, "The user has approved the plan.", seconds=150))
        self.log.attachment("plan_mode_exit")
        self.use_model(SONNET)


def plan_and_build(dev: Developer) -> None:
    """The morning, under opusplan: each toggle of plan mode changes the model."""
    read, grep, fix, turn = dev.read, dev.grep, dev.fix, dev.turn
    dev.log.command("model", "opusplan", "Set model to `Opus in plan mode, else Sonnet`")
    dev.enter_plan_mode()
    turn(
        "We need partial refunds. How do orders and payments fit together today?",
        *(grep("refund"), read("src/orders.py"), read("src/payments.py"), read("db/schema.sql")),
        answer="An order has one payment, and a refund always returns all of it.",
    )
    turn(
        "What happens to coupons and tax when one item goes back?",
        *(read("src/coupons.py"), grep("tax_rate"), read("src/tax.py"), read("src/invoices.py")),
        answer="Both are worked out on the whole order, so they must be shared among its items first.",
        after=6,
    )
    turn("Good. Write the plan.", read("tests/test_orders.py"), grep("def total"), answer=None, after=9)
    dev.accept_plan("1. Add a refunds table. 2. Share discounts among items. 3. Refund by item.")
    dev.work(dev.edit("db/migrations/041_refunds.sql"), *fix("src/refunds.py"), answer="The table and model are in.")
    turn(
        "Now share the discount among the items.",
        *(read("src/money.py"), *fix("src/coupons.py", "src/money.py"), *fix("src/coupons.py")),
        answer="Discounts are shared by price, and the odd cent goes to the dearest item.",
        after=12,
    )
    turn("Same for tax.", *fix("src/tax.py", "src/invoices.py"), answer="Tax is now worked out by item.", after=7)
    turn(
        "Run everything.",
        *(dev.test("tests", 92_000), read("src/shipping.py"), *fix("src/shipping.py")),
        answer="One shipping test relied on the old rounding. I fixed it.",
        after=4,
    )
    turn("Commit that.", *dev.commit("Share discounts and tax among items"), answer="Committed.", after=3)
    dev.log.idle(minutes=18)
    dev.enter_plan_mode()
    turn(
        "The card provider can time out halfway through a refund. Plan for that.",
        *(read("src/gateway.py"), grep("idempotency"), read("src/retries.py"), read("src/webhooks.py")),
        answer=None,
    )
    dev.accept_plan("Store a key with each refund, retry with it, and settle from the webhook.")
    dev.work(*fix("src/gateway.py", "src/refunds.py", "src/webhooks.py"), answer="Refunds can now be retried safely.")
    turn(
        "Add the endpoint.",
        *(read("src/api/orders.py"), read("src/api/auth.py"), *fix("src/api/orders.py", "src/api/auth.py")),
        answer="POST /orders/{id}/refunds takes a list of items.",
        after=14,
    )
    turn(
        "Two refunds at once return too much. Why?",
        *(grep("FOR UPDATE"), read("src/locks.py"), *fix("src/refunds.py")),
        answer="I added a check, but the test still fails now and then.",
        after=16,
    )


def debug_and_extend(dev: Developer) -> None:
    """Midday, on Opus: a switch of model, a cache that expires over lunch, and a subagent."""
    log, read, grep, fix, turn = dev.log, dev.read, dev.grep, dev.fix, dev.turn
    log.idle(minutes=24)
    log.command("model", "opus", "Set model to `Opus 4.8`")
    dev.use_model(OPUS)
    turn(
        "Think harder about the race.",
        *(read("db/schema.sql"), read("src/db.py"), *fix("src/locks.py", "src/refunds.py")),
        answer="The balance was read before the lock was taken. It is now read inside it.",
    )
    turn("Prove it with a test.", *fix("tests/races.py", "src/db.py"), answer="It passes 500 times in a row.", after=8)
    turn(
        "Review the whole change before I commit.",
        *(dev.run("git diff", prose.source_code("diff", 19_000)), read("src/payments.py"), read("src/refunds.py")),
        *fix("src/payments.py", "src/orders.py"),
        answer="A fully refunded order kept the status `paid`. I fixed that.",
        after=21,
    )
    turn("Commit, I'm off to lunch.", *dev.commit("Refund single items"), answer="Committed.", after=13)
    turn("Back. Who else assumes that a refund is the whole order?", answer=None, after=74)
    task = "Find code that treats a refunded order as fully refunded."
    log.reply(Call("Agent", {"subagent_type": "Explore", "description": "Find refund users", "prompt": task}, None))
    explorer = Developer(log.subagent("Explore", model=HAIKU))
    explorer.log.effort = None
    found = "Three places: src/reports.py, src/emails.py and src/stock.py."
    files = ("src/reports.py", "src/emails.py", "src/stock.py", "src/loyalty.py", "src/admin.py")
    explorer.turn(task, explorer.grep("refunded"), *map(explorer.read, files), explorer.grep("status"), answer=found)
    log.now = explorer.log.now
    log.result(found)
    dev.work(answer="The sales report, the e-mails and the stock count.")
    for module, prompt, answer in (
        ("reports", "Fix the sales report first.", "It now subtracts only the refunded items."),
        ("emails", "Then the e-mails.", "The e-mail lists each refunded item."),
        ("stock", "And the stock count.", "Only returned items go back into stock."),
    ):
        file = f"src/{module}.py"
        turn(prompt, read(file), grep(module), *fix(file), *fix(file), answer=answer, after=11)
    turn(
        "Staging is slow since this morning. Look at the logs.",
        *(dev.run("docker compose logs web", prose.server_log("staging", 46_000)), grep("refunds.order_id")),
        *(dev.edit("db/migrations/042_index.sql"), dev.run("make migrate", "Applied 042_index.sql", seconds=20)),
        answer="The refunds table had no index on order_id. I added one.",
        after=37,
    )


def wrap_up(dev: Developer) -> None:
    """The afternoon: a new MCP server, a long meeting, and a compaction that comes after it and not before."""
    log, read, grep, fix, turn = dev.log, dev.read, dev.grep, dev.fix, dev.turn
    log.idle(minutes=9)
    log.command("mcp", output="Reconnected to tracker.")
    log.tools |= tool_definitions({"get_issue": 700, "add_comment": 600, "search": 900}, "tracker")
    turn(
        "Check our work against SHOP-212.",
        *(Call("mcp__tracker__get_issue", {"id": "SHOP-212"}, prose.guidance("SHOP-212", 4_000)), grep("shipping")),
        answer="One thing is missing: shipping is refunded when the last item goes back.",
    )
    turn("Add that.", *fix("src/shipping.py", "src/refunds.py"), answer="Shipping follows the last item.", after=5)
    turn("Commit before my meeting.", *dev.commit("Handle partial refunds everywhere"), answer="Committed.", after=8)
    turn("Where were we?", dev.run("git status", "nothing to commit"), answer="Only the admin page is left.", after=66)
    log.idle(minutes=2)
    log.command("compact")
    log.compact(prose.thoughts("summary", 7_000))
    log.instructions(prose.guidance("shop", 12_500))
    for module, prompt, answer in (
        ("admin", "Add a refund form to the admin page.", "Staff can tick the items to refund."),
        ("permissions", "Only managers may refund over 200 euros.", "Larger refunds need a manager."),
        ("audit", "Log who made each refund.", "Each refund has an audit entry."),
        ("loyalty", "Take back the loyalty points too.", "Points go back in proportion."),
        ("exports", "Does the accounts export still balance?", "It does now: refunds have their own rows."),
    ):
        file = f"src/{module}.py"
        turn(prompt, read(file), grep(module), *fix(file, "src/refunds.py"), answer=answer, after=6)
    turn("Update the changelog.", dev.edit("CHANGELOG.md"), answer="Done.", after=4)
    turn(
        "Commit, push and tell the ticket.",
        *(*dev.commit("Add the refund form"), dev.run("git push", "main -> main")),
        Call("mcp__tracker__add_comment", {"id": "SHOP-212", "text": "Ready for review."}, "Comment added."),
        answer="Pushed, and SHOP-212 has a comment.",
        after=3,
    )


def client_total(log: SimulatedClaudeLog) -> dict[str, float]:
    """What the client would count: the logged requests, and the few calls for titles and recaps that it never logs."""
    usd = dict.fromkeys(INPUT_USD_PER_MILLION, 0.0) | {OPUS: 0.31, HAIKU: 0.004}
    for thread in (log, *log.subagents):
        for model, usage in thread.usages:
            writes = usage["cache_creation"]
            as_input = usage["input_tokens"] + 0.1 * usage["cache_read_input_tokens"] + 5 * usage["output_tokens"]
            as_input += 1.25 * writes["ephemeral_5m_input_tokens"] + 2 * writes["ephemeral_1h_input_tokens"]
            usd[model] += as_input * INPUT_USD_PER_MILLION[model] / 1e6
    return {model: round(amount, 6) for model, amount in usd.items()}


def working_day() -> SimulatedClaudeLog:
    log = SimulatedClaudeLog("working-day", start="2026-08-03T09:00Z", effort="high", ttl="1h", records=True)
    dev = Developer(log)
    log.tools |= tool_definitions(dict.fromkeys(("navigate", "click", "type", "screenshot"), 2_400), "browser")
    log.instructions(prose.guidance("shop", 12_500))
    log.attachment("skill_listing", content=prose.guidance("skills", 2_500), skillCount=6, isInitial=True)
    log.title("Partial refunds for orders")
    plan_and_build(dev)
    debug_and_extend(dev)
    wrap_up(dev)
    log.cost_state(client_total(log))
    return log


def healthy() -> SimulatedClaudeLog:
    """One task on one model, with pauses that the one-hour cache outlasts."""
    place = {"cwd": "/home/dev/billing", "branch": "due-dates"}
    log = SimulatedClaudeLog("healthy", start="2026-08-04T10:00Z", model=SONNET, ttl="1h", records=True, **place)
    dev = Developer(log)
    log.instructions(prose.guidance("billing", 1_800))
    log.title("Move due dates off weekends")
    dev.turn(
        "Invoices can fall due on a Sunday. Move those to Monday.",
        *(dev.grep("due_date"), dev.read("src/terms.py"), dev.read("src/calendar.py"), *dev.fix("src/terms.py")),
        answer="A due date on a weekend now moves to the next Monday.",
    )
    dev.turn(
        "Public holidays too.",
        *(dev.read("src/holidays.py"), *dev.fix("src/calendar.py", "src/terms.py")),
        answer="Holidays of the customer's country are skipped as well.",
        after=12,
    )
    dev.turn("Commit it.", *dev.commit("Move due dates to working days"), answer="Committed.", after=9)
    return log


def codex() -> SimulatedCodexLog:
    """A slow build that is polled, a change of effort, and a break that outlasts the cache."""
    instructions = prose.guidance("codex", 11_000)
    log = SimulatedCodexLog(
        "codex", start="2026-08-05T13:00Z", model="gpt-5.6-sol", branch="faster-search", instructions=instructions
    )

    def run(command: str, output: str, seconds: float = 1) -> None:
        log.reply(Call("exec_command", {"cmd": command}, output, seconds), reasoning=40 + 5 * len(command))

    def patch(file: str) -> None:
        change = f"*** Update File: {file}\n{prose.source_code(log.timestamp, 700)}"
        log.reply(Call("apply_patch", {"input": change}, f"Success. Updated {file}"), reasoning=400)
        run(f"pytest -q tests/test_{Path(file).name}", prose.test_output(log.timestamp, 700), seconds=25)

    agents_md = prose.guidance("agents", 2_500)
    log.message("user", f"# AGENTS.md instructions for {log.cwd}\n\n<INSTRUCTIONS>\n{agents_md}</INSTRUCTIONS>")
    log.prompt("Product search takes four seconds. Find out why.")
    run("rg -n search src", prose.search_hits("search", 5_000))
    run("cat src/search.py", prose.source_code("src/search.py", 19_000))
    run("cat src/catalogue.py", prose.source_code("src/catalogue.py", 14_000))
    log.reply(text="Each result loads its own prices, so one search makes 200 queries.", reasoning=600)
    log.idle(minutes=3)
    log.prompt("Fix it, then rebuild the index.")
    patch("src/search.py")
    run("make reindex", "Process running with session ID 4711", seconds=10)
    for _ in range(8):
        log.poll()
    log.reply(text="A search now takes 0.6 seconds.")
    log.idle(minutes=2)
    log.effort = "high"
    log.prompt("The ranking changed. Work out why, carefully.")
    run("cat src/ranking.py", prose.source_code("src/ranking.py", 9_000))
    patch("src/ranking.py")
    log.reply(text="Ties were broken by the order of loading. They now go by name.", reasoning=900)
    log.idle(minutes=95)
    log.prompt("Commit it.")
    run('git commit -am "Load prices in one query"', "[faster-search] Load prices in one query")
    log.reply(text="Committed.")
    return log


def write_samples(folder: Path) -> None:
    working_day().save(folder, "working-day")
    healthy().save(folder, "healthy")
    codex().save(folder, "codex")


if __name__ == "__main__":
    write_samples(Path(sys.argv[1]) if sys.argv[1:] else SAMPLES)
