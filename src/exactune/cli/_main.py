"""The entry point, which turns bad input into one line and exit status 2."""

import sys
import warnings
from importlib import import_module
from typing import NoReturn

import click

from exactune._errors import InputError

INTERRUPTED = 130
_BAD_INPUT = 2
_COMMANDS = {
    "alignment": "Tune gap costs on reference alignments.",
    "apply": "Use a saved result on new data.",
    "clustering": "Tune a mix of linkages on labelled points.",
    "demo": "Tune Ward + single linkage on handwritten digits.",
    "items": "Find the most profitable price for each item.",
    "tariff": "Find the most profitable fee and unit price, or menu of them.",
}


class _LazyGroup(click.Group):
    """A command's module loads only when it runs."""

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"exactune.cli._{cmd_name}"), cmd_name)
        return command

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(_COMMANDS.items()))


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


def _fail(message: str, status: int) -> NoReturn:
    click.echo(f"exactune: {' '.join(message.splitlines())}", err=True)
    sys.exit(status)
