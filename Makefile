PYTHON ?= python3
BIN := .venv/bin
NATIVE := $(wildcard native/*/*.cpp native/*/*.hpp)
PROPERTY_TESTS := $(addprefix tests/,geometry clustering alignment pricing custom search/test_paper_methods.py)
INSTALL := $(BIN)/pip install --quiet

.PHONY: demo test lint format benchmark sanitize clean

demo: .venv/built
	$(BIN)/exactune demo

test: lint
	$(BIN)/pytest --numprocesses auto

lint: .venv/built .venv/extra-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/clang-format --dry-run --Werror $(NATIVE)
	$(BIN)/mypy

format: .venv/extra-dev
	$(BIN)/ruff format .
	$(BIN)/clang-format -i $(NATIVE)

benchmark: .venv/built .venv/extra-benchmark
	$(BIN)/python -m benchmarks $(ARGS)

# The property tests under the address and undefined-behaviour sanitizers, with GCC on Linux.
sanitize: .venv/built .venv/extra-dev
	$(INSTALL) --no-build-isolation --no-deps --upgrade --target build/sanitized \
		-Cbuild-dir=build/sanitized-objects -Ccmake.define.EXACTUNE_SANITIZE=address,undefined .
	LD_PRELOAD="$$(c++ -print-file-name=libasan.so) $$(c++ -print-file-name=libstdc++.so)" \
		ASAN_OPTIONS=detect_leaks=0 PYTHONPATH="build/sanitized:$$(echo .venv/lib/*/site-packages)" \
		$(BIN)/python -S -m pytest --capture=sys $(or $(ARGS),$(PROPERTY_TESTS))

clean:
	rm -rf .venv build

# Warnings are errors in CI alone: a newer compiler's warning must not stop a user's build.
EDITABLE := --no-build-isolation -Cbuild-dir=build \
	-Ccmake.define.EXACTUNE_WERROR=$(if $(CI),ON,OFF) --editable

.venv/tools: pyproject.toml
	$(PYTHON) -m venv .venv
	$(INSTALL) "pip>=23.1" scikit-build-core nanobind cmake ninja
	touch $@

.venv/built: .venv/tools CMakeLists.txt $(NATIVE)
	$(INSTALL) $(EDITABLE) .
	touch $@

.venv/extra-%: .venv/tools | .venv/built
	$(INSTALL) $(EDITABLE) ".[$*]"
	touch $@
