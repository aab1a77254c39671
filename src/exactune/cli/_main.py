"""The entry point, which turns bad input into one line and exit status 2."""

import sys
import warnings
from typing import NoReturn

import click

from exactune._errors import InputError
from exactune.cli._alignment import alignment
from exactune.cli._apply import apply
from exactune.cli._clustering import clustering
from exactune.cli._demo import demo
from exactune.cli._items import items
from exactune.cli._tariff import tariff
from exactune.cli._tuning import INTERRUPTED

_BAD_INPUT = 2


@click.group(
    commands=[alignment, apply, clustering, demo, items, tariff],
    context_settings={"help_option_names": ["-h", "--help"]},
)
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
