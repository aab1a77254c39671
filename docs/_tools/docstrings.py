"""A Griffe extension that prepares the docstrings for the reference."""

from typing import Any

import griffe


class Examples(griffe.Extension):
    """Shows an "Example:" section as code, which Griffe does only under the title "Examples:"."""

    def on_instance(self, *, obj: griffe.Object, **_: Any) -> None:
        if obj.docstring:
            obj.docstring.value = obj.docstring.value.replace("\nExample:\n", "\nExamples:\n")
