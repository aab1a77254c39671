"""The best cell of a loss that follows from counts of errors."""

from collections.abc import Sequence
from fractions import Fraction
from typing import cast

from exactune import _native
from exactune._numbers import as_float
from exactune._solve import Claim, ExampleMap, Examples, Outlook, Proof, claim_inside
from exactune.clustering._instance import LinkageInstance
from exactune.clustering._model import Model
from exactune.clustering._scaling import Scaling
from exactune.geometry.internal import Frame

_MAX_QUEUED_BYTES = 2**28


def instances_of(examples: Examples) -> list[LinkageInstance]:
    return cast(list[LinkageInstance], examples.instances)


class PartProof(Proof):
    """The native search over the examples' maps or, without any, over their pairs of points.

    Without maps it needs a threshold and a reducible mix. It then rules out most of the space from
    the pairs' distances alone, and maps only small parts of the examples on what is left.
    """

    def __init__(
        self,
        examples: Examples,
        model: Model,
        frame: Frame,
        gap: Fraction,
        maps: Sequence[ExampleMap] | None = None,
    ) -> None:
        self._examples, self._model, self._frame = examples, model, frame
        self._gap, self._maps = gap, maps
        self._search: _native.PartSearch | None = None

    def run(self) -> None:
        with self._examples.request.runner.bar.shown("Searching"):
            runner = self._examples.request.runner
            self._new_search().run(runner.threads, runner.check)

    def ends_within(self, work: int) -> bool:
        """Search for about so much work, and say whether that was enough."""
        runner = self._examples.request.runner
        return not self._new_search().run(runner.threads, runner.check, work)

    def best_cell(self) -> tuple[_native.Polytope, Fraction]:
        """Search until the end, and return the best cell with its loss."""
        runner = self._examples.request.runner
        (search := self._new_search()).run(runner.threads, runner.check)
        assert search.best is not None, "a finished search with no rival has an answer"
        return search.best

    def _new_search(self) -> _native.PartSearch:
        self._examples.request.runner.check()
        pools, places = self._pools()
        graph = self._graph(places) if self._maps is None else None
        trees = [(each.tree, place) for each, place in zip(self._maps or [], places, strict=False)]
        self._search = _native.PartSearch(
            self._frame.polytope, pools, graph, trees, float(self._gap), _MAX_QUEUED_BYTES
        )
        if self.rival is not None:
            self._search.set_rival(-as_float(self.rival))
        return self._search

    def outlook(self) -> Outlook:
        if self._search is None:
            return Outlook(0)
        best, bound = self._search.in_floats
        return Outlook(bound, best if best < float("inf") else None)

    def conclude(self) -> Claim:
        if self._search is None:
            return Claim(Fraction(0))
        best, waiting = self._search.best, self._search.bound
        if best is None:
            return Claim(waiting or Fraction(0))
        cell, loss = best
        return claim_inside(
            self._frame, cell, loss, loss if waiting is None else min(loss, waiting)
        )

    def _pools(self) -> tuple[_native.Pools, list[int]]:
        """Return the sets of examples whose errors are added up, and each example's set."""
        examples, places = self._examples, []
        numbers: dict[object, int] = {}
        # Each has a weight, and its counts of labelled points, true pairs, and those across blocks.
        pools: list[tuple[int, int, int, int]] = []
        for position, each in zip(examples.positions, instances_of(examples), strict=True):
            share = examples.shares[position]
            # In a mean, the examples that cannot have an error need only one term among them.
            key = share if self._model.is_pooled else position if each.labelled > 1 else None
            places.append(place := numbers.setdefault(key, len(pools)))
            if place == len(pools):
                pools.append((share, each.labelled, each.true_pairs, each.pairs_across))
            elif self._model.is_pooled:
                _, points, pairs, across = pools[place]
                counts = points + each.labelled, pairs + each.true_pairs, across + each.pairs_across
                pools[place] = share, *counts
            else:
                pools[place] = pools[place][0] + share, 1, 0, 0
        return _native.Pools(self._model.loss, pools), places

    def _graph(self, places: list[int]) -> _native.PairGraph:
        frame, blocks = self._frame, []
        unscaled = Scaling({component.name: Fraction(1) for component in self._model.components})
        used = unscaled.used_on(frame)
        for each, place in zip(instances_of(self._examples), places, strict=True):
            if each.labelled > 1:
                units = [as_float(each.scaling.factors[name]) for name in used]
                blocks.append(
                    (each.input(used), each.scaling.mix(frame), each.labels, units, place)
                )
        return _native.PairGraph(blocks, unscaled.mix(frame))
