"""Compares nested answers."""

import pytest


def assert_alike(found, expected, where="the answer"):
    """Whatever was stored is the same to the bit, and whatever is solved for, to a tolerance."""
    if isinstance(expected, dict):
        assert found.keys() == expected.keys(), where
        for key, value in expected.items():
            if key in ("X", "Y") or (key == "theta" and "label" in expected):
                assert found[key] == value, f"{where}: {key}"
            assert_alike(found[key], value, f"{where}: {key}")
    elif isinstance(expected, list):
        for each, value in zip(found, expected, strict=True):
            assert_alike(each, value, where)
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=1e-6, abs=1e-7, nan_ok=True), where
    else:
        assert found == expected, where
