"""What the four families around a user's function share: their checks, saving and caching."""

from collections.abc import Callable, Iterable
from typing import Any, Self

from exactune._errors import InputError, missing_function, require_choice
from exactune._numbers import Setting
from exactune._report import ScoreStyle
from exactune._results import Family, StepwiseDefinition
from exactune._runtime import UNREADABLE, Uncacheable, object_fingerprint
from exactune._solve import Goal, Instance, Problem, Request
from exactune.custom._objective import CellFinder, CustomInstance, CustomObjective
from exactune.custom._user_code import NOT_REPEATABLE
from exactune.geometry.internal import Space, require_space, space_as_plain, space_from_plain


class CustomDefinition(StepwiseDefinition, CellFinder):
    """The workings that all families of a user's function share."""

    score_style = ScoreStyle("score")
    has_chosen_ranges = True
    # Weights must add up to 1 as given, since a function may compare their sum with a constant.
    takes_ratios = False
    objective = CustomObjective

    def __init__(
        self, function: Callable[..., Any], space: Space, *, direction: str, version: str | None
    ) -> None:
        if not callable(function):
            raise InputError(f"the first argument must be a function, not {function!r}")
        require_space(space)
        require_choice("direction", direction, ["minimize", "maximize"])
        self.function, self.space, self._direction = function, space, direction
        self._version = version
        self.is_maximised = direction == "maximize"

    def __repr__(self) -> str:
        name = getattr(self.function, "__name__", "function")
        return f"{self.name}({name}, {self.space!r}, direction={self._direction!r})"

    def prepare(self, request: Request, goal: Goal) -> Problem:
        return self.objective.problem(self, request, goal)

    def instance(self, example: Any, index: int, method: str = "auto") -> Instance:
        return CustomInstance(self, example, index)

    def apply(self, data: Any, setting: Setting, **options: Any) -> object:
        if options:
            raise InputError(f"apply takes one example, and no {next(iter(options))}")
        return self.run(data, setting).outcome

    def mismatch(self, what: str) -> Exception:
        """Return the error for a run that contradicts the cells, which is the function's fault."""
        return InputError(f"{what}; {NOT_REPEATABLE}")

    def cache_content(self, example: Any) -> object:
        """Return what identifies an example's map in the cache, or None without a `version`.

        exactune cannot tell whether a function has changed, so the user must name its version.
        """
        if self._version is None:
            return None
        digest = object_fingerprint([self._version, example], incidental=True)
        if digest.startswith(UNREADABLE):
            obstacle = digest.removeprefix(UNREADABLE)
            return Uncacheable(f"an example holds {obstacle}, whose state cannot be read")
        return [self.name, self.settings(), digest]

    def fingerprint(self, examples: Iterable[Any]) -> str:
        return object_fingerprint(list(examples))

    def settings(self) -> dict[str, Any]:
        return {"space": space_as_plain(self.space), "direction": self._direction}

    @classmethod
    def from_settings(cls, settings: dict[str, Any]) -> Self:
        space = space_from_plain(settings["space"])
        return cls(missing_function, space, direction=settings["direction"], version=None)

    def to_pickle(self) -> dict[str, Any]:
        return super().to_pickle() | {"version": self._version}

    @classmethod
    def from_pickle(cls, plain: dict[str, Any]) -> Self:
        restored = super().from_pickle(plain)
        restored._version = plain["version"]
        return restored

    def functions(self) -> dict[str, Any]:
        return {} if self.function is missing_function else {"function": self.function}

    def take_functions(self, functions: dict[str, Any]) -> None:
        self.function = functions.get("function", missing_function)


class CustomFamily(Family):
    """A family that is made of a user's function, a space and a direction."""

    def __init__(
        self,
        function: Callable[..., Any],
        space: Space,
        *,
        direction: str,
        version: str | None = None,
    ) -> None:
        super().__init__(function, space, direction=direction, version=version)
