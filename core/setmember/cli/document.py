"""Format 1 of `fit --json`. Stored results must stay readable: add keys, and never change one."""

import math
from collections.abc import Iterable
from importlib.metadata import version
from typing import Any

import numpy as np

from setmember.cli.findings import Choice, Findings, ModeFindings
from setmember.files import Recordings
from setmember.files.descriptions import describe_noise
from setmember.fitting.scorecard import Validation

FORMAT = 1
_CANDIDATES = 20


def document(findings: Findings) -> dict[str, Any]:
    fit, data, layout = findings.fit, findings.data, findings.fit.problem.layout
    return {
        "format": FORMAT,
        "version": version("setmember"),
        "backend": fit.backend,
        "point": fit.point,
        "files": [
            {
                "path": source.path,
                "rows": len(source.lines),
                "period": source.period,
                "gaps": source.gaps,
            }
            for source in data.sources
        ],
        "columns": [column._asdict() for column in data.columns],
        "model": {
            "states": layout.row_labels,
            "inputs": layout.input_labels,
            "regressors": layout.column_labels,
            "lags": layout.lags,
            "input_lags": layout.input_lags,
            "delay": layout.shared_delay,
            **({"delays": layout.delays} if layout.shared_delay is None else {}),
            "offset": layout.offset,
        },
        "left_out": {
            "missing": data.problem.missing,
            "gaps": data.across_gaps,
            "dropped": data.dropped,
            "validation": findings.held_out,
        },
        "notes": data.notes,
        "modes": {str(found.estimate.label): _mode(found, findings) for found in findings.modes},
        **(
            {}
            if findings.forecast is None
            else {"forecast": _forecast(findings.forecast, findings)}
        ),
        **({} if findings.choice is None else {"choice": _choice(findings.choice)}),
    }


def _mode(found: ModeFindings, findings: Findings) -> dict[str, Any]:
    mode = found.estimate
    enclosure = {"lower": _numbers(mode.lower), "upper": _numbers(mode.upper)}
    return {
        "label": mode.label,
        "samples": mode.samples,
        "theta": _numbers(mode.theta),
        "spectral_radius": _numbers(mode.spectral_radius),
        "member": mode.is_member,
        "rank": int(mode.rank),
        "determined": bool(mode.determined),
        "noise": describe_noise(mode.noise),
        "sensor_noise": _numbers(mode.sensor_noise),
        "noise_source": mode.noise_source,
        "noise_estimate": _noise_estimate(found, findings.data),
        "outlier_budget": mode.outlier_budget,
        "outliers": _places(findings.data, mode.outliers),
        "parameters": {
            name: dict(zip(interval._fields, _numbers(interval), strict=True))
            for name, interval in mode.parameters.items()
        },
        "room": _numbers(mode.room),
        "checked": bool(mode.check.enabled),
        "refuted": mode.refuted,
        "refutation": mode.refutation,
        "guarantee": mode.guarantee,
        "lower": found.bounds and _numbers(found.bounds[0]),
        "upper": found.bounds and _numbers(found.bounds[1]),
        "stability": found.stability,
        "dynamics": _dynamics(found),
        "enclosure": None if mode.lower is None else enclosure,
        "rounding": {
            "used": bool(mode.allowance_used),
            "allowance": _numbers(mode.allowance),
            "down_weighted": int(mode.down_weighted),
        },
        "validation": _validation(found, findings.fresh),
    }


def _dynamics(found: ModeFindings) -> dict[str, Any] | None:
    if (dynamics := found.dynamics) is None:
        return None
    ends = "lower", "estimate", "upper"
    return {
        "spectral_radius": dict(zip(ends, _numbers(dynamics.radius), strict=True)),
        "time_constant": dict(zip(ends, _numbers(dynamics.time_constant), strict=True)),
        "period": dynamics.period,
        "dc_gain": dict(zip(ends, _numbers(dynamics.gains), strict=True)),
    }


def _noise_estimate(found: ModeFindings, data: Recordings) -> dict[str, Any] | None:
    if (estimated := found.estimate.noise_estimate) is None:
        return None
    return {
        "smallest": _numbers(estimated.smallest),
        "bound": _numbers(estimated.bound),
        "setters": [_places(data, rows) for rows in estimated.setters],
        "outliers": [
            {"state": output, "lines": _places(data, rows), "smallest": _numbers(smallest)}
            for output, rows, smallest in estimated.outliers
        ],
    }


def _validation(found: ModeFindings, fresh: Recordings | None) -> dict[str, Any] | None:
    if fresh is None or (result := found.validation) is None:
        return None
    return {
        "samples": result.samples,
        "coverage": result.coverage,
        "outside": _places(fresh, result.violating_rows),
        "survives": bool(result.survives),
        "rmse": _numbers(result.rmse),
        "ols_rmse": _numbers(result.ols_rmse),
        **_widths(result),
    }


def _forecast(result: Validation, findings: Findings) -> dict[str, Any]:
    return {
        "horizon": result.horizon,
        "guarantee": "none" if result.failed else result.guarantee,
        "fresh": findings.fresh is not None,
        "samples": result.samples,
        "coverage": result.coverage,
        "failed": result.failed,
        "outside": _places(findings.fresh or findings.data, result.violating_rows),
        "rmse": _numbers(result.rmse),
        "ols_rmse": _numbers(result.ols_rmse),
        **_widths(result),
    }


def _widths(result: Validation) -> dict[str, Any]:
    return {
        "width": _numbers(result.width),
        "data_range": _numbers(result.data_range),
        "too_wide": result.too_wide.tolist(),
    }


def _choice(choice: Choice) -> dict[str, Any]:
    candidates = [
        each._asdict() | {"score": _numbers(each.score), "error": _numbers(each.error)}
        for each in choice.candidates[:_CANDIDATES]
    ]
    return {"command": choice.command, "tried": len(choice.candidates), "candidates": candidates}


def _places(data: Recordings, rows: Iterable[int]) -> list[dict[str, Any]]:
    return [{"file": path, "line": line} for path, line in map(data.locate, rows)]


def _numbers(values: Any) -> Any:
    """Nested lists of floats, with null for infinity, which strict JSON cannot spell."""
    if np.ndim(values):
        return [_numbers(value) for value in values]
    return float(values) if values is not None and math.isfinite(values) else None
