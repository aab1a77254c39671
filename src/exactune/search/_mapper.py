"""Each example's map: from the cache, from a worker on another machine, or from a thread."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, TypeVar

from exactune import _native
from exactune.geometry._checks import Check
from exactune.geometry._frame import Frame
from exactune.geometry._space import Space
from exactune.search._instance import Instance, empty_map, fill_from_outline
from exactune.search._runner import Runner

if TYPE_CHECKING:
    from exactune.search._stepwise import StepwiseFamily

_Value = TypeVar("_Value")
_Outline: TypeAlias = list[int | list[int]]


class Subject(NamedTuple):
    position: int
    example: Any
    instance: Instance


class Mapper:
    def __init__(
        self, family: StepwiseFamily, runner: Runner, frame: Frame, collapse: bool
    ) -> None:
        self._family, self._runner, self._frame, self._collapse = family, runner, frame, collapse
        self._cache = None if family._charts_first else runner.cache

    def each(
        self,
        subjects: Sequence[Subject],
        use: Callable[[Instance, _native.CostMap, Check], _Value],
        collect: Callable[[int, _Value], None],
    ) -> None:
        """Pass each subject's index, and what `use` makes of its map, to `collect`."""
        runner = self._runner
        if self._family._charts_first or not runner.is_distributed:
            return runner.each(
                lambda each, check: use(each.instance, self._map_here(each, check), check),
                subjects,
                collect,
                label="Mapping",
            )

        def take(index: int, outline: _Outline) -> None:
            cost_map = self._restored(outline)
            runner.count_cells(index, cost_map.cells_found)
            collect(index, use(subjects[index].instance, cost_map, runner.check))

        def receive(place: int, outline: _Outline) -> None:
            if self._cache:
                self._cache.put(keys[missing[place]], outline)
            take(missing[place], outline)

        keys, missing = list(map(self._key, subjects)), []
        for index, key in enumerate(keys):
            if outline := self._cache and self._cache.get(key):
                take(index, outline)
            else:
                missing.append(index)
        work = partial(_outline, self._family, self._frame.space, self._collapse)
        items = [(subjects[index].position, subjects[index].example) for index in missing]
        return runner.each_in_a_process(work, items, receive, label="Mapping")

    def _map_here(self, subject: Subject, check: Check) -> _native.CostMap:
        key = self._key(subject)
        if outline := self._cache and self._cache.get(key):
            return self._restored(outline)
        cost_map = empty_map(self._frame, self._collapse)

        def check_and_count() -> None:
            self._runner.count_cells(subject.position, cost_map.cells_found)
            check()

        subject.instance.fill_map(self._frame, cost_map, check_and_count)
        self._runner.count_cells(subject.position, cost_map.cells_found)
        if self._cache:
            self._cache.put(key, cost_map.outline())
        return cost_map

    def _key(self, subject: Subject) -> str | None:
        if self._cache is None:
            return None
        own = self._family._cache_content(subject.example)
        return self._cache.key(own and [own, self._frame.space._as_plain(), self._collapse])

    def _restored(self, outline: _Outline) -> _native.CostMap:
        fill_from_outline(cost_map := empty_map(self._frame, self._collapse), outline)
        return cost_map


def _outline(
    family: StepwiseFamily, space: Space, collapse: bool, item: tuple[int, Any], check: Check
) -> _Outline:
    position, example = item
    return family._prepare(example, position).map(Frame(space), check, collapse=collapse).outline()
