"""Every public name is documented with an example, and every example in a docstring runs."""

import doctest
import inspect
import pkgutil
from importlib import import_module

import pytest
from test_layout import PUBLIC

import exactune

NAMED = {
    f"exactune{package}.{name}": getattr(import_module(f"exactune{package}"), name)
    for package, names in PUBLIC.items()
    for name in names.split()
}
MODULES = [
    import_module(found.name)
    for found in pkgutil.walk_packages(exactune.__path__, "exactune.")
    if found.name != "exactune.__main__"
]
# The errors claim the top package as their module, so a search of their own module misses them.
EXAMPLES = {
    found.docstring: found
    for owner in [*NAMED.values(), exactune, *MODULES]
    for found in doctest.DocTestFinder().find(owner)
    if found.examples
}


@pytest.mark.parametrize("example", EXAMPLES.values(), ids=lambda each: each.name)
def test_an_example_gives_the_output_that_it_shows(example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    report = []
    failed, _ = doctest.DocTestRunner(verbose=False).run(example, out=report.append)
    assert not failed, "".join(report)


@pytest.mark.parametrize("name", NAMED)
def test_a_public_name_has_an_example(name):
    assert ">>> " in inspect.cleandoc(NAMED[name].__doc__ or "").partition("\nExample:\n")[2]
