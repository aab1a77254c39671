"""`Definition`: all that a family, such as `Linkage`, must supply to exactune.

`Algorithm`, in `_solve`, is what the search needs. A definition adds what saved results, pickles,
the advice and the report need. Most members have a default, so a family overrides only what is
special about it. A *reading* is the options with which the examples were read from their files.
"""

import math
from abc import abstractmethod
from collections.abc import Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple, Self

from exactune._numbers import Setting, as_floats, setting_in_brief
from exactune._report import ScoreStyle, Section
from exactune._results._resampler import Resampler
from exactune._results._stable import usual_stable_setting
from exactune._runtime import plain_fingerprint
from exactune._solve import Algorithm, Goal, MapObjective, Problem, Request, StepwiseAlgorithm


class PageSettings(NamedTuple):
    """The settings that a page shows, from which a family makes its own tables."""

    # The best baseline, if there is one, and last the setting to use, each under its title.
    compared: Mapping[str, Setting]
    # All named settings, each under its title.
    named: Mapping[str, Setting]
    # The examples' weights are scaled to whole numbers. This factor gives back the user's own.
    weight_unit: Fraction


class Definition(Algorithm):
    """All that exactune knows of one family. Users hold it in a `Family`."""

    # Saved results and pickles.

    @abstractmethod
    def settings(self) -> dict[str, Any]:
        """Return the family's arguments as plain JSON values."""

    @classmethod
    @abstractmethod
    def from_settings(cls, settings: dict[str, Any]) -> Self:
        """Build the family from what `settings` returned, in this release or an earlier one."""

    @classmethod
    def current_settings(cls, saved: dict[str, Any]) -> dict[str, Any]:
        """Return settings that any release saved, spelled as `settings` spells them today."""
        return saved

    def decided(self) -> dict[str, Any]:
        """Return what the family has taken from the examples, such as the names of their columns.

        Unlike `settings`, these values are no part of the cache's keys.
        """
        return {}

    def restore_decided(self, decided: dict[str, Any]) -> None:
        """Restore the state that `decided` returned, after loading a saved result."""

    def restore_reading(self, reading: Mapping[str, Any]) -> None:
        """Take over any of the family's arguments that an older result kept in its `reading`."""

    def as_tuned(self, data: Any, reading: Mapping[str, Any]) -> Any:
        """Convert new data with the options, in `reading`, that the examples were read with."""
        return data

    def to_pickle(self) -> dict[str, Any]:
        """Return all but the user's functions as plain data."""
        return {"settings": self.settings(), "decided": self.decided()}

    @classmethod
    def from_pickle(cls, plain: dict[str, Any]) -> Self:
        restored = cls.from_settings(plain["settings"])
        restored.restore_decided(plain["decided"])
        return restored

    def functions(self) -> dict[str, Any]:
        """Return the user's functions, which a pickle can hold and a saved result cannot."""
        return {}

    def take_functions(self, functions: dict[str, Any]) -> None:
        """Put back what `functions` returned."""

    def content(self, examples: Iterable[Any]) -> object:
        """Return what defines the examples, as numbers, text and arrays in containers."""
        return list(examples)

    def fingerprint(self, examples: Iterable[Any]) -> str:
        """Return the digest by which a saved result knows its examples."""
        return plain_fingerprint(self.content(examples))

    # The advice, the report and the wording.

    # The public class's name, such as "Linkage".
    name = ""
    score_style: ScoreStyle
    # Whether the page of a single example shows `describe` for each cell.
    describes_outcomes = False
    # Whether the parameters' ranges are somebody's choice, so that they could be wider.
    has_chosen_ranges = False
    # The first of these baselines that a result has is the one that people use by default.
    usual_baselines: Sequence[str] = ()
    # Whether experts chose the baselines, like a tool's presets. Only a clear gain unseats those.
    has_expert_baselines = False
    # A baseline that is a method in its own right, such as plain reciprocal rank fusion. `compare`
    # chooses no family whose advice does worse.
    standard_baseline = ""
    # Whether a page may single out examples, which it must not where they are people.
    names_examples = True

    @property
    def score_kind(self) -> str:
        """The kind of score, which families must share to be compared."""
        return self.score_style.name

    def stable_setting(self, resampler: Resampler, seed: int) -> Setting | None:
        """Return a setting for new data from the chosen examples, or None for their best one."""
        return usual_stable_setting(resampler, seed)

    def off_ties(self, problem: Problem, setting: Setting) -> Setting | None:
        """Return a baseline as it can be advised, or None if it cannot do without its ties."""
        return setting

    def sections(self, resampler: Resampler, settings: PageSettings) -> list[Section]:
        """Return the family's own tables for the page."""
        return []

    def setting_in_words(self, setting: Setting) -> str:
        """Write a setting for people, which by default cuts a long list to its largest values."""
        return setting_in_brief(setting)

    def as_params(self, setting: Setting) -> dict[str, float]:
        """Return a setting in the floats that users hand on."""
        return as_floats(setting)

    def example_name(self, examples: Any, index: int) -> str:
        """Return what a page calls an example for which the user gave no id."""
        return f"example {index}"

    def example_ids(self, given: Any) -> Sequence[object] | None:
        """Return the user's own ids, if the examples as they were passed to `tune` have any."""
        return None

    def tool_for(self, examples: Any) -> str:
        """Name the tool that users would run these examples in, if it may score them otherwise."""
        return ""

    def scores_in_tool(self, examples: Sequence[Any], setting: Setting) -> Sequence[float]:
        """Return each example's score in the tool that `tool_for` names."""
        raise NotImplementedError

    def example_outcome(self, examples: Any, index: int, setting: Setting) -> str:
        """Return a few lines on what a setting does to an example, for a page to compare."""
        return ""

    def shared_parts(self, examples: Any) -> Sequence[Sequence[Hashable]]:
        """Return keys for the parts of each example, such as its two sequences, if it has any.

        Examples that share a key stay in one fold.
        """
        return []

    def independent_examples(self, examples: Any) -> float:
        """Return how many examples these amount to if they reuse data, and otherwise infinity."""
        return math.inf

    def describe(self, outcome: Any) -> str:
        """Put into words what the algorithm produces on one cell, such as an alignment."""
        return str(outcome)


class StepwiseDefinition(Definition, StepwiseAlgorithm):
    """A family whose score is constant on each cell of each example, so that it can be mapped."""

    def prepare(self, request: Request, goal: Goal) -> Problem:
        return MapObjective.problem(self, request, goal)

    def cache_content(self, example: Any) -> object:
        return [self.name, self.settings(), self.content([example])]
