"""Answer a family's `_presentation.py` and `_exports.py`.

Both modules build on the family and on `Result`, so neither of those can import them.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

from exactune._results._family import Family


def role_of(family: Family, module: str, name: str) -> Any:
    """Return a name from that module of the family's package, or None if it has no such name."""
    # A user's subclass lies in another package than the public class.
    homes = (kind.__module__.split(".") for kind in type(family).__mro__)
    path = next(f"exactune.{parts[1]}.{module}" for parts in homes if parts[0] == "exactune")
    return getattr(import_module(path), name, None) if find_spec(path) else None
