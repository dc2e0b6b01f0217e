"""Refuses at once a request whose arrays would exhaust memory."""

from setmember.model.errors import InputError

MOST_NUMBERS = 100_000_000
"""In an array that a mere argument asks for: 800 MB, and the work on it takes a few times that."""


def require_room(numbers: int, request: str, remedy: str) -> None:
    """Raises InputError if `request`, such as "lags=1500", needs an array of too many `numbers`."""
    if numbers > MOST_NUMBERS:
        raise InputError(
            f"{request} would take {numbers:,} numbers and the limit is {MOST_NUMBERS:,}; {remedy}."
        )
