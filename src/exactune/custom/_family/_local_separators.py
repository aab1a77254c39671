"""`LocalSeparators`, the family around a function that names the boundaries near a setting."""

from collections.abc import Iterable
from typing import Any

from exactune._checks import Check
from exactune._errors import InputError
from exactune._numbers import Setting
from exactune._solve import fill_by_separators, walk_by_separators
from exactune.custom._family._base import CustomDefinition, CustomFamily
from exactune.custom._maps import MapJob, ScoreTable
from exactune.custom._user_code import Run, as_form, run_at
from exactune.geometry.internal import Cells, Form, centre_of, empty_list, negated, value_at

# The estimated seconds that each returned separator adds to a run.
_WORK_PER_SEPARATOR = 2e-5


class LocalSeparatorsDefinition(CustomDefinition):
    methods = ("walk",)

    def run(self, example: Any, setting: Setting) -> Run:
        return run_at(self.function, example, setting, "separators")[0]

    def find_cells(self, example: Any, job: MapJob, scores: ScoreTable, check: Check) -> Cells:
        reduced = job.reduced

        def run(setting: Setting) -> tuple[list[Form], int]:
            """Return the separators at a setting, and the number of its score in `scores`."""
            (score, _), returned = run_at(self.function, example, setting, "separators")
            separators = self._oriented(returned, setting)
            return separators, scores.number(score, _WORK_PER_SEPARATOR * len(separators))

        if job.method == "auto":
            fill_by_separators(reduced, run, cost_map := job.empty_map(), check)
            return cost_map
        walked = walk_by_separators(reduced, lambda setting: run(setting)[0], check)
        cells, polytopes = empty_list(reduced), list(map(walked.cell, walked.leaves()))
        # Cells that tile the space have shares of its volume that add up to exactly 1.
        if sum(map(reduced.share, polytopes)) != 1:
            raise InputError(
                "the separators' cells overlap; the walk needs the same separators throughout a "
                "cell, which method='auto' does not"
            )
        for polytope in polytopes:
            cells.add_region(polytope.facets(), run(reduced.setting(centre_of(polytope)))[1])
        return cells

    def _oriented(self, separators: object, setting: Setting) -> list[Form]:
        """Return the separators as forms, each signed so that it is not negative at the setting."""
        if not isinstance(separators, Iterable):
            raise InputError(f"the separators must be a list of dictionaries, not {separators!r}")
        point = [setting[name] for name in self.space.names]
        forms = (as_form(each, self.space, "a separator") for each in separators)
        return [negated(form) if value_at(form, point) < 0 else form for form in forms]


class LocalSeparators(CustomFamily, definition=LocalSeparatorsDefinition):
    """Tunes any code of yours that can name the boundaries near the setting that it is given.

    A separator is an affine function of the parameters, written as a dictionary with a factor for
    any of them and for "constant". The score must be the same wherever each separator has the sign
    that it has at `params`. This is taken on trust. Floats mean their binary values, so compute a
    separator in Fractions if rounding would move it.

    Args:
        function: `function(example, params)` returns (score, separators) or
            (score, separators, outcome). `params` maps names to Fractions.
        space: The parameters and their ranges.
        direction: "minimize" or "maximize", for the score.
        version: A name that you change whenever the function changes. `cache` needs it.

    Raises:
        InputError: If an argument is not of this kind. `tune` raises it if the function returns
            something else.

    Example:
        Count the readings on which an alarm is wrong. That changes only at a reading.

        >>> import exactune as et
        >>> from exactune.custom import LocalSeparators
        >>> def mistakes(readings, params):
        ...     wrong = sum((value > params["alarm"]) != is_fault for value, is_fault in readings)
        ...     return wrong, [{"alarm": 1, "constant": -value} for value, _ in readings]
        >>> family = LocalSeparators(mistakes, et.Space.box(alarm=(0, 10)), direction="minimize")
        >>> result = et.tune(family, [[(2, False), (5, False), (7, True)]])
        >>> result.params, result.score
        ({'alarm': 6.0}, Fraction(0, 1))
    """
