"""The `setmember` command: its subcommands, and the exit code of each kind of error."""

import atexit
import errno
import gc
import importlib
import io
import sys
from typing import Any

import click

from setmember.exit_codes import BACKEND_FAILED, BAD_INPUT, INCONSISTENT, INTERRUPTED
from setmember.model.errors import BackendError, InconsistentData, SetMemberError
from setmember.model.text import printable

# A command's module is imported only to run it, which keeps `setmember --help` quick.
_COMMANDS = {
    "identify": ("identify", "Choose a model for recorded data, and test its forecasts."),
    "fit": ("fit", "Estimate a model from recorded data."),
    "simulate": ("simulate", "Write a simulated trajectory to a CSV file."),
    "backends": ("backends", "List the installed backends."),
    "bench": ("bench", "Compare backends on a suite of problems."),
    "report": ("bench", "Write the report of a benchmark run again."),
    "compare": ("bench", "Tell whether a benchmark run is worse than another."),
    "export": ("bench", "Write the programs of a suite to files."),
    "paper": ("paper", "Reproduce the experiments of the paper."),
}


class Failure(click.ClickException):
    """Ends the command with one sentence on stderr."""

    def __init__(self, message: str, exit_code: int) -> None:
        super().__init__("\n".join(map(printable, message.split("\n"))))
        self.exit_code = exit_code  # type: ignore[misc]


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module = importlib.import_module(f"{__name__}.{_COMMANDS[cmd_name][0]}")
        command: click.Command = getattr(module, cmd_name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in _COMMANDS.items()])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InconsistentData as error:
            raise Failure(str(error), INCONSISTENT) from None
        except BackendError as error:
            raise Failure(str(error), BACKEND_FAILED) from None
        except SetMemberError as error:
            raise Failure(str(error), BAD_INPUT) from None
        except OSError as error:
            if error.errno == errno.EPIPE:
                raise
            where = f"{error.filename}: " if error.filename else ""
            raise Failure(f"{where}{error.strerror or error}.", BAD_INPUT) from None
        except MemoryError:
            raise Failure(
                "There is not enough memory for a problem this large.", BAD_INPUT
            ) from None
        except KeyboardInterrupt:
            click.echo("\nInterrupted.", err=True)
            ctx.exit(INTERRUPTED)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="setmember", prog_name="setmember")
def main() -> None:
    """Set-membership estimation: models with guaranteed error bars from bounded noise."""
    # Collecting the libraries' objects on the way out would only delay the exit.
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A console without Θ, or without a letter of a column's name, must not lose the result.
        sys.stdout.reconfigure(errors="backslashreplace")
