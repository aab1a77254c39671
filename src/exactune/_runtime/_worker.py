"""The program of a worker process, which `_processes.py` starts and talks to through two pipes.

The worker first gets an `Assignment`, with the function to run, and then batches of items. It sends
back one pickled reply for each item: the function's value, or a `Failure` that ends the batch.
"""

import math
import os
import pickle
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from io import BufferedWriter
from typing import Any, NamedTuple

import cloudpickle

from exactune._checks import Check
from exactune._runtime._budget import Budget


class Assignment(NamedTuple):
    """What a worker is told once per call. `work` is a pickle, which needs `path` to be opened."""

    work: bytes
    # The limit in bytes, and the number of workers that share it.
    memory: float | None
    sharers: int
    # The caller's `sys.path`, `sys.argv` and working folder.
    path: list[str]
    arguments: list[str]
    folder: str


class Failure(NamedTuple):
    """An exception, and the traceback that its pickle lacks."""

    error: BaseException
    traceback: str


def serve(requests_descriptor: int, replies_descriptor: int) -> None:
    """Answer requests, each an `Assignment` or a pickled list of items, until there are no more."""
    with (
        suppress(EOFError, BrokenPipeError),
        open(requests_descriptor, "rb") as requests,
        open(replies_descriptor, "wb") as replies,
    ):
        # A process that the user's function starts must not hide the end of this one.
        os.set_inheritable(replies_descriptor, False)
        os.register_at_fork(after_in_child=replies.raw.close)
        while True:
            request = pickle.load(requests)
            try:
                if isinstance(request, Assignment):
                    work, check = _accept(request)
                    _reply(replies, None)
                else:
                    for item in pickle.loads(request):
                        _reply(replies, work(item, check))
            except BaseException as error:
                _reply(replies, Failure(sendable(error), traceback.format_exc()))


def _accept(assignment: Assignment) -> tuple[Callable[[Any, Check], object], Check]:
    sys.path[:], sys.argv[:] = assignment.path, assignment.arguments
    os.chdir(assignment.folder)
    # The caller keeps the time, and ends this process when it is up.
    budget = Budget(math.inf, assignment.memory, assignment.sharers)
    return pickle.loads(assignment.work), budget.check


def _reply(replies: BufferedWriter, value: object) -> None:
    replies.write(cloudpickle.dumps(value))
    replies.flush()


def sendable(error: BaseException) -> BaseException:
    """Return the error itself or, if it does not survive pickling, one that has its text."""
    try:
        pickle.loads(cloudpickle.dumps(error))
    except Exception:
        return RuntimeError("".join(traceback.format_exception(error)))
    return error
