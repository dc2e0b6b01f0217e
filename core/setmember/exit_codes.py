"""How the command ends. This file imports nothing, as it is needed before the libraries load."""

BAD_INPUT = 2
INCONSISTENT = 3
BACKEND_FAILED = 4
INTERRUPTED = 130
