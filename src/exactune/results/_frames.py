"""Rows as a pandas frame. Nothing else needs pandas."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd


def data_frame(rows: Sequence[Mapping[str, Any]], index: str | None = None) -> pd.DataFrame:
    """Return the rows as a frame, in which None is a missing number."""
    try:
        import pandas as pd
    except ImportError:
        raise ImportError("to_frame needs pandas; pip install pandas") from None
    missing = float("nan")
    frame = pd.DataFrame([{k: missing if v is None else v for k, v in r.items()} for r in rows])
    return frame if index is None else frame.set_index(index)
