"""Getting a finished search to the user, whatever fails on the way."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from exactune._errors import InputError
from exactune._results import Result, as_json, record_of
from exactune._text import write_text
from exactune.cli._outputs import is_stream
from exactune.cli._printing import is_standard_output, print_note


class Delivery:
    """The steps that follow a search. One that fails or is interrupted does not stop the others."""

    def __init__(self) -> None:
        self.was_interrupted = False
        self._failures: list[str] = []
        self._saved_text = ""

    def save_early(self, result: Result, path: Path) -> None:
        """Save the result as the search left it. `save` must follow, and reports any failure."""
        # What has gone down a pipe cannot be replaced by the fuller result.
        if not is_stream(path) and not is_standard_output(path):
            with suppress(InputError):
                self.save(result, path)

    def save(self, result: Result, path: Path) -> None:
        """Save the result, unless the file holds all of it already."""
        if (text := as_json(record_of(result))) != self._saved_text:
            write_text(path, text)
            self._saved_text = text

    @contextmanager
    def extra(self, what: str) -> Iterator[None]:
        """Work that the user did not ask for. If it cannot be done, a note says so."""
        try:
            yield
        except (InputError, MemoryError) as error:
            print_note(f"left out {what}: {_reason(error)}")
        except KeyboardInterrupt:
            self.was_interrupted = True
            print_note(f"left out {what}: interrupted")

    @contextmanager
    def output(self, failure: str = "") -> Iterator[None]:
        """Writing one output. If that fails, `finish` raises, with `failure` before the reason."""
        try:
            yield
        except (InputError, MemoryError) as error:
            self._failures.append(": ".join(filter(None, [failure, _reason(error)])))
        except KeyboardInterrupt:
            self.was_interrupted = True
            print_note(": ".join(filter(None, [failure, "interrupted"])))

    def finish(self) -> None:
        if self._failures:
            raise InputError("; ".join(self._failures))


def _reason(error: InputError | MemoryError) -> str:
    return "the memory ran out" if isinstance(error, MemoryError) else str(error)
