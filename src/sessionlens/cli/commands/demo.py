from sessionlens.api.samples import samples
from sessionlens.cli.notices import notice
from sessionlens.cli.options import Input, Output


def demo(out: Output) -> None:
    """A report on a made-up session, to see what sessionlens shows.

    \b
    Examples:
      sessionlens demo
      sessionlens demo --open
    """
    notice(f"This session is made up. Every command can be tried on the samples in {samples()}")
    out.show(Input([str(samples() / "working-day.jsonl")]).load(content=True).report().document)
