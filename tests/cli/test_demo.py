import re

import pytest

from exactune.cli._demo_tasks import TASKS


@pytest.mark.parametrize("family", list(TASKS)[1:])
def test_each_demo_proves_its_answer_and_gains_on_new_data(command, family):
    done = command("demo", family)
    assert (done.returncode, done.stderr) == (0, "")
    assert "Proved optimal" in done.stdout
    _, table = done.stdout.split("gain on new\nadvice: ")
    assert max(map(float, re.findall(r"(\S+) \+/- ", table))) > 0
