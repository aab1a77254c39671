"""Each example's map: from the cache, from a worker on another machine, or from a thread."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from exactune import _native
from exactune.geometry._checks import Check
from exactune.geometry._frame import Frame
from exactune.geometry._space import Space
from exactune.search._instance import Instance, empty_map
from exactune.search._outline import Outline, fill_from_outline, is_outline
from exactune.search._runner import Runner

if TYPE_CHECKING:
    from exactune.search._stepwise import StepwiseFamily

_Item = TypeVar("_Item")
_Value = TypeVar("_Value")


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
        self._is_outline = partial(is_outline, dimension=len(frame.free))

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

        def take(index: int, outline: Outline) -> None:
            cost_map = self._restored(outline)
            runner.count_cells(index, cost_map.cells_found)
            collect(index, use(subjects[index].instance, cost_map, runner.check))

        return each_cached_or_sent(
            runner,
            partial(_outline, self._family, self._frame.space, self._collapse),
            [(each.position, each.example) for each in subjects],
            take,
            content=lambda item: self._content(item[1]),
            is_well_formed=self._is_outline,
        )

    def _map_here(self, subject: Subject, check: Check) -> _native.CostMap:
        key = self._cache.key(self._content(subject.example)) if self._cache else None
        if self._cache and (outline := self._cache.get(key, self._is_outline)):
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

    def _content(self, example: Any) -> object:
        own = self._family._cache_content(example)
        return own and [own, self._frame.space._as_plain(), self._collapse]

    def _restored(self, outline: Outline) -> _native.CostMap:
        fill_from_outline(cost_map := empty_map(self._frame, self._collapse), outline)
        return cost_map


def each_cached_or_sent(
    runner: Runner,
    work: Callable[[_Item, Check], _Value],
    items: Sequence[_Item],
    collect: Callable[[int, _Value], None],
    *,
    content: Callable[[_Item], object],
    is_well_formed: Callable[[Any], bool],
) -> None:
    """As `Runner.each_in_a_process`, through the cache. `content` is what an item's key holds."""
    cache = runner.cache
    missing: list[tuple[int, str | None]] = []
    for index, item in enumerate(items):
        runner.check()
        key = cache.key(content(item)) if cache else None
        if cache and (value := cache.get(key, is_well_formed)):
            collect(index, value)
        else:
            missing.append((index, key))

    def receive(place: int, value: _Value) -> None:
        index, key = missing[place]
        if cache:
            cache.put(key, value)
        collect(index, value)

    runner.each_in_a_process(work, [items[index] for index, _ in missing], receive, "Mapping")


def _outline(
    family: StepwiseFamily, space: Space, collapse: bool, item: tuple[int, Any], check: Check
) -> Outline:
    position, example = item
    return family._prepare(example, position).map(Frame(space), check, collapse=collapse).outline()
