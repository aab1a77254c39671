"""The list of commands. A new family adds its line here."""

from importlib import import_module
from types import ModuleType
from typing import NamedTuple

# The exit status after Ctrl-C.
INTERRUPTED = 130


class Entry(NamedTuple):
    """A command, whose module is `cli/_NAME.py` and holds a click command of that name."""

    purpose: str
    # The families that it tunes. For them, `exactune apply` calls the module's `applier()`.
    families: tuple[str, ...] = ()


COMMANDS = {
    "alignment": Entry("Tune gap costs on reference alignments."),
    "apply": Entry("Use a saved result on new data."),
    "blend": Entry("Tune a blend of classifiers, or one's class weights."),
    "clustering": Entry("Tune a mix of linkages on labelled points."),
    "cuts": Entry("Find the best cut points for ordered classes."),
    "demo": Entry("Tune Ward + single linkage on handwritten digits."),
    "items": Entry("Find the most profitable price for each item."),
    "ranking": Entry("Tune the weights that fuse search rankings."),
    "tariff": Entry("Find the most profitable fee and unit price, or menu of them."),
}


def module_of(command: str) -> ModuleType:
    return import_module(
        f"exactune.cli._{'classifiers' if command in ('blend', 'cuts') else command}"
    )
