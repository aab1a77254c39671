PYTHON ?= python3
BIN := .venv/bin
NATIVE := $(wildcard native/*/*.cpp native/*/*.hpp)
# The versions that the tests are known to pass with. `make newest` does without them.
CONSTRAINTS := constraints.txt
INSTALL := $(BIN)/pip install --quiet $(addprefix --constraint ,$(CONSTRAINTS))

.PHONY: demo quick test pytest newest lowest lint format docs benchmark sanitize clang arm wheel from-git clean always
.DELETE_ON_ERROR:

demo: .venv/built
	$(BIN)/exactune demo

PYTEST := $(BIN)/pytest --numprocesses auto --dist worksteal

# One case of each test that is not marked as slow. The longest are listed, to show what to mark.
quick: .venv/built .venv/extra-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(PYTEST) --quick --durations 5

test: lint pytest

pytest: .venv/built .venv/extra-dev
	$(PYTEST)

# $(call copy_to,FOLDER) copies the checkout, so that other versions get an environment of their own.
define copy_to
rm -rf $1 && mkdir -p $1
git ls-files -z | xargs -0 tar -cf - | tar -xf - -C $1
endef

# Tests with the newest release of each dependency. If that passes, it leaves those versions in
# build/constraints.txt, ready to replace the pinned ones.
newest:
	$(call copy_to,build/newest)
	$(MAKE) -C build/newest docs pytest CONSTRAINTS=
	build/newest/$(BIN)/pip list --format=freeze --exclude-editable --exclude pip \
		--exclude setuptools > build/constraints.txt

# Tests with the lowest version of each dependency that pyproject.toml allows.
lowest:
	$(call copy_to,build/lowest)
	grep -oE '[a-z0-9-]+>=[0-9.]+' pyproject.toml | sed 's/>=/==/' > build/lowest/constraints.txt
	$(MAKE) -C build/lowest pytest

lint: .venv/built .venv/extra-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/clang-format --dry-run --Werror $(NATIVE)
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/extra-dev
	$(BIN)/ruff format .
	$(BIN)/clang-format -i $(NATIVE)

# The manual as a site, in build/site. A broken link, or a page that mkdocs.yml omits, is an error.
docs: .venv/built .venv/extra-docs
	$(BIN)/mkdocs build

benchmark: .venv/built .venv/extra-benchmark
	$(BIN)/python -m benchmarks $(ARGS)

# $(call build_in,FOLDER,OPTIONS) builds into an environment of its own, so that subprocesses too
# import that module. The environment borrows from .venv the packages that it lacks.
define build_in
$(BIN)/python -c "import numpy; print(numpy.__path__[0] + '/..')" \
	> "$$(echo $1/lib/*/site-packages)/borrowed.pth"
$1/bin/python -m pip install --quiet --no-build-isolation --no-deps --ignore-installed \
	-Cbuild-dir=$1/objects $2 .
endef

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
SANITIZED := build/$(RUNTIME)
# The runtime must be loaded first, and must find libstdc++ at once to follow exceptions.
SANITIZED_PYTHON = LD_PRELOAD="$(foreach library,lib$(RUNTIME) libstdc++,$(shell \
	$(CXX) -print-file-name=$(library).so))" ASAN_OPTIONS=detect_leaks=0 \
	UBSAN_OPTIONS=print_stacktrace=1 TSAN_OPTIONS=halt_on_error=1 $(SANITIZED)/bin/python

sanitize: $(SANITIZED)/bin/python
	$(call build_in,$(SANITIZED),-Ccmake.build-type=Debug \
		-Ccmake.define.EXACTUNE_SANITIZE=$(SANITIZERS))
	nm -D "$$($(SANITIZED_PYTHON) -c 'import exactune._native as n; print(n.__file__)')" \
		| grep __$(RUNTIME)_init
	$(SANITIZED_PYTHON) -m pytest --capture=sys $(or $(ARGS),$(SANITIZED_TESTS))

# docs/installing.md lists the Debian packages that `clang` and `arm` need.
CLANG ?= clang++-16
TEST_PATH := PYTHONPATH=tests:tests/search
NATIVE_TESTS := $(addprefix tests/,geometry search/test_branch_and_bound.py \
	alignment/test_exactness.py clustering/test_maps.py clustering/test_plain_run.py \
	pricing/test_optimum.py ranking/test_fusion_optimum.py classification/test_best.py \
	custom/test_optimal.py)

# $(call compare,FOLDER,NAME) fails unless tests/machines/NAME.py prints there what it does in .venv.
define compare
$(TEST_PATH) $1/bin/python tests/machines/$2.py > $1/$2.txt
$(BIN)/python tests/machines/same.py build/$2.txt $1/$2.txt
endef

# $(call check,FOLDER) compares the answers, and runs the tests that ARGS chooses. Plugins that
# other packages bring to pytest may be compiled for another processor.
define check
$(call compare,$1,families)
$(call compare,$1,commands)
PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 $1/bin/python -m pytest -p xdist $(or $(ARGS),$(NATIVE_TESTS))
endef

