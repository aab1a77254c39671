"""Users' files as text."""

import gzip
import os
import uuid
import zlib
from contextlib import suppress
from pathlib import Path

import charset_normalizer

from exactune._errors import InputError

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]
_GZIP_MARK = b"\x1f\x8b"


def read_text(path: Path) -> str:
    try:
        content = path.read_bytes()
        content = gzip.decompress(content) if content.startswith(_GZIP_MARK) else content
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot be read: {error}") from None
    decoded = charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS).best()
    if decoded is None:
        raise InputError("this is not text in a known encoding; save it as UTF-8")
    return str(decoded)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def write_bytes(path: Path, content: bytes) -> None:
    """All of it or nothing: an older file survives a failure, and another writer."""
    path = path.resolve()
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}") from None
    finally:
        with suppress(OSError):
            draft.unlink()
