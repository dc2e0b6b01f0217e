"""The text on the forecasts, on which claims stand, and on the choice of a structure."""

from collections.abc import Iterator

from setmember.cli import places, wording
from setmember.cli.findings import Choice, Findings
from setmember.cli.wording import paragraph
from setmember.fitting.scorecard import Validation
from setmember.forecasting import claims
from setmember.model.text import counted

_RUNNERS_UP = 5


def forecast_section(findings: Findings, result: Validation) -> Iterator[str]:
    title = f"Forecasts {counted(result.horizon or 1, 'step')} ahead"
    if findings.fresh is None:
        yield f"{title}, on the fitted data; test them on others with --validate:"
    else:
        yield f"{title}, on fresh data: {result.tally()}."
        if result.violating_rows:
            where = places.steps(findings.fresh, result.violating_rows, name_file=True)
            yield from paragraph(f"Outside the band: {where}.", 2)
    yield from _figures(result)
    for text in result.cautions():
        yield from paragraph(text, 2)
    intervals = claims.weakest(mode.guarantee for mode in findings.fit.values())
    yield from ["", "What stands:"]
    yield from paragraph(f"The forecast band: {result.band_claim()}.", 2)
    yield from paragraph(f"Intervals on Θ: {claims.INTERVALS[intervals]}.", 2)


def _figures(result: Validation) -> list[str]:
    values, names, columns = result.table()
    rows = [[name, *(f"{x:.4g}" for x in row)] for name, row in zip(names, values, strict=True)]
    return wording.table([["", *columns], *rows], 2)


def choice_section(choice: Choice) -> Iterator[str]:
    yield from paragraph(
        f"The choice among {counted(len(choice.candidates), 'structure')}, by the error of their "
        "forecasts as a share of the data's spread, with a penalty for each unknown:"
    )
    rows = [["", "lags", "input lags", "delay", "offset", "sensor noise", "error", "score"]]
    for rank, each in enumerate(choice.candidates[: 1 + _RUNNERS_UP]):
        structure = each.lags, each.input_lags or "-", ",".join(map(str, each.delays)) or "-"
        scores = f"{each.error:.4g}", f"{each.score:.4g}"
        flags = ("yes" if flag else "no" for flag in (each.offset, each.sensor_noise))
        rows.append(["runner-up" if rank else "chosen", *map(str, structure), *flags, *scores])
    yield from wording.table(rows, 2)
    if choice.candidates[0].sensor_noise:
        yield from paragraph(
            "With sensor noise a small model explains the readings as well, and its intervals "
            "stand. Forecasts still average the noise over longer lags.",
            2,
        )
    yield from ["", "To repeat this fit:", f"  {choice.command}"]
