import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
BLOCKS = {
    f"{page.name} {number}": block
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
    for number, block in enumerate(
        re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.S)
    )
}


@pytest.mark.parametrize("name", BLOCKS)
def test_each_python_example_reaches_a_proved_answer(monkeypatch, name):
    monkeypatch.chdir(ROOT)
    variables = {}
    exec(BLOCKS[name], variables)
    assert variables["result"].status == "optimal"
