"""Pickles of the release open, and new ones do not depend on where the code lives."""

import copy
import json
import os
import pickle
import pickletools
import re
import shutil
import subprocess
import sys
import threading
from contextlib import chdir
from fractions import Fraction
from pathlib import Path

import joblib
import pytest
from joblib.externals.loky.backend.reduction import dumps as dumps_for_workers
from pickled_cases import (
    LINE,
    NUMBERS,
    PAIRS,
    PICKLED,
    POINTS,
    READS,
    VALUES,
    facts,
    objects,
    payment,
    without_last_digits,
)

import exactune as et
from exactune import _native, _pickles
from exactune._released_pickles import _MEMBERS
from exactune.alignment import Aligner
from exactune.clustering import Linkage
from exactune.custom import Traced
from exactune.pricing import Tariff

EXPECTED = json.loads(without_last_digits((PICKLED / "expected.json").read_text()))
# Tuning this family again beats the stored score, since the release left out the ends of ranges.
RELEASED_OPTIMUM = EXPECTED["family_file_matrix"][-1]
EXPECTED["family_file_matrix"][-1] = "Fraction(11, 12)"
# An export prints its `accuracy` under the name that all families share.
EXPECTED["export"][1] = EXPECTED["export"][1].replace("accuracy=", "score=")
# Held-out scores that are worked out anew follow today's rule for stable prices.
EXPECTED["result_resampled"][-2] = EXPECTED["result_resampled"][-2].replace(
    "score=9.125, error=3.15155384956, gain=0.75, gain_error=0.433012701892",
    "score=8.3675, error=3.70843759217, gain=-0.00749999999999984, gain_error=0.0025",
)
# Errors that are worked out anew are wider for the tuned settings, whose folds disagree.
for case, released, wider in [
    ("result_weights", "error=0.0397761232537", "error=0.0427972666908"),
    ("result_step", "error=0.0595238095238", "error=0.0841793787127"),
    ("result_resampled", "error=3.03022963926", "error=3.71125820983"),
    ("result_resampled", "error=2.56173769149", "error=2.95980010586"),
]:
    EXPECTED[case][-2] = EXPECTED[case][-2].replace(released, wider, 2)
# A supply prints as the list that it is saved as.
for case in ("family_supply", "result_supply"):
    EXPECTED[case] = [each.replace("supply=(1, 2)", "supply=[1, 2]") for each in EXPECTED[case]]
OPEN_ALL = """
import pickle, sys
from fractions import Fraction
from pathlib import Path
opened = {path.stem: pickle.loads(path.read_bytes()) for path in Path("pickled").glob("*.pickle")}
import json, exactune, pickled_cases
seen = {name: pickled_cases.facts(name, *case) for name, case in opened.items()}
print(json.dumps([exactune.__file__, seen]))
"""


def modules_named(data):
    texts = (each for _, each, _ in pickletools.genops(data) if isinstance(each, str))
    return {text.split()[0] for text in texts if re.match(r"exactune\b", text)}


def again(value):
    data = pickle.dumps(value)
    assert modules_named(data) == {"exactune._pickles"}
    return pickle.loads(data)


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("made")):
        return objects(Path())


def opened_by(*line, **options):
    done = subprocess.run(line, cwd=PICKLED.parent, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.slow
def test_released_pickles_open_in_a_fresh_process():
    assert opened_by(sys.executable, "-c", OPEN_ALL)[1] == EXPECTED


@pytest.mark.slow
def test_released_pickles_open_after_every_private_module_has_moved(tmp_path):
    source = Path(et.__file__).parent
    package = shutil.copytree(
        source, tmp_path / "exactune", ignore=shutil.ignore_patterns("__pycache__")
    )
    shutil.copy(_native.__file__, package)
    paths = {name: package / f"{name.replace('.', '/')}.py" for name in _MEMBERS if "." in name}
    moved = [name for name, path in paths.items() if path.exists()]
    for name in moved:
        paths[name].rename(paths[name].with_stem(f"{paths[name].stem}_moved"))
    pattern = re.compile(rf"\b({'|'.join(map(re.escape, moved))})\b")
    for path in set(package.rglob("*.py")) - {package / "_released_pickles.py"}:
        path.write_text(pattern.sub(r"\1_moved", path.read_text("utf-8")), "utf-8")
    # Without `site`, no editable install can lead back to the original.
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}
    place, seen = opened_by(sys.executable, "-S", "-c", OPEN_ALL, env=environment)
    assert Path(place).parent == package
    assert seen == EXPECTED


def test_released_pickles_open_with_joblib():
    opened = joblib.load(PICKLED / "all.joblib")
    assert {name: facts(name, *case) for name, case in opened.items()} == EXPECTED