clang: build/clang/bin/python build/families.txt build/commands.txt
	$(call build_in,build/clang,$(WERROR) -Ccmake.define.CMAKE_CXX_COMPILER=$(CLANG) \
		-Ccmake.define.CMAKE_CXX_FLAGS=-stdlib=libc++)
	readelf --dynamic build/clang/lib/*/site-packages/exactune/_native*.so | grep -F libc++.so
	$(call check,build/clang)

# Python and pip run under emulation. The cross compiler that they call runs at full speed.
ARM_ROOT := $(abspath build/arm/root)
arm: build/arm/bin/python build/families.txt build/commands.txt
	$(call build_in,build/arm,$(WERROR) -Ccmake.define.CMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ \
		-Ccmake.define.CMAKE_CXX_FLAGS=-idirafter$(ARM_ROOT)/usr/include)
	$(call check,build/arm)

# $(call try_outside,SOURCE) installs SOURCE outside the checkout, with only the dependencies that it
# declares, and runs every command there.
OUTSIDE := $(shell mktemp -u)
define try_outside
$(BIN)/python -m venv $(OUTSIDE)
$(OUTSIDE)/bin/pip install --quiet --no-compile $1
$(OUTSIDE)/bin/exactune --version
$(call compare,$(OUTSIDE),commands)
rm -rf $(OUTSIDE)
endef

wheel: build/commands.txt
	rm -rf build/wheel
	$(INSTALL) auditwheel patchelf
	$(BIN)/pip wheel --quiet --no-deps --wheel-dir build/wheel $(IN_BUILD) .
	PATH="$(BIN):$$PATH" auditwheel repair --wheel-dir build/wheel/repaired build/wheel/*.whl
	$(call try_outside,build/wheel/repaired/*.whl)
	mkdir -p dist && mv build/wheel/repaired/*.whl dist

# Git hands over the last commit, so uncommitted changes may show as a difference.
from-git: build/commands.txt
	$(call try_outside,"git+file://$(CURDIR)")

clean:
	rm -rf .venv build

# Warnings are errors in CI alone: a newer compiler's warning must not stop a user's build.
WERROR := -Ccmake.define.EXACTUNE_WERROR=$(if $(CI),ON,OFF)
IN_BUILD := --no-build-isolation -Cbuild-dir=build $(WERROR)

.venv/tools: pyproject.toml $(CONSTRAINTS)
	$(PYTHON) -m venv .venv
	$(INSTALL) "pip>=23.1" scikit-build-core nanobind cmake ninja
	touch $@

.venv/built: .venv/tools CMakeLists.txt $(NATIVE)
	$(INSTALL) $(IN_BUILD) --editable .
	touch $@

.venv/extra-dev: .venv/tools | .venv/built
	$(INSTALL) $(IN_BUILD) --editable ".[dev]"
	rm -f .venv/extra-benchmark
	touch $@

.venv/extra-docs: .venv/tools | .venv/built
	$(INSTALL) $(IN_BUILD) --editable ".[docs]"
	touch $@

# One peer, recordlinkage, needs an older pandas than the pinned one.
.venv/extra-benchmark: .venv/tools | .venv/built
	$(BIN)/pip install --quiet $(IN_BUILD) --editable ".[benchmark]"
	rm -f .venv/extra-dev
	touch $@

build/%.txt: tests/machines/%.py .venv/built .venv/extra-dev always
	$(TEST_PATH) $(BIN)/python $< > $@

build/%/bin/python: | .venv/extra-dev
	$(BIN)/python -m venv --without-pip build/$*

# Debian 12's Python for ARM, with the ARM wheels of the packages in .venv. A script stands in for the
# interpreter, and passes on its own name so that Python finds the environment and can start itself.
build/arm/bin/python: | .venv/extra-dev
	mkdir -p $(ARM_ROOT) $(@D)
	mmdebstrap --quiet --variant=extract --architectures=arm64 \
		--include=python3,libpython3-dev,libstdc++6 bookworm $(ARM_ROOT).tar
	tar -xf $(ARM_ROOT).tar -C $(ARM_ROOT) ./lib ./usr
	$(BIN)/pip freeze --exclude-editable > build/arm/versions.txt
	$(BIN)/python -c "from importlib.metadata import requires; print(*requires('exactune'), sep='\n')" \
		> build/arm/requirements.txt
	$(INSTALL) --target build/arm/lib/python3.11/site-packages --upgrade --only-binary :all: \
		--python-version 3.11 --platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64 \
		-c build/arm/versions.txt -r build/arm/requirements.txt hypothesis pandas
	echo 'home = $(ARM_ROOT)/usr/bin' > build/arm/pyvenv.cfg
	printf '#!/bin/sh\nexec qemu-aarch64 -L %s -0 "$$0" %s/usr/bin/python3 "$$@"\n' \
		$(ARM_ROOT) $(ARM_ROOT) > $@
	chmod +x $@
