"""Decides which setting `params=` and --use mean, for everything that runs or exports a result.

By default that is the advice. The other names are those of `cross_validate`: the optimum, the
stable setting and the baselines.
"""

import warnings
from collections.abc import Mapping
from contextlib import suppress
from typing import TypeAlias

from exactune._errors import InputError, listing
from exactune._numbers import Number, Setting
from exactune._results._record import Record
from exactune._results._validation import OPTIMUM, STABLE, YOURS

Params: TypeAlias = Mapping[str, Number] | str | None

ADVISED = "advised"
# How the tables and the advice speak of the user's own baseline.
_WORDS_FOR_YOURS = ("present prices", "your present setting")


def named_setting(record: Record, params: Params) -> tuple[str, Setting]:
    """Return the setting that `params` gives or names, after its name. A mapping has none."""
    if params is None:
        return (OPTIMUM, record.answer.setting) if record.applies_optimum else _advised(record)
    if not isinstance(params, str):
        return "", record.definition.checked_setting(params, "params")
    if params == STABLE and record.resampler:
        return STABLE, record.stable_setting()
    # A baseline keeps its name, even if that is "advised".
    known = record.named_settings()
    for name in [params, YOURS] if params in _WORDS_FOR_YOURS else [params]:
        if name in known:
            return name, known[name]
    if params == ADVISED:
        return _advised(record)
    if params == STABLE:
        raise InputError("no stable setting was saved; tune again without --no-validate")
    names = listing([ADVISED, *(n for n in known if n not in (STABLE, OPTIMUM)), STABLE, OPTIMUM])
    raise InputError(f"{params!r} is no setting of this result; choose from {names}")


def _advised(record: Record) -> tuple[str, Setting]:
    # Advice that Ctrl-C has ended is begun again. Scores beyond the range of floats have none.
    with suppress(OverflowError):
        if record.resampler:
            record.advice()
    if 0 not in record.advised:
        warnings.warn("this used the optimum, since the result has no advice", stacklevel=5)
    return record.setting_to_use(advise=False)