@pytest.mark.parametrize("module", _MEMBERS)
def test_every_released_name_can_be_found(module):
    for name in _MEMBERS[module]:
        assert callable(pickle.loads(f"cexactune.{module}\n{name}\n.".encode()))


@pytest.mark.parametrize("name", EXPECTED)
def test_new_pickles_and_copies_are_whole(made, name):
    value, examples = made[name]
    twins = [again(value), copy.copy(value), copy.deepcopy(value)]
    expected = facts(name, value, examples)
    assert [facts(name, twin, examples) for twin in twins] == [expected] * 3


def test_a_released_result_keeps_what_resampling_found():
    result, _ = pickle.loads((PICKLED / "result_resampled.pickle").read_bytes())
    for each in (result, again(result)):
        assert (
            without_last_digits(repr(each._record.held_out["optimum"])) == EXPECTED["held_out"][1]
        )


def test_a_version_for_the_cache_survives(tmp_path):
    family, examples = pickle.loads((PICKLED / "family_traced.pickle").read_bytes())
    et.tune(again(family), examples, cache=tmp_path, n_jobs=1)
    assert list(tmp_path.iterdir())


def test_a_released_aligner_keeps_its_score_and_does_better_at_the_end_of_its_range():
    family, pairs = pickle.loads((PICKLED / "family_file_matrix.pickle").read_bytes())
    assert repr(et.evaluate(family, pairs, {"open": 2})) == RELEASED_OPTIMUM
    assert et.tune(family, pairs).params == {"open": 0}


def test_a_released_export_keeps_its_accuracy():
    export, _ = pickle.loads((PICKLED / "export.pickle").read_bytes())
    assert export.accuracy == again(export).accuracy == Fraction(11, 12)


def test_an_undecided_aligner_stays_undecided():
    released, _ = pickle.loads((PICKLED / "family_auto.pickle").read_bytes())
    for family in (released, again(Aligner())):
        decided = [et.tune(family, pairs).family.matrix for pairs in (PAIRS, READS)]
        assert (family.matrix, decided) == ("auto", ["BLOSUM62", "NUC.4.4"])


def test_a_lambda_reaches_workers():
    family = Traced(lambda value, params: payment(value, params), LINE, direction="maximize")
    assert et.evaluate(pickle.loads(dumps_for_workers(family)), [5], {"x": 4}) == 4


@pytest.mark.parametrize("name", ["pair", "frame", "distances"])
def test_a_custom_result_knows_unpickled_examples(made, name):
    examples = [made[name][0]]
    family = Traced(lambda _, params: payment(5, params), LINE, direction="maximize")
    result = et.tune(family, examples, n_jobs=1)
    assert result.stable(examples=again(examples)) == result.stable()


class Locked(Tariff):
    def __init__(self):
        super().__init__(2)
        self.town, self.lock = "Bree", threading.Lock()

    def __getstate__(self):
        return {name: each for name, each in vars(self).items() if name != "lock"}

    def __setstate__(self, state):
        vars(self).update(state, lock="renewed")


def test_a_subclass_may_choose_its_own_state():
    for twin in (again(Locked()), copy.deepcopy(Locked())):
        assert (twin.town, twin.lock, repr(twin)) == ("Bree", "renewed", repr(Tariff(2)))


def test_a_newer_version_is_refused(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(_pickles, "VERSION", _pickles.VERSION + 1)
        data = pickle.dumps(LINE)
    with pytest.raises(et.InputError, match=r"newer version \d; upgrade exactune"):
        pickle.loads(data)


@pytest.mark.parametrize(
    ("family", "examples"),
    [
        (Aligner(), PAIRS[:1]),
        (Aligner(open=3, extend=1), PAIRS[:1]),
        (Linkage(["ward", "single", "complete"]), POINTS),
        (Tariff(), VALUES[:1]),
        (Traced(payment, LINE, direction="maximize"), NUMBERS),
    ],
    ids=["pair", "point", "linkage", "tariff", "traced"],
)
def test_a_partition_pickles(family, examples, tmp_path):
    def seen(partition):
        return [
            (
                (cell.score, cell.outcome, cell.share, cell.vertices),
                [other.vertices for other in cell.neighbours],
                partition.at(cell.point) == cell,
            )
            for cell in partition
        ]

    original = et.partition(family, examples, n_jobs=1)
    expected = seen(original)
    restored, last = again((original, list(original)[-1]))
    assert seen(restored) == seen(again(restored)) == seen(copy.deepcopy(original)) == expected
    assert last == list(restored)[-1]
    if len(original) > 1:
        assert len(restored.plot().axes) == len(original.plot().axes)
        restored.report(tmp_path / "page.html")
        assert (tmp_path / "page.html").stat().st_size
