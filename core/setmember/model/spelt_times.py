"""Times written as text. Every way to read them is tried, and the steadiest is the right one."""

import re
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from setmember.arrays import Array
from setmember.model.timeline import DAY, seconds

# The patterns suit both Python's and Arrow's regular expressions.
_CLOCK = (
    r"(?P<sign>-?)(?P<first>\d+)[:.](?P<second>\d\d?)(?:[:.](?P<third>\d\d?))?"
    r"(?:[.,:](?P<fraction>\d+))?\s*(?P<half>[AaPp]\.?[Mm]\.?)?"
    r"\s*(?:[A-Z]{1,4})?(?:(?P<east>[+-]\d\d):?(?P<minutes>\d\d)?)?"
)
_DATE_AND_CLOCK = rf"(?P<date>.*?\d.*?)[ T_,]+{_CLOCK}(?P<year> \d{{4}})?"
_DURATION = re.compile(
    r"(?i)-?(P[\dT].*|[\d.e+-]+ ?([mµun]?s|sec|min|h|hr|hour|d|day|second|minute)s?\b.*)"
)
_WEEKDAY = r"(?i)\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*"
_DATE_FORMATS = [
    order.replace("Y", year).replace("m", month)
    for order in ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%Y %m", "%m %Y", "%d %m", "%m %d")
    for year in ("Y", "y")[: 1 + ("Y" in order)]
    for month in "mbB"
] + ["%Y%m%d", "%Y%m%d%H%M", "%Y%m%d%H%M%S", "%Y%m%d %H%M%S", "%Y %m %d %H %M %S"]
_TRIAL_DATES = 40


class AmbiguousTimes(Exception):
    """Two readings are equally steady, and only one has a gap before `row`."""

    def __init__(self, row: int) -> None:
        self.row = row


def readings(text: Any, date_format: str | None = None) -> list[Array]:
    """Seconds under each way to read an Arrow column of text; NaN where a cell does not suit."""
    typical = typical_cell(text)
    if date_format is not None:
        return [_parsed(text, date_format)]
    if re.match(r"\d{4}-\d\d-\d\d", typical):
        # The usual case, which Arrow reads many times faster.
        for zone in (None, "UTC"):
            with suppress(pa.ArrowInvalid):
                counts = text.cast(pa.timestamp("ns", zone)).cast(pa.int64()).combine_chunks()
                # to_numpy would import pandas, which takes longer than the parsing.
                return [seconds(np.from_dlpack(counts).view("datetime64[ns]"))]
    if _DURATION.fullmatch(typical):
        import pandas as pd

        return [seconds(pd.to_timedelta(text.to_pandas(), errors="coerce").to_numpy())]
    if not is_clock(typical) and re.fullmatch(_DATE_AND_CLOCK, typical):
        parts = _extract(text, _DATE_AND_CLOCK)
        dates = pc.binary_join_element_wise(parts["date"], parts["year"], "")
        # Spreadsheets write midnight as the date alone.
        dates, clock = pc.coalesce(dates, text), np.nan_to_num(_clock(parts, hours_first=True))
        if found := [date + clock for date in _dates(dates)]:
            return found
    found = (
        _dates(text) if re.search(r"\d[-/. ]?\w|\w[-/. ]\d", typical) and ":" not in typical else []
    )
    if is_clock(typical):
        # Whether 10:30 counts hours or minutes changes the unit alone, and where it wraps round.
        hours = bool(re.search(r"(?i):\d+:|^[^:]*$|[ap]\.?m", typical))
        clock = _clock(_extract(text, _CLOCK), hours)
        found += [unwrapped(clock, turn) for turn in ((DAY,) if hours else (1440, 3600))]
    return found


def is_clock(cell: str) -> bool:
    """Whether the cell reads like 6:30, 06.30.15 or 6:30:15.5 PM."""
    return bool(re.fullmatch(_CLOCK, cell) and re.search(r":|\.\d\d\.\d\d(\D|$)", cell))


def time_of_day(text: Any) -> Array:
    """The seconds since midnight of a column of clock times."""
    return _clock(_extract(text, _CLOCK), hours_first=True)


def steadiest(candidates: list[Array]) -> Array:
    """The reading with the fewest unread cells, steps back and gaps; then the shortest."""
    if len(candidates) == 1:
        return candidates[0]
    judged = [(*_disorder(times), times) for times in candidates]
    least = min(faults for faults, _, _ in judged)
    best = [(gaps, times) for faults, gaps, times in judged if faults == least]
    for gaps, _ in best[1:] if least[:2] == (0, 0) else ():
        if len(differing := np.setxor1d(gaps, best[0][0])):
            raise AmbiguousTimes(int(differing[0]))
    return min((times for _, times in best), key=lambda t: np.fmax.reduce(t) - np.fmin.reduce(t))


