"""What the user says of how a file is to be read."""

import codecs
from dataclasses import dataclass

from setmember.model.checks import whole_number
from setmember.model.errors import InputError


@dataclass(frozen=True)
class Reading:
    """Each field that is None is left to the file."""

    header: int | None = None
    """The line that holds the names, from 1; 0 if none does."""
    encoding: str | None = None
    decimal: str | None = None
    date_format: str | None = None
    sheet: str | None = None
    missing: tuple[str, ...] = ()
    progress: bool = False

    def __post_init__(self) -> None:
        if self.header is not None:
            whole_number(self.header, "header", 0)
        if self.decimal not in (None, ".", ","):
            raise InputError(f"decimal must be '.' or ',', not {self.decimal!r}.")
        try:
            codecs.lookup(self.encoding or "utf-8")
        except LookupError:
            raise InputError(
                f"--encoding takes a name such as cp1250 or shift_jis, not {self.encoding!r}."
            ) from None
