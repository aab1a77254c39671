"""Where work runs, how it is collected, and that no worker is left behind."""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress

import joblib
import psutil
import pytest

import exactune as et
from exactune._runtime._budget import StopError
from exactune._runtime._processes import in_processes
from exactune._runtime._threads import in_threads
from exactune.custom import Traced

pytestmark = pytest.mark.slow

LINE = et.Space.box(x=(0, 1))
PROGRAM = """
import multiprocessing, os, re, sys, time
import exactune as et
from exactune.custom import Traced

def tune(function):
    family = Traced(function, et.Space.box(x=(0, 1)), direction="maximize")
    return et.tune(family, [0.25, 0.5], n_jobs=2)

def solve():
    assert tune(lambda least, params: params["x"] > least).score == 1

def stuck(*_, caller=os.getpid()):
    if os.getpid() == caller:  # Plain runs are not sent to the workers.
        return 0
    os.write(1, b"ready\\n")
    re.match("(a+)+b", "a" * 99)  # It never lets go of the interpreter's lock.
"""
WAIT = "print('ready', flush=True); sys.stdin.read()"


def until(condition):
    """Wait for what must happen. The deadline only keeps a failure from hanging."""
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    return True


@contextmanager
def running(lines):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with psutil.Popen([sys.executable, "-c", PROGRAM + lines], text=True, **pipes) as program:
        try:
            yield program
        finally:
            with suppress(psutil.NoSuchProcess):
                for process in [*program.children(recursive=True), program]:
                    process.kill()


@pytest.mark.parametrize("ending", ["SIGTERM", "SIGKILL", "SIGHUP"])
@pytest.mark.parametrize("lines", ["tune(stuck)", f"solve(); {WAIT}"], ids=["stuck", "idle"])
def test_no_worker_outlives_a_terminated_program(lines, ending):
    with running(
        f"import signal; signal.signal(signal.SIGHUP, signal.SIG_DFL); {lines}"
    ) as program:
        assert program.stdout.readline() == "ready\n"
        workers = program.children(recursive=True)
        assert len(workers) >= 2
        program.send_signal(getattr(signal, ending))
        try:
            until(lambda: all(map(has_ended, workers)))
        finally:
            for worker in workers:
                with suppress(psutil.NoSuchProcess):
                    worker.kill()


def test_a_forked_child_does_not_keep_the_workers_alive():
    with running(f"solve()\nif not os.fork(): {WAIT}\nelse: time.sleep(999)") as program:
        assert program.stdout.readline() == "ready\n"
        workers = [each for each in program.children() if each.cmdline() != program.cmdline()]
        assert len(workers) >= 2
        program.kill()
        until(lambda: all(map(has_ended, workers)))


def test_ctrl_c_ends_workers_that_are_stuck():
    lines = """
import psutil, signal
signal.signal(signal.SIGINT, signal.default_int_handler)
caller = os.getpid()
print(tune(lambda *_: os.getpid() == caller or stuck()).status, psutil.Process().children())
"""
    with running(lines) as program:
        assert [program.stdout.readline() for _ in range(2)] == ["ready\n"] * 2
        program.send_signal(signal.SIGINT)
        assert program.communicate(timeout=60) == ("interrupted []\n", "")


FORKS = {
    "fork": "if not os.fork(): solve(); sys.exit()\nassert os.wait()[1] == 0",
    "process": "child = forking.Process(target=solve); child.start(); child.join()\n"
    "assert child.exitcode == 0",
    "daemon": "with forking.Pool(1) as pool: pool.apply(solve)",
}


@pytest.mark.parametrize("name", FORKS)
def test_a_forked_process_and_its_parent_both_go_on(name):
    lines = f"""
import warnings
warnings.filterwarnings("ignore", ".*fork", DeprecationWarning)
forking = multiprocessing.get_context("fork")
solve()
{FORKS[name]}
solve()
print("done")
"""
    with running(lines) as program:
        assert program.communicate(timeout=120) == ("done\n", "")


def runs_elsewhere():
    own = os.getpid()
    family = Traced(lambda *_: os.getpid() != own, LINE, direction="maximize")
    return [cell.score for cell in et.partition(family, [0, 1], n_jobs=2)] == [1]


