"""Markdown tables, printed row by row."""


def head(*names):
    print(f"\n| {' | '.join(names)} |\n|{'---|' * len(names)}")


def row(*cells):
    texts = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print(f"| {' | '.join(texts)} |", flush=True)
