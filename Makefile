# Each target creates the environment that it needs in .venv.
PYTHON ?= python3
BIN := .venv/bin
NATIVE := $(shell find symdiv -name '*.pyx' -o -name '*.px[di]' -o -name '*.[ch]')

# Python compiles the few modules that are imported, once, which is quicker than pip compiling all.
export PIP_COMPILE := 0
unexport PYTHONDONTWRITEBYTECODE

COMPILED_TESTS := $(filter-out %.py $(addprefix tests/,cli codegen data proofs reference support symbolic),$(wildcard tests/*))
BUILDS := check-wheel check-git check-oldest check-clang check-aarch64

.PHONY: demo test pytest lint generate accuracy bench sizes sanitize check-builds $(BUILDS) sdist clean

demo: .venv/built
	$(BIN)/symdiv demo

test: lint pytest

pytest: .venv/test
	$(BIN)/pytest -n auto --dist worksteal

lint: .venv/test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# The kernels come first and need no build, so that a broken one can be regenerated.
generate: .venv/created
	$(BIN)/pip install --quiet numpy scipy 'sympy>=1.14,<1.15'
	$(BIN)/python -m symdiv.symbolic.codegen
	$(MAKE) .venv/built
	$(BIN)/pip install --quiet matplotlib scikit-learn
	$(BIN)/python -m symdiv.proofs docs
	$(BIN)/python tools/api.py

accuracy: .venv/test
	$(BIN)/python -m tools.accuracy $(ONLY)

bench: .venv/bench
	$(BIN)/python benchmarks/run.py $(ONLY)

sizes: .venv/test
	$(BIN)/python benchmarks/sizes.py $(ONLY)

# These take minutes each; docs/installing.md says what they need.
check-builds: $(BUILDS)

$(BUILDS): sdist
	tools/check-build $(@:check-%=%) $(TESTS)

sanitize: sdist
	tools/check-build sanitize $(or $(TESTS),$(COMPILED_TESTS))

sdist: .venv/test
	rm -rf build/sdist *.egg-info
	$(BIN)/python -m build --quiet --sdist --outdir build/sdist

clean:
	rm -rf .venv build dist *.egg-info
	find symdiv -name '*.so' -delete

.venv/created:
	$(PYTHON) -m venv .venv
	touch $@

.venv/built: .venv/created pyproject.toml setup.py $(NATIVE)
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/test .venv/bench: .venv/created pyproject.toml setup.py $(NATIVE)
	$(BIN)/pip install --quiet --editable '.[$(@F)]'
	touch .venv/built $@
