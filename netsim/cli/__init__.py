"""The `netsim` command. Each module here is one subcommand, and imports what is heavy when it is called."""

import atexit
import gc
import sys

import typer

from ..errors import InputError
from . import check, explain, export, listing, new, report, run, train

app = typer.Typer(
    help="Simulate vehicular networks, compare protocols and analyse the traces.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.callback()(lambda: None)
app.command()(run.run)
app.command()(report.report)
app.command()(explain.explain)
app.command()(export.export)
app.command("list")(listing.show)
app.command("train")(train.train)
app.command()(new.new)
app.command()(check.check)


def main() -> None:
    """Runs the command line. Bad input and a missing extra give one line and exit status 2."""
    # Start-up makes a million lasting objects. Searching them for garbage, then and at exit, is wasted time.
    gc.set_threshold(300_000)
    atexit.register(gc.freeze)
    try:
        app(prog_name="netsim")
    except InputError as error:
        _fail(str(error), 2)
    except ModuleNotFoundError as error:
        from ..plugins import missing_module

        _fail(missing_module(error), 2)
    except OSError as error:
        _fail(str(error), 1)


def _fail(message: str, status: int) -> None:
    print(f"error: {message}", file=sys.stderr)
    sys.exit(status)
