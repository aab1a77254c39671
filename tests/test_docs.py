import re
import subprocess
import sys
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
    assert "assert" in BLOCKS[name] or "result" in variables
    assert "result" not in variables or variables["result"].status == "optimal"


@pytest.mark.parametrize("script", sorted((ROOT / "examples").glob("*.py")), ids=lambda p: p.name)
def test_each_example_script_reaches_a_proved_answer(script):
    done = subprocess.run(
        [sys.executable, "-W", "error::UserWarning", script], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert ", optimal>" in done.stdout
