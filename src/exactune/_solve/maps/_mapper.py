"""Finding each example's map: in the cache, on another machine, or in a thread.

A *map* is a tree of cuts through the space, with the example's cost at each leaf. Its *outline* is
the same tree as plain data, which the cache can hold and processes can exchange.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeAlias, TypeGuard, TypeVar

from exactune import _native
from exactune._checks import Check
from exactune._runtime import Runner
from exactune._solve._problem import Problem
from exactune._solve.maps._instance import Detail, ExampleMap, Instance, StepwiseAlgorithm
from exactune.geometry.internal import ReducedSpace, empty_map, space_as_plain

# Depth first: for a cut its form, and for a leaf its cost.
Outline: TypeAlias = list[int | list[int]]
_Item = TypeVar("_Item")
_Value = TypeVar("_Value")

# What to make of an instance's map, in the thread that found it.
Use: TypeAlias = Callable[[Instance, ExampleMap, Check], _Value]


def fill_from_outline(into: _native.CostMap, outline: Iterable[int | list[int]]) -> None:
    # A stack of the unfinished nodes. Node 0 is the root, and a cut's children are consecutive.
    pending = [0]
    for step in outline:
        if isinstance(step, int):
            into.finish(pending.pop(), step)
        else:
            child = into.split(pending.pop(), step)
            pending += [child + 1, child]


def is_outline(steps: object, dimension: int) -> bool:
    """Tell whether data from the cache is one whole tree, with cuts of this dimension."""
    if not isinstance(steps, list):
        return False
    unfinished = 1
    for step in steps:
        if not unfinished or not (type(step) is int or is_plane(step, dimension)):
            return False
        unfinished += -1 if type(step) is int else 1
    return not unfinished


def is_plane(form: object, dimension: int) -> bool:
    return are_integers(form) and len(form) == dimension + 1 and any(form[1:])


def are_integers(values: object) -> TypeGuard[list[int]]:
    return isinstance(values, list) and set(map(type, values)) <= {int}


class Subject(NamedTuple):
    """An example to be mapped, with its position in the user's list and its prepared form."""

    position: int
    example: Any
    instance: Instance


class Task(NamedTuple):
    """An example as it is sent to another process, with the most work that its map may take."""

    position: int
    example: Any
    most_work: float


class Mapper:
    """Finds the maps of examples over one reduced space."""

    def __init__(self, algorithm: StepwiseAlgorithm, problem: Problem, detail: Detail) -> None:
        self.algorithm, self.detail, self._effort = algorithm, detail, problem.effort
        self.runner, self.reduced = problem.runner, problem.reduced

    def tasks(self, subjects: Sequence[Subject]) -> list[Task]:
        sizes = [each.instance.map_size for each in subjects]
        pairs = zip(subjects, self._effort.map_allowances(sizes), strict=True)
        return [Task(each.position, each.example, most_work) for each, most_work in pairs]

    def each(
        self, subjects: Sequence[Subject], use: Use[_Value], collect: Callable[[int, _Value], None]
    ) -> None:
        """Pass each subject's index, and what `use` makes of its map, to `collect`."""
        runner, tasks = self.runner, self.tasks(subjects)

        def map_and_use(index: int, check: Check) -> _Value:
            instance = subjects[index].instance
            return use(instance, self._map_here(instance, tasks[index], check), check)

        if self.detail is Detail.CELLS or not runner.is_distributed:
            return runner.each(map_and_use, range(len(tasks)), collect, label="Mapping")

        def take(index: int, outline: Outline) -> None:
            restored = self._restored(instance := subjects[index].instance, outline)
            runner.bar.count_cells(index, restored.tree.cells_found)
            collect(index, use(instance, restored, runner.check))

        return each_cached_or_sent(
            runner,
            partial(_outline, self.algorithm, self.reduced, self.detail),
            tasks,
            take,
            content=lambda task: self._content(task.example),
            is_well_formed=self._is_outline,
        )

    def _map_here(self, instance: Instance, task: Task, check: Check) -> ExampleMap:
        cache = None if self.detail is Detail.CELLS else self.runner.cache
        key = cache.key(self._content(task.example)) if cache else None
        if cache and (outline := cache.get(key, self._is_outline)):
            return self._restored(instance, outline)
        count = partial(self.runner.bar.count_cells, task.position)
        found = instance.map(self.reduced, self.detail, check, count, task.most_work)
        if cache:
            cache.put(key, found.tree.outline())
        return found

    def _content(self, example: Any) -> object:
        own = self.algorithm.cache_content(example)
        # None or an `Uncacheable` is false, and is passed on as it is.
        return own and [own, space_as_plain(self.reduced.space), self.detail is Detail.COSTS]

    def _is_outline(self, value: object) -> bool:
        return is_outline(value, len(self.reduced.free))

    def _restored(self, instance: Instance, outline: Outline) -> ExampleMap:
        fill_from_outline(tree := empty_map(self.reduced, self.detail is Detail.COSTS), outline)
        return ExampleMap(tree, fraction_bits=instance.fraction_bits)


def each_cached_or_sent(
    runner: Runner,
    work: Callable[[_Item, Check], _Value],
    items: Sequence[_Item],
    collect: Callable[[int, _Value], None],
    *,
    content: Callable[[_Item], object],
    is_well_formed: Callable[[Any], bool],
) -> None:
    """Take each item's value from the cache, or compute it in a process and store it.

    `collect` gets the item's index and value. `content` gives what the item's key holds.
    """
    if (cache := runner.cache) is None:
        return runner.each_in_a_process(work, items, collect, "Mapping")
    missing: list[tuple[int, str | None]] = []
    for index, item in enumerate(items):
        runner.check()
        key = cache.key(content(item))
        if value := cache.get(key, is_well_formed):
            collect(index, value)
        else:
            missing.append((index, key))

    def receive(place: int, value: _Value) -> None:
        index, key = missing[place]
        cache.put(key, value)
        collect(index, value)

    return runner.each_in_a_process(work, [items[i] for i, _ in missing], receive, "Mapping")


def _outline(
    algorithm: StepwiseAlgorithm, reduced: ReducedSpace, detail: Detail, task: Task, check: Check
) -> Outline:
    instance = algorithm.instance(task.example, task.position)
    return instance.map(reduced, detail, check, most_work=task.most_work).tree.outline()
