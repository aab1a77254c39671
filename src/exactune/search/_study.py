"""A tuned family on its examples, ready to be resampled and drawn."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from exactune._numbers import Floats, Setting
from exactune.search._family import Family, Request

Mask: TypeAlias = NDArray[np.bool_]
# The optimum and the baselines.
Fit: TypeAlias = tuple[Setting, dict[str, Setting]]


class Study(ABC):
    """`weights` are whole, and `groups` are numbers. A mask chooses some of the examples."""

    # Whether it can do without searching again what a stopped search left unfinished.
    is_complete = True
    # Whether resampling takes no further searches of the size of the first.
    is_quick = False
    # What `surface` has had to leave out.
    caveat = ""

    def __init__(
        self, family: Family, request: Request, weights: NDArray[Any], groups: NDArray[np.intp]
    ) -> None:
        self.family, self.request, self.weights, self.groups = family, request, weights, groups

    @abstractmethod
    def fit(self, chosen: Mask) -> Fit: ...

    @abstractmethod
    def stable(self, chosen: Mask, seed: int) -> Setting: ...

    @abstractmethod
    def scores(self, setting: Setting) -> Floats:
        """Each example's, in a plain run. Those of weight 0 may be anything finite."""

    @abstractmethod
    def surface(self, settings: Floats) -> Floats:
        """The mean score at each row, in floats."""

    def steps(self) -> Floats | None:
        """With one free parameter and a stepwise score, the settings at which it may change."""
        return None

    @abstractmethod
    def name(self, index: int) -> str: ...

    def shared_parts(self) -> Sequence[Sequence[Hashable]]:
        return []

    def shares(self, chosen: Mask) -> Floats:
        """The weights of the chosen, adding up to 1, and 0 for the others."""
        weights = self.weights * chosen
        return np.asarray(weights / weights.sum(), dtype=np.float64)

    def reweightings(self, chosen: Mask, count: int, seed: int) -> Floats:
        """Rows of shares, from flat Dirichlet weights by group, or by example within one group."""
        shares = self.shares(chosen)
        units = self.groups if len(set(self.groups[shares > 0])) > 1 else np.arange(len(shares))
        draws = np.random.default_rng(seed).exponential(size=(count, units.max() + 1))
        weights: Floats = draws[:, units] * shares
        weights /= weights.sum(axis=1, keepdims=True)
        return weights
