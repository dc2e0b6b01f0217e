"""Markdown tables, printed a row at a time, since a row can take minutes."""

from itertools import chain


def table(header, rows, title=None):
    print(f"\n{title}\n" if title else "")
    for row in chain([header, ["---"] * len(header)], rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
