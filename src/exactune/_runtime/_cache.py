"""The cache: a folder of finished maps, from which a later run resumes.

A map's *key* is a digest of all that it depends on, so a changed example simply misses the cache.
"""

import gzip
import hashlib
import json
import os
import warnings
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from exactune._errors import InputError
from exactune._runtime._fingerprint import plain_fingerprint
from exactune._text import write_bytes

# Part of every key, so that raising it makes all older entries miss.
_VERSION = 1


@dataclass(frozen=True)
class Uncacheable:
    """The reason why an example has no cache key. It is given in place of the key's content."""

    reason: str

    def __bool__(self) -> bool:
        return False


class Cache:
    """A folder with a file per finished map, each a checksum and JSON, gzipped.

    A failure to read or write one never ends a run.
    """

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        if not isinstance(folder, str | os.PathLike):
            raise InputError(f"cache must be the path of a folder, not {folder!r}")
        self._folder = Path(folder)
        # The latest reason why a map was not cached, until `report` has told it.
        self._trouble = ""

    def key(self, content: object) -> str | None:
        """Return the name of the entry for this content, or None if it cannot be cached."""
        if content is None:
            self._trouble = "a function of yours is involved, and no version was given for it"
            return None
        if isinstance(content, Uncacheable):
            self._trouble = content.reason
            return None
        return plain_fingerprint([_VERSION, content])

    def get(self, key: str | None, is_well_formed: Callable[[Any], bool]) -> Any:
        """Return an entry's value, or None if it is missing or damaged.

        `is_well_formed` checks its shape, since anyone can forge a checksum and native code trusts
        what it is given.
        """
        if key is None:
            return None
        try:
            checksum, _, body = gzip.decompress(self._path(key).read_bytes()).partition(b"\n")
            value = json.loads(body) if checksum == _checksum(key, body) else None
        except (OSError, EOFError, zlib.error, ValueError, RecursionError):
            return None
        return value if is_well_formed(value) else None

    def put(self, key: str | None, value: object) -> None:
        if key is None:
            return
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            body = json.dumps(value).encode()
            write_bytes(self._path(key), gzip.compress(_checksum(key, body) + b"\n" + body, 1))
        except (OSError, ValueError) as error:
            self._trouble = str(error)

    def report(self) -> None:
        """Warn if some maps were not cached.

        Call this from the user's thread, where a warning can be caught.
        """
        if trouble := self._trouble:
            self._trouble = ""
            warnings.warn(f"some maps were not cached: {trouble}", stacklevel=2)

    def _path(self, key: str) -> Path:
        return self._folder / f"{key}.gz"


def _checksum(key: str, body: bytes) -> bytes:
    return hashlib.sha256(key.encode() + body).hexdigest().encode()
