"""What the command line reads and says about sensor noise."""

from collections.abc import Iterator

from setmember.cli import wording
from setmember.cli.places import steps
from setmember.cli.wording import paragraph
from setmember.estimation.sensor.result import SensorEstimate
from setmember.files import Recordings
from setmember.model.errors import InconsistentData, InputError
from setmember.model.noise import NoiseSet
from setmember.model.sensor_noise import NoNoise
from setmember.model.text import rounded_up


def read_sensor_noise(text: str | None) -> str | float | list[float] | None:
    """From "0.5", "0.5,0.6" or "auto"."""
    if text is None or text.strip().lower() == "auto":
        return text and "auto"
    try:
        bounds = [float(part) for part in text.split(",")]
    except ValueError:
        raise InputError(
            f"--sensor-noise takes a bound (0.5), one per state (0.5,0.6) or auto, not {text!r}."
        ) from None
    return bounds if len(bounds) > 1 else bounds[0]


def both_noises(mode: SensorEstimate) -> Iterator[str]:
    sources = ["estimated" if flag else "as given" for flag in mode.estimated]
    process = "none" if isinstance(mode.noise, NoNoise) else sources[0]
    yield from paragraph(f"Process noise w: {process}. Sensor noise v: {sources[1]}.", 2)
    shown = rounded_up if mode.estimated[1] else "{:.10g}".format
    rows = [
        [name, _process_limits(mode.noise, j, mode.estimated[0]), f"|v| <= {shown(bound)}"]
        for j, (name, bound) in enumerate(
            zip(mode.layout.row_labels, mode.sensor_noise, strict=True)
        )
    ]
    yield from wording.table(rows, 4, left=3)


def _process_limits(noise: NoiseSet, output: int, estimated: bool) -> str:
    if isinstance(noise, NoNoise):
        return "w = 0"
    if not noise.independent_outputs:
        return f"w in the {type(noise).__name__.lower()} W"
    low, high = noise.lower[output], noise.upper[output]
    if low != -high:
        return f"{low:.10g} <= w <= {high:.10g}"
    return f"|w| <= {rounded_up(high) if estimated else format(high, '.10g')}"


def explain_readings(conflict: InconsistentData, data: Recordings) -> str:
    mode = f" mode {conflict.mode!r}" * data.switched
    where = f": see the steps on {steps(data, conflict.samples, name_file=True)}"
    factor = rounded_up(conflict.recommended or conflict.scale)
    return (
        f"No model fits{mode} within these noise bounds{where * bool(conflict.samples)}. Both "
        f"must be at least {conflict.scale:.3g} times as large. Bounds that only just fit give "
        f"false intervals, so take {factor} times both, or --noise auto --sensor-noise auto."
    )
