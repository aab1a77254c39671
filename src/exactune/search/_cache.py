"""A folder of finished maps."""

import gzip
import json
import os
import warnings
import zlib
from pathlib import Path
from typing import Any

from exactune._errors import InputError
from exactune._text import write_bytes
from exactune.search._fingerprint import fingerprint

_VERSION = 1


class Cache:
    """Nothing that goes wrong here ends a run. An entry is gzipped JSON, with gzip's checksum."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        if not isinstance(folder, str | os.PathLike):
            raise InputError(f"cache must be the path of a folder, not {folder!r}")
        self._folder = Path(folder)
        self._trouble = ""

    def key(self, content: object) -> str | None:
        """None stands for an example that cannot be cached."""
        if content is None:
            self._trouble = "a function of yours is involved, and no version was given for it"
            return None
        return fingerprint([_VERSION, content])

    def get(self, key: str | None) -> Any:
        """None if the entry is missing or damaged."""
        try:
            stored_key, value = json.loads(gzip.decompress(self._path(key).read_bytes()))
        except (OSError, EOFError, zlib.error, ValueError, TypeError, RecursionError):
            return None
        return value if stored_key == key else None

    def put(self, key: str | None, value: object) -> None:
        if key is None:
            return
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            write_bytes(self._path(key), gzip.compress(json.dumps([key, value]).encode(), 1))
        except (OSError, ValueError) as error:
            self._trouble = str(error)

    def report(self) -> None:
        """From the caller's thread, where a warning can be caught."""
        if trouble := self._trouble:
            self._trouble = ""
            warnings.warn(f"some maps were not cached: {trouble}", stacklevel=2)

    def _path(self, key: str | None) -> Path:
        return self._folder / f"{key}.json.gz"
