from sessionlens.cli.options import Input, Output


def report(logs: Input, out: Output) -> None:
    """One session in depth, or an overview of many.

    \b
    Examples:
      sessionlens report SESSION.jsonl
      sessionlens report --since 7d --open
    """
    out.show(logs.load(content=True).report().document)