@pytest.mark.parametrize(
    "config",
    [
        {"backend": "threading"},
        {"backend": "multiprocessing"},
        {"backend": "sequential"},
        {"prefer": "threads"},
        {"require": "sharedmem", "verbose": 100},
        {"n_jobs": 1, "verbose": 100},
    ],
    ids=str,
)
def test_the_users_joblib_settings_change_nothing(config, capfd):
    with joblib.parallel_config(**config):
        assert runs_elsewhere()
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_a_call_inside_the_users_parallel_has_its_own_workers(backend):
    calls = [joblib.delayed(runs_elsewhere)() for _ in range(2)]
    assert joblib.Parallel(2, backend=backend)(calls) == [True, True]


def test_workers_start_when_standard_input_is_closed():
    subprocess.run([sys.executable, "-c", PROGRAM + "os.close(0); solve()"], check=True)


def test_a_stop_spares_the_users_workers():
    with joblib.Parallel(2) as parallel:
        theirs = list(map(psutil.Process, parallel(joblib.delayed(os.getpid)() for _ in range(4))))
        own = os.getpid()
        family = Traced(
            lambda *_: os.getpid() == own or time.sleep(999), LINE, direction="maximize"
        )
        assert et.tune(family, [0, 1], n_jobs=2, time_limit=0.2).status == "time_limit"
        assert not any(map(has_ended, theirs))


def test_a_crash_is_reported_and_the_next_call_works():
    with pytest.raises(BrokenProcessPool, match="exit code 7"):
        et.partition(Traced(lambda *_: os._exit(7), LINE, direction="maximize"), [0, 1], n_jobs=2)
    assert runs_elsewhere()


def test_an_example_that_cannot_be_sent_is_refused():
    family = Traced(lambda *_: 0, LINE, direction="maximize")
    with pytest.raises(pickle.PicklingError, match="n_jobs=1"):
        et.tune(family, [0, threading.Lock()], n_jobs=2)


def test_an_error_that_cannot_be_sent_arrives_as_text():
    def failing(*_):
        raise ValueError("no such knob", threading.Lock())

    with pytest.raises(RuntimeError, match="no such knob"):
        et.partition(Traced(failing, LINE, direction="maximize"), [0, 1], n_jobs=2)


def test_waiting_workers_follow_the_folder_and_the_import_path(tmp_path, monkeypatch):
    assert runs_elsewhere()
    (tmp_path / "late_module.py").write_text("def score(*_): return int(open('score').read())")
    (tmp_path / "score").write_text("7")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)
    family = Traced(__import__("late_module").score, LINE, direction="maximize")
    assert et.tune(family, [0, 1], n_jobs=2).score == 7


@pytest.fixture(params=["threads", "processes"])
def run(request):
    if request.param == "threads":
        return lambda *given: in_threads(*given, 2, check_in_a_thread=lambda: None)
    return lambda *given: in_processes(*given, 2, None)


def test_each_of_many_items_is_collected_once(run):
    collected = []
    run(lambda item, _: -item, range(20_000), lambda *pair: collected.append(pair), lambda: None)
    assert sorted(collected) == [(index, -index) for index in range(20_000)]


def test_finished_items_arrive_while_the_last_one_runs(run):
    collected, callers = {}, set()

    def work(item, check):
        while item == 999:
            check()
            time.sleep(0.001)

    def check():
        callers.add(threading.current_thread())
        if len(collected) == 999:
            raise StopError

    with pytest.raises(StopError):
        run(work, range(1000), collected.__setitem__, check)
    assert callers == {threading.current_thread()}


def test_work_goes_on_during_a_long_check_and_survives_its_stop(run, tmp_path):
    collected = {}

    def work(item, check):
        (tmp_path / str(item)).touch()
        while not (tmp_path / "checking").exists() or item >= 50:
            check()
            time.sleep(0.001)

    def check():
        (tmp_path / "checking").touch()
        until(lambda: (tmp_path / "50").exists() and (tmp_path / "51").exists())
        raise StopError

    with pytest.raises(StopError):
        run(work, range(52), collected.__setitem__, check)
    assert sorted(collected) == list(range(50))
