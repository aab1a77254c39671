import re
import shlex
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import click
import pytest

from exactune.cli._main import exactune

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("examples/*.md"), *ROOT.glob("docs/**/*.md")])
# These install or start something, so a test cannot run them.
SETTING_UP = {"pip", "make", "dask", "cibuildwheel"}
OTHER_TOOLS = {"pbsim", "minimap2"}
# Blocks that show a file or a diagram. A `text` block shows what the block before it prints.
NOT_PROGRAMS = {"", "none", "csv", "json"}


def name_of(path):
    return str(path.relative_to(ROOT))


def blocks(page):
    """The language and content of each fenced block, also of one that is indented in a list."""
    found = re.findall(r"(?ms)^ *```(.*?)\n(.*?)^ *```", page.read_text("utf-8"))
    return [(language, textwrap.dedent(block)) for language, block in found]


def shell_commands(block):
    for line in block.replace("\\\n", "").splitlines():
        words = shlex.split(line, comments=True)
        yield [str(each) for word in words for each in expanded(word)]


def expanded(word):
    return sorted(Path().glob(word)) if word.startswith("examples/") else [word]


@pytest.mark.parametrize("page", list(filter(blocks, PAGES)), ids=name_of)
def test_a_pages_examples_run_in_order_and_print_what_it_shows(
    command, capsys, monkeypatch, tmp_path, page
):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    printed = ""
    for language, block in blocks(page):
        assert language in {"python", "sh", "text", *NOT_PROGRAMS}, "this block would not be run"
        if language == "python":
            exec(block, variables := {})
            printed = capsys.readouterr().out
            assert printed or "result" in variables or "assert" in block or "np.save" in block
            assert "result" not in variables or variables["result"].status == "optimal"
        elif language == "sh":
            printed = "".join(run(command, *words) for words in shell_commands(block))
        elif language == "text" and not block.startswith("$"):
            for part in block.split("...\n"):
                assert part in printed


def run(command, program, *arguments):
    """Return what a line of a page prints."""
    assert program in {"exactune", *SETTING_UP, *OTHER_TOOLS}
    if program == "make":
        assert f"\n{arguments[0]}:" in (ROOT / "Makefile").read_text()
    elif program in OTHER_TOOLS:
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")
        subprocess.run([program, *arguments], check=True, capture_output=True)
    elif "--scheduler" in arguments:
        assert_options_exist(*arguments)
    elif program == "exactune":
        assert_succeeds(done := command(*arguments))
        return done.stdout
    return ""


def assert_options_exist(name, *arguments):
    """For a command that needs other machines."""
    found = exactune.get_command(click.Context(exactune), name)
    assert found.make_context(name, list(arguments)).params["scheduler"]


def assert_succeeds(done):
    assert done.returncode == 0, done
    if "--out" in done.args:
        assert Path(done.args[done.args.index("--out") + 1]).read_text()
    elif done.args[0] == "apply" or "--pair" in done.args:
        assert done.stdout
    else:
        assert re.search('Proved optimal|"status": "optimal"', done.stdout), done


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_each_link_leads_to_a_file_and_a_heading(page):
    links = re.findall(r"\]\((?!http)([^)#]*)(?:#([^)]*))?\)", page.read_text("utf-8"))
    for file, anchor in links:
        target = page.parent / (file or page.name)
        assert target.exists(), file
        # The reference gets its headings from the docstrings, so `make docs` checks those.
        if anchor and target.resolve().parent.name != "reference":
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8").lower())
            assert anchor in {re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings}


@pytest.mark.parametrize("script", sorted(ROOT.glob("examples/*.py")), ids=name_of)
@pytest.mark.slow
def test_each_example_script_reaches_a_proved_answer(script):
    done = subprocess.run(
        [sys.executable, "-W", "error::UserWarning", script], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert ", optimal>" in done.stdout
