"""Words and numbers in messages."""

import math
import sys
from collections.abc import Sequence

_SPELT_OUT = {"Θ": "Theta", "×": "x", "−": "-", "≤": "<=", "≥": ">=", "±": "+/-", "…": "..."}


def for_console(text: str) -> str:
    """With what the console's code page lacks spelt out or escaped, so that `print` cannot fail."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    for sign, spelling in _SPELT_OUT.items():
        if not sign.encode(encoding, "ignore"):
            text = text.replace(sign, spelling)
    return text.encode(encoding, "backslashreplace").decode(encoding)


def printable(line: str) -> str:
    """With control characters escaped, so that a name in a file cannot steer the terminal."""
    if line.isprintable():
        return line
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in line)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(items: Sequence[str], most: int = 12) -> str:
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more


def rounded_up(value: float) -> str:
    """Five significant digits, never below `value`, so that a quoted bound really fits."""
    if not 0 < value < math.inf:
        return f"{value:g}"
    unit = 10.0 ** (math.floor(math.log10(value)) - 4)
    return f"{math.ceil(value / unit - 1e-7) * unit:.5g}"