def _disorder(times: Array) -> tuple[tuple[int, int, int], Array]:
    """The counts of unread cells, steps back and gaps; and the row after each gap."""
    known = np.flatnonzero(~np.isnan(times))
    steps = np.diff(times[known])
    rows, steps = known[1:][steps != 0], steps[steps != 0]
    usual = np.quantile(steps, 0.5, method="lower") if len(steps) else 0.0
    gaps = rows[np.abs(steps - usual) > abs(usual) / 2]
    return (len(times) - len(known), int((steps < 0).sum()), len(gaps)), gaps


def typical_cell(text: Any) -> str:
    """A cell with digits and on the long side, as a full stamp is; "" if there is none."""
    # Uneven strides, since even ones could meet only midnights.
    rows = np.unique(np.linspace(0, 1, 50, endpoint=False) ** 2 * len(text) // 1).astype(int)
    cells = [
        cell
        for row in rows[: len(text)].tolist()
        if re.search(r"\d", cell := text[row].as_py() or "")
    ]
    return sorted(cells, key=len)[3 * len(cells) // 4] if cells else ""


def _dates(text: Any) -> list[Array]:
    """Dates recur, so each is parsed once."""
    distinct = pc.unique(text)
    rows = pc.index_in(text, distinct).to_numpy()
    words = pc.replace_substring_regex(distinct, _WEEKDAY, "")
    words = pc.utf8_trim(pc.replace_substring_regex(words, r"[-/.,_ ]+|T\B", " "), " ")
    trial = words.take(np.arange(0, len(words), len(words) // _TRIAL_DATES + 1))
    typical = typical_cell(trial)
    found = []
    for form in _DATE_FORMATS:
        if form.count(" ") == typical.count(" ") and np.isfinite(_parsed(trial, form)).any():
            found.append(_parsed(words, form)[rows])
    if not found and re.search(r"\b(19|20)\d\d", typical):
        # Such as 2024Q1, or March 3rd, 2024.
        found.append(_parsed(distinct, "mixed")[rows])
    return [times for times in found if 2 * np.isfinite(times).sum() > len(times)]


def _parsed(text: Any, form: str) -> Array:
    import pandas as pd

    cells = text.to_pandas()
    if "%d" in form and "%y" not in form.lower():
        # A leap year admits every day.
        cells, form = "2000 " + cells, "%Y " + form
    stamps = pd.to_datetime(cells, format=form, errors="coerce", utc=True)
    return seconds(stamps.dt.tz_localize(None).to_numpy())


def _extract(text: Any, pattern: str) -> dict[str, Any]:
    if ":" in typical_cell(text):
        # Then a dot starts a fraction, as in 59:31.5.
        pattern = pattern.replace("[:.]", ":")
    groups = pc.extract_regex(text, f"^{pattern}$")
    return {name: pc.struct_field(groups, name) for name in re.compile(pattern).groupindex}


def _clock(parts: dict[str, Any], hours_first: bool) -> Array:
    def number(name: str, prefix: str = "") -> Array:
        """Zero where the part is absent, and NaN where the cell is no clock."""
        digits = pc.if_else(pc.equal(parts[name], ""), "0", parts[name])
        digits = pc.binary_join_element_wise(prefix, digits, "") if prefix else digits
        values: Array = pc.cast(digits, pa.float64()).to_numpy()
        return values

    def starts(name: str, letter: str) -> Array:
        flags: Array = (
            pc.starts_with(parts[name], letter, ignore_case=True).fill_null(False).to_numpy()
        )
        return flags

    first, afternoon = number("first"), starts("half", "p")
    first = np.where(afternoon | starts("half", "a"), first % 12 + 12 * afternoon, first)
    total = 60 * first + number("second")
    if hours_first:
        east = number("east")
        total = 60 * (total - 60 * east - np.copysign(number("minutes"), east)) + number("third")
    clock: Array = np.where(starts("sign", "-"), -1, 1) * (total + number("fraction", "0."))
    return clock


def unwrapped(clock: Array, turn: float) -> Array:
    """A clock that steps back by most of a turn has passed midnight, or the full hour."""
    known = np.flatnonzero(~np.isnan(clock))
    steps = np.diff(clock[known], prepend=np.nan)
    times = clock.copy()
    times[known] += turn * np.cumsum((-turn < steps) & (steps < -turn / 2))
    return times
