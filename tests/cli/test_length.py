"""By default a command prints one screen, which ends with what to do."""

from pathlib import Path

import numpy as np
import pytest

from exactune.cli._main import COMMANDS

EXAMPLES = Path(__file__).parents[2] / "examples"
LINES = {
    "alignment": "examples/simulated_proteins.sto --per-family 2",
    "blend": "a=a.npy b=b.npy --labels labels.npy",
    "clustering": "examples/simulated_leaves.csv --label kind --group batch",
    "cuts": "grades.npy --labels labels.npy --metric qwk",
    "demo": "ranking",
    "items": "examples/simulated_drinks.csv --demand unit --weight segment_size",
    "ranking": (
        "examples/simulated_bm25.run examples/simulated_dense.run "
        "--qrels examples/simulated_qrels.txt"
    ),
    "rescore": "examples/simulated_nbest.csv --length ref_words",
    "tariff": "examples/simulated_climbers.csv --values total --unit-cost 1.50",
}
WITH_RIVALS = (
    "examples/simulated_survey.csv --unit-cost 0.50 --baseline fee=0,unit=3 "
    "--rivals examples/simulated_rivals.csv"
)


@pytest.fixture(autouse=True)
def _files(_in_scratch_folder):
    Path("examples").symlink_to(EXAMPLES)
    rng = np.random.default_rng(0)
    np.save("labels", labels := rng.integers(3, size=200))
    np.save("grades", rng.normal(labels, 0.6))
    for model in "ab":
        np.save(model, rng.dirichlet([1] * 3, 200) * 0.8 + 0.2 * np.eye(3)[labels])


@pytest.mark.parametrize(
    ("name", "options"),
    [*((name, LINES[name]) for name in COMMANDS if name != "apply"), ("tariff", WITH_RIVALS)],
)
def test_at_most_30_lines_that_end_with_what_to_do(command, name, options):
    done = command(name, *options.split())
    lines = done.stdout.splitlines()
    assert (done.returncode, done.stderr) == (0, "")
    assert len(lines) <= 30, done.stdout
    assert lines[-1].startswith("To ")


def test_the_tools_are_named_and_for_prints_one(command):
    line = ["ranking", *LINES["ranking"].split(), "--no-validate"]
    plain, for_ranx = command(*line).stdout, command(*line, "--for", "ranx").stdout
    assert "--for python, opensearch, elasticsearch, weaviate, langchain, llamaindex" in plain
    assert "ranx.fuse" in for_ranx
    assert "ranx.fuse" not in plain
    assert "search_pipeline" not in for_ranx
    assert "langchain cannot express this" in command(*line, "--for", "langchain").stdout
    refused = command(*line, "--for", "solr")
    assert (refused.returncode, refused.stdout) == (2, "")
    assert "'opensearch'" in refused.stderr
