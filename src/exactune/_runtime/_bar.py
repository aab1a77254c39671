"""The progress bar, drawn by tqdm on standard error. Each stage of a run has its own."""

import math
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tqdm import tqdm


class Bar:
    """A progress bar with a run's stage, its cells, its best score and bound, and the time left."""

    def __init__(self, is_wanted: bool | None, seconds_left: Callable[[], float]) -> None:
        # None means a bar on a terminal only.
        self._is_wanted = is_wanted
        self._seconds_left = seconds_left
        self._shown: tqdm | None = None
        self._cells: dict[object, int] = {}
        self._total_cells = 0
        self._standing = ""

    @property
    def is_visible(self) -> bool:
        return self._shown is not None

    @contextmanager
    def shown(self, label: str, examples: int | None = None) -> Iterator[None]:
        """Show the bar for one stage of a run. Given a number of examples, it counts up to that."""
        is_terminal = getattr(sys.stderr, "isatty", lambda: False)
        if not (is_terminal() if self._is_wanted is None else self._is_wanted):
            yield
            return
        from tqdm import tqdm

        # tqdm's own guess of the time left would stand still while a hard example is mapped.
        layout = "{desc}: " + "{n}/{total}, " * bool(examples) + "{elapsed}{postfix}"
        with tqdm(desc=label, total=examples, bar_format=layout, leave=False, miniters=0) as stage:
            self._shown, self._cells, self._total_cells = None if stage.disable else stage, {}, 0
            try:
                yield
            finally:
                self._shown = None

    def advance(self, collect: Callable[..., None], *finished: object) -> None:
        """Pass a finished item on to `collect`, and count it."""
        collect(*finished)
        if self._shown is not None:
            self._shown.update()

    def count_cells(self, example: object, cells: int) -> None:
        """Note how many cells one example has so far."""
        if self.is_visible:
            self._total_cells += cells - self._cells.get(example, 0)
            self._cells[example] = cells
            self._refresh()

    def show_standing(self, text: str) -> None:
        self._standing = text
        self._refresh()

    def _refresh(self) -> None:
        if (stage := self._shown) is None:
            return
        left = max(self._seconds_left(), 0)
        parts = [
            self._standing,
            f"{self._total_cells:,} cells" if self._cells else "",
            f"at most {left:.0f} s left" if left < math.inf else "",
        ]
        stage.set_postfix_str(", ".join(filter(None, parts)), refresh=False)
        stage.update(0)
