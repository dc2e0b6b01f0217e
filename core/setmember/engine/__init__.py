"""From samples to verified answers. docs/architecture.md has the steps and the glossary.

Start at `prepare.py`, which compiles a mode into a `Prepared` problem. Below that are
`coordinates/` (whitening), `blocks/` (constraints) and `solving/` (solvers and sessions). On it
stand `points/` (least squares), `smallest_scale.py`, `verdict.py` and `verify.py`.
"""
