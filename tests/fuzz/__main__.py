"""`python -m fuzz --trials 20000` runs a campaign; `python -m fuzz queries:17` repeats a trial."""

import argparse
import itertools
import logging
import sys
from collections import Counter

from fuzz.runner import FEATURES, is_extreme, run, trial_names


def main():
    parser = argparse.ArgumentParser(prog="fuzz", description=__doc__)
    parser.add_argument("names", nargs="*", help="trials to repeat, with their details")
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--feature", action="append", choices=FEATURES, help="default: all")
    arguments = parser.parse_args()
    if arguments.names:
        logging.getLogger("fuzz").addHandler(logging.StreamHandler(sys.stdout))
        logging.getLogger("fuzz").setLevel(logging.INFO)
    campaign = trial_names(arguments.feature or FEATURES, arguments.first_seed)
    counts, failed = Counter(), False
    for name in arguments.names or itertools.islice(campaign, arguments.trials):
        try:
            outcome = run(name)
        except KeyboardInterrupt:
            print(f"Stopped before {name}.")
            failed = True
            break
        counts["extreme" if is_extreme(name) else "ordinary", outcome.kind] += 1
        failed |= outcome.failed
        if arguments.names:
            print(name, outcome.kind, outcome.detail)
        elif outcome.failed:
            print(name, outcome.kind, outcome.detail.strip().splitlines()[-1][:160], flush=True)
    for (data, kind), count in sorted(counts.items()):
        print(f"{data:9}{kind:10}{count:7,}")
    return int(failed)


sys.exit(main())
