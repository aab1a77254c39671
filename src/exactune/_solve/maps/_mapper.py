"""Finding each example's map: in the cache, in a thread, or in another process."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeAlias, TypeGuard, TypeVar, cast

from exactune import _native
from exactune._checks import Check
from exactune._solve._problem import Problem
from exactune._solve.maps._instance import (
    Detail,
    ExampleMap,
    Instance,
    StepwiseAlgorithm,
    WholeCostInstance,
)
from exactune.geometry.internal import ReducedSpace, empty_map, space_as_plain

# A map as plain data, depth first: for a cut its form, and for a leaf its cost.
Outline: TypeAlias = list[int | list[int]]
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
    """Finds the maps of `WholeCostInstance`s over one reduced space.

    The cache holds a map as plain data, and other processes send it so. Here that is an `Outline`.
    """

    def __init__(self, algorithm: StepwiseAlgorithm, problem: Problem, detail: Detail) -> None:
        self.algorithm, self.detail, self._effort = algorithm, detail, problem.effort
        self.runner, self.reduced = problem.runner, problem.reduced
        # Only a tree has an outline, and the partition of one example need not be a tree.
        self.cache = None if detail is Detail.CELLS else self.runner.cache
        self.uses_processes = self.runner.is_distributed and detail is not Detail.CELLS

    def each(
        self, subjects: Sequence[Subject], use: Use[_Value], collect: Callable[[int, _Value], None]
    ) -> None:
        """Pass each subject's index, and what `use` makes of its map, to `collect`."""
        runner, cache = self.runner, self.cache
        sizes = [each.instance.map_size for each in subjects]
        allowances = self._effort.map_allowances(sizes, self.algorithm.most_mapping_work)

        def map_here(index: int, check: Check) -> _Value:
            key, plain = self._look_up(subject := subjects[index])
            if plain:
                return use(subject.instance, self.restored(subject, plain), check)
            instance = cast(WholeCostInstance, subject.instance)
            count = partial(runner.bar.count_cells, subject.position)
            found = instance.map(self.reduced, self.detail, check, count, allowances[index])
            if cache:
                cache.put(key, found.tree.outline())
            return use(instance, found, check)

        if not self.uses_processes:
            return runner.each(map_here, range(len(subjects)), collect, "Mapping")

        def take(index: int, plain: Any) -> None:
            subject = subjects[index]
            collect(index, use(subject.instance, self.restored(subject, plain), runner.check))

        def receive(place: int, plain: Any) -> None:
            index, key = missing[place]
            if cache:
                cache.put(key, plain)
            take(index, plain)

        missing: list[tuple[int, str | None]] = []
        for index, subject in enumerate(subjects):
            key, plain = self._look_up(subject)
            if plain:
                take(index, plain)
            else:
                missing.append((index, key))
            if cache:
                runner.check()
        tasks = [Task(subjects[i].position, subjects[i].example, allowances[i]) for i, _ in missing]
        return runner.each_in_a_process(self.plain_mapper(), tasks, receive, "Mapping")

    def _look_up(self, subject: Subject) -> tuple[str | None, Any]:
        """Return the key of a subject's map in the cache, and the plain data there, or None."""
        if self.cache is None:
            return None, None
        own = self.algorithm.cache_content(subject.example)
        # None or an `Uncacheable` is false, and is passed on as it is.
        key = self.cache.key(own and [own, space_as_plain(self.reduced.space), *self.key_parts()])
        return key, self.cache.get(key, self.is_well_formed)

    def key_parts(self) -> list[object]:
        """Return what the plain data depends on, besides the example and the space."""
        return [self.detail is Detail.COSTS]

    def is_well_formed(self, plain: object) -> bool:
        return is_outline(plain, len(self.reduced.free))

    def plain_mapper(self) -> Callable[[Task, Check], Any]:
        """Return the function by which another process finds a map as plain data."""
        return partial(_outline, self.algorithm, self.reduced, self.detail)

    def restored(self, subject: Subject, plain: Any) -> ExampleMap:
        fill_from_outline(tree := empty_map(self.reduced, self.detail is Detail.COSTS), plain)
        self.runner.bar.count_cells(subject.position, tree.cells_found)
        return ExampleMap(tree, fraction_bits=subject.instance.fraction_bits)


def _outline(
    algorithm: StepwiseAlgorithm, reduced: ReducedSpace, detail: Detail, task: Task, check: Check
) -> Outline:
    instance = cast(WholeCostInstance, algorithm.instance(task.example, task.position))
    return instance.map(reduced, detail, check, most_work=task.most_work).tree.outline()
