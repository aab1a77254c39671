import os
from pathlib import Path

import pytest

from exactune.ranking import read_runs

DATA = Path(os.environ.get("EXACTUNE_DATA", Path(__file__).parents[3] / "shared" / "data"))


@pytest.fixture(scope="session")
def trec_queries():
    if not (folder := DATA / "rankings").is_dir():
        pytest.skip(f"there are no public runs in {folder}")
    runs = {name: folder / f"{name}.run.gz" for name in ("bm25", "splade", "repllama", "tasb")}
    return read_runs(runs, folder / "qrels.txt.gz")
