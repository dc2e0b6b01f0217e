"""A seeded fuzzer that compares setmember's public answers with independent ones.

Each file of `features/` has a `trial(rng, extreme)` and a `WEIGHT`, its share of the trials. A
trial draws a `Scenario`, calls setmember and asserts what must hold. To add a feature, add a file;
give it a weight of about 1 if a trial takes 0.1 s or more, and up to 10 if it takes 0.02 s.
"""
