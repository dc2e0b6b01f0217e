"""Every error that setmember raises on purpose."""

from collections.abc import Sequence
from typing import Any

from setmember.model.text import for_console, rounded_up

Label = int | str
"""The name of a mode."""


class SetMemberError(Exception):
    """The base of all of setmember's errors."""

    def __str__(self) -> str:
        return for_console(super().__str__())


class InputError(SetMemberError, ValueError):
    """An argument or a file cannot be used; the message names the cause."""


class NoUsableStep(InputError):
    """A recording is too short, or too broken, to give one pair of this model."""


class InconsistentData(SetMemberError):
    """No Θ fits: `samples` of `mode` conflict by themselves, and `scale` times W would fit.

    For a trajectory, sample t is the step from row t to row t + 1. An online estimator no longer
    has every sample, so its `scale` is a lower bound. `recommended` is a scale with a margin.
    """

    def __init__(
        self,
        mode: Label,
        samples: Sequence[int],
        scale: float,
        scale_is_lower_bound: bool = False,
        recommended: float | None = None,
    ) -> None:
        self.mode, self.scale = mode, float(scale)
        self.samples = [int(sample) for sample in samples]
        self.scale_is_lower_bound, self.recommended = scale_is_lower_bound, recommended
        named = ", ".join(map(str, self.samples[:30])) + (", …" if len(self.samples) > 30 else "")
        conflict = (
            f"sample {named} cannot be explained"
            if len(self.samples) == 1
            else f"samples {named} conflict"
        )
        remedy = f"{rounded_up(self.scale)} times W would fit"
        if scale_is_lower_bound:
            size = f"at least {self.scale:.4g} times as large" if self.scale > 1 else "larger"
            remedy = f"W would have to be {size}"
        if recommended is not None:
            remedy += (
                ". A W that only just fits gives false intervals, so leave a margin: take "
                f"{rounded_up(recommended)} times W"
            )
        super().__init__(f"No Θ fits mode {mode!r}: {conflict}; {remedy}.")

    def __reduce__(self) -> tuple[Any, ...]:
        arguments = self.mode, self.samples, self.scale, self.scale_is_lower_bound, self.recommended
        return type(self), arguments


class BackendError(SetMemberError):
    """A backend failed, or its answer did not verify."""

    program: Any = None
    """The last `QP` that the backend was handed, if it solves QPs."""


class WrongAnswer(BackendError):
    """A backend answered, and the core's check refuted the answer."""

    def __init__(self, message: str, violation: float | None = None) -> None:
        super().__init__(message)
        self.violation = violation
        """How far Θ was outside the set, as a share of W's width, where that was the fault."""


class Stalled(BackendError):
    """A QP backend raises this when it came close but could not converge.

    On the prepared path the core finishes from `x` by an exact active-set solve, and counts that
    in the result's `info`. Anywhere else it is a failure like any other.
    """

    def __init__(self, message: str, x: Any = None) -> None:
        super().__init__(message)
        self.x = x


class Unsupported(BackendError):
    """A backend cannot do this kind of problem. Backends raise it to say so."""


class RefutedModelWarning(UserWarning):
    """The set was queried although the data contradict the model behind it."""

    def __str__(self) -> str:
        return for_console(super().__str__())
