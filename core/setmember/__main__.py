"""Runs the command as a process: Ctrl-C and a missing console never show a traceback."""

import os
import signal
import sys

from setmember.exit_codes import BAD_INPUT, INTERRUPTED


def run() -> None:
    """The entry point of `setmember` and of `python -m setmember`."""
    interrupted = False

    def interrupt(*_: object) -> None:
        nonlocal interrupted
        interrupted = True
        raise KeyboardInterrupt

    try:
        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, interrupt)
        for name in ("stdout", "stderr"):
            if getattr(sys, name) is None:
                setattr(sys, name, open(os.devnull, "w"))  # noqa: SIM115

        from setmember.cli import main

        main(prog_name="setmember")
    except BaseException as error:
        # A library that is interrupted while it loads may raise ImportError instead.
        if interrupted and not isinstance(error, SystemExit):
            print("\nInterrupted.", file=sys.stderr)
            sys.exit(INTERRUPTED)
        if isinstance(error, OSError):
            print(f"Error: {error.strerror or error}.", file=sys.stderr)
            sys.exit(BAD_INPUT)
        raise
    finally:
        _drop_unwritable_output()


def _drop_unwritable_output() -> None:
    """The failed write has been reported; Python would try it again at exit, and complain."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


if __name__ == "__main__":
    run()
