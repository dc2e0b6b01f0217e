"""Hands bytes to Arrow's readers."""

from typing import Any

import pyarrow as pa


def arrow_copy(data: bytes | memoryview) -> Any:
    """The bytes in memory that Arrow owns.

    Its threads let go of their input after a read has returned. Letting go of Python's memory
    takes the interpreter's lock, which aborts a process that has begun to exit.
    """
    buffer = pa.allocate_buffer(len(data))
    memoryview(buffer).cast("B")[:] = data
    return buffer
