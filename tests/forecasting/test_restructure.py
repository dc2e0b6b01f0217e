from dataclasses import replace

import numpy as np
from small_records import switched

import setmember as sm
from setmember.model.record import Record
from setmember.model.restructure import restructured


def test_longer_lags_from_the_pairs_are_those_of_the_recordings():
    x, u, modes = switched(120)
    x[30] = np.nan
    gap = np.arange(59) == 45
    records = [Record.of(x[:60], u[:60], modes[:60]), Record.of(x[60:], u[60:], modes[60:])]
    records[0] = replace(records[0], breaks=gap)
    short, long = (
        sm.Problem.concat(
            sm.Problem.from_record(record, "auto", lags=lags, input_lags=1, delay=0)
            for record in records
        )
        for lags in (1, 4)
    )
    rebuilt = restructured(short, long)
    for field in "rows", "X", "Y", "modes":
        assert np.array_equal(getattr(rebuilt, field), getattr(long, field))
