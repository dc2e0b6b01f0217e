"""The two claims of a fit, in words. Either can stand while the other falls."""

from collections.abc import Iterable

from setmember.estimation.mode_estimate import Guarantee
from setmember.forecasting.bands import Bands
from setmember.forecasting.pilot import AMPLE_PAIRS
from setmember.model.text import counted

BAND: dict[Guarantee, str] = {
    "given-noise": "proved, if the model has this form and the noise stays in W",
    "estimated-noise": (
        "estimated from the record's own forecast errors; it needs only that the future is like "
        "the record, whether or not the model's form is right"
    ),
    "none": "NO GUARANTEE, as it rests on the model and the data refute that",
}
INTERVALS: dict[Guarantee, str] = {
    "given-noise": "guaranteed, if the model has this form and the noise stays in W",
    "estimated-noise": "conditional on the model's form and on the estimated noise bound",
    "none": "NO GUARANTEE, as they need the model's form to be right and the data refute it",
}


def scarcity(bands: Bands, steps: int) -> str | None:
    """A warning, if an estimated band rests on little."""
    fitted, unknowns = bands.fitted, bands.thetas[:, 0].size
    if bands.guarantee != "estimated-noise" or len(fitted) >= AMPLE_PAIRS * max(steps, unknowns):
        return None
    return (
        f"The fitted record is short: its {len(fitted):,} pairs make "
        f"{counted(len(fitted) // steps, 'separate forecast')} of {counted(steps, 'step')}, for "
        f"{counted(unknowns, 'unknown')} an output. It may not have shown all that the plant does."
    )


def weakest(guarantees: Iterable[Guarantee]) -> Guarantee:
    """What holds for all the modes together."""
    return max(guarantees, key=list(INTERVALS).index)
