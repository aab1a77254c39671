PYTHON ?= python3
BIN := .venv/bin
NATIVE := $(wildcard native/*/*.cpp native/*/*.hpp)
INSTALL := $(BIN)/pip install --quiet

.PHONY: demo test lint format benchmark clean

demo: .venv/built
	$(BIN)/exactune demo

test: lint
	$(BIN)/pytest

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
