PYTHON ?= python3
BIN := .venv/bin
NATIVE := $(wildcard native/*/*.cpp native/*/*.hpp)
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
	$(BIN)/lint-imports

format: .venv/extra-dev
	$(BIN)/ruff format .
	$(BIN)/clang-format -i $(NATIVE)

benchmark: .venv/built .venv/extra-benchmark
	$(BIN)/python -m benchmarks $(ARGS)

# With GCC on Linux. SANITIZERS=thread looks for data races instead. ARGS chooses other tests.
SANITIZERS := address,undefined
ifeq ($(SANITIZERS),thread)
RUNTIME := tsan
SANITIZED_TESTS := $(addprefix tests/,search/test_contract.py search/test_stopping.py runtime/test_cache.py)
else
RUNTIME := asan
SANITIZED_TESTS := $(addprefix tests/,geometry clustering alignment pricing custom \
	search/test_paper_methods.py results/test_damaged_files.py)
endif
# An environment of its own, so that subprocesses too import the sanitized module. It borrows the
# packages of .venv.
SANITIZED := build/$(RUNTIME)
# The runtime must be loaded first, and must find libstdc++ at once to follow exceptions.
SANITIZED_PYTHON = LD_PRELOAD="$(foreach library,lib$(RUNTIME) libstdc++,$(shell \
	$(CXX) -print-file-name=$(library).so))" ASAN_OPTIONS=detect_leaks=0 \
	UBSAN_OPTIONS=print_stacktrace=1 TSAN_OPTIONS=halt_on_error=1 $(SANITIZED)/bin/python

sanitize: .venv/extra-dev
	$(BIN)/python -m venv --without-pip $(SANITIZED)
	$(BIN)/python -c "import numpy; print(numpy.__path__[0] + '/..')" \
		> "$$(echo $(SANITIZED)/lib/*/site-packages)/borrowed.pth"
	$(SANITIZED)/bin/python -m pip install --quiet --no-build-isolation --no-deps --ignore-installed \
		-Cbuild-dir=$(SANITIZED)/objects -Ccmake.build-type=Debug \
		-Ccmake.define.EXACTUNE_SANITIZE=$(SANITIZERS) .
	nm -D "$$($(SANITIZED_PYTHON) -c 'import exactune._native as n; print(n.__file__)')" \
		| grep __$(RUNTIME)_init
	$(SANITIZED_PYTHON) -m pytest --capture=sys $(or $(ARGS),$(SANITIZED_TESTS))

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
