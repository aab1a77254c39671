"""Users' files as text."""

import gzip
import io
import os
import uuid
import zlib
from contextlib import suppress
from pathlib import Path

import chardet

from exactune._errors import InputError, LimitError

MAX_FILE_BYTES = 10**9

_PIECE_BYTES = 2**20
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
_GZIP_MARK = b"\x1f\x8b"


def read_text(path: Path) -> str:
    try:
        check_size(path.stat().st_size)
        with path.open("rb") as file:
            content = _read_within_limit(file)
        if content.startswith(_GZIP_MARK):
            content = _read_within_limit(gzip.GzipFile(fileobj=io.BytesIO(content)))
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot be read: {error}") from None
    found = chardet.detect(content, include_encodings=_ENCODINGS, max_bytes=len(content) + 1)
    try:
        return content.decode(found["encoding"] or "")
    except (LookupError, UnicodeError):
        raise InputError("this is not text in a known encoding; save it as UTF-8") from None


def check_size(size: int, limit: int = MAX_FILE_BYTES) -> None:
    """Refuse a file that holds more bytes than the limit, once it is unpacked."""
    if size > limit:
        raise LimitError(
            f"it holds more than {limit / 10**9:g} GB, which is the limit after unpacking; "
            "use a part of it"
        )


def _read_within_limit(stream: io.BufferedIOBase) -> bytes:
    """Read piece by piece, since neither a pipe nor gzip tells its size beforehand."""
    content = io.BytesIO()
    while piece := stream.read(_PIECE_BYTES):
        check_size(content.tell() + len(piece))
        content.write(piece)
    return content.getvalue()


def write_text(path: Path, text: str) -> None:
    # A file's name that is not UTF-8 can get into a page.
    write_bytes(path, text.encode(errors="backslashreplace"))


def write_bytes(path: Path, content: bytes) -> None:
    """All of it or nothing: an older file survives a failure, and another writer."""
    draft = path.resolve().with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        # A pipe or a device must not be replaced by a file.
        if path.exists() and not path.is_file():
            path.write_bytes(content)
            return
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path.resolve())
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}") from None
    finally:
        with suppress(OSError):
            draft.unlink()
