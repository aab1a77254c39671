"""The entry point of the `exactune` command.

It loads a subcommand's module only when that runs, so that --help is quick. Bad input ends as one
line on standard error and exit status 2, never as a traceback.
"""

import sys
import warnings
from importlib import import_module
from typing import NoReturn

import click

from exactune._errors import InputError
from exactune.cli._printing import INTERRUPTED, print_note

_BAD_INPUT = 2

# Each subcommand's module, which holds a click command of the same name, and its line of help.
COMMANDS = {
    "alignment": ("_alignment", "Tune gap costs on reference alignments."),
    "apply": ("_apply", "Use a saved result on new data."),
    "blend": ("_classifiers", "Tune a blend of classifiers, or one's class weights."),
    "clustering": ("_clustering", "Tune a mix of linkages on labelled points."),
    "cuts": ("_classifiers", "Find the best cut points for ordered classes."),
    "demo": ("_demo", "Tune a family on built-in data."),
    "items": ("_items", "Find the most profitable price for each item."),
    "ranking": ("_ranking", "Tune the weights that fuse search rankings."),
    "rescore": ("_rescore", "Tune the weights that choose among candidates."),
    "tariff": ("_tariff", "Find the most profitable fee and unit price, or menu of them."),
}


class _LazyGroup(click.Group):
    """Loads a command's module only when it runs, so that --help need not wait for NumPy."""

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = import_module(f"exactune.cli.{COMMANDS[cmd_name][0]}")
        command: click.Command = getattr(module, cmd_name)
        return command

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, purpose) for name, (_, purpose) in COMMANDS.items()])


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="exactune")
def exactune() -> None:
    """Find the provably best parameters of an algorithm on your examples."""


def main() -> NoReturn:
    warnings.formatwarning = lambda message, *_, **__: f"exactune: {message}\n"
    try:
        sys.exit(exactune.main(sys.argv[1:] or ["--help"], "exactune", standalone_mode=False))
    except click.Abort:
        _fail("interrupted", INTERRUPTED)
    except click.ClickException as error:
        _fail(error.format_message(), _BAD_INPUT)
    except InputError as error:
        _fail(str(error), _BAD_INPUT)
    except MemoryError:
        _fail("the memory ran out; try fewer or smaller examples", _BAD_INPUT)


def _fail(message: str, status: int) -> NoReturn:
    print_note(message)
    sys.exit(status)
