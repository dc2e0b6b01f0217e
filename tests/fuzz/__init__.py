"""A seeded fuzzer that compares setmember's public answers with independent ones.

Each file of `features/` has a `trial(rng, extreme)` and a `WEIGHT`, its share of the trials. A
trial draws a `Scenario`, calls setmember and asserts what must hold. To add a feature, add a file.
"""
