"""The `tokenizer-lab` command. Results go to stdout, progress and warnings to stderr."""

import io
import os
import sys
import tempfile
from contextlib import suppress

import typer

from tokenizer_lab.cli import (
    adapt_commands,
    corpus_commands,
    dashboard,
    decide_commands,
    tokenizer_commands,
)
from tokenizer_lab.cli.options import with_groups
from tokenizer_lab.cli.output import say, showing_progress
from tokenizer_lab.errors import LabError

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.callback(invoke_without_command=True)(dashboard.dashboard)
for command in (
    tokenizer_commands.train,
    tokenizer_commands.evaluate,
    tokenizer_commands.split,
    tokenizer_commands.audit,
    tokenizer_commands.compare,
    tokenizer_commands.retrain,
    adapt_commands.extend,
    adapt_commands.prune,
    adapt_commands.resize,
    decide_commands.sweep,
    decide_commands.optimize,
    decide_commands.size,
    decide_commands.pin,
    decide_commands.check,
    decide_commands.report,
    decide_commands.probe,
    corpus_commands.add,
    corpus_commands.fetch,
):
    app.command()(with_groups(command))
app.command("export")(tokenizer_commands.export_candidate)


def run(arguments: list[str]) -> int:
    """Runs a command and returns its exit code: 0, or 1 when a gate fails, or 2 for bad input."""
    try:
        with showing_progress():
            return int(app(arguments, prog_name="tokenizer-lab", standalone_mode=False) or 0)
    except typer.Abort:
        return 130
    except BrokenPipeError:
        with suppress(OSError):  # Python would complain again when it flushes at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except LabError as error:
        say(f"Error: {error}")
    except typer.TyperException as error:
        say(f"Error: {error.format_message()} See --help.")
    except OSError as error:
        path = error.filename or f"The output, or a file in {tempfile.gettempdir()},"
        say(f"Error: {path} can't be used ({error.strerror}). Check it and retry.")
    return 2


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace", newline="\n")
    sys.exit(run(sys.argv[1:]))
