"""The entry point, which turns bad input into one line and exit status 2."""

import copy
import sys
import warnings
from typing import Any, NoReturn

import click

from exactune._errors import InputError
from exactune.cli._commands import COMMANDS, INTERRUPTED, module_of
from exactune.cli._printing import print_note

_BAD_INPUT = 2


class _LazyGroup(click.Group):
    """A command's module loads only when it runs."""

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(module_of(cmd_name), cmd_name)
        return _with_checked_outputs(command)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, each.purpose) for name, each in COMMANDS.items()])


def _with_checked_outputs(command: click.Command) -> click.Command:
    def check_and_run(**options: Any) -> Any:
        from exactune.cli._outputs import check_outputs

        context = click.get_current_context()
        check_outputs(context)
        assert command.callback
        return command.callback(**options)

    checked = copy.copy(command)
    checked.callback = check_and_run
    return checked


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
