"""One file for each feature: `WEIGHT`, and `trial(rng, extreme)`, which asserts."""
