# Each target creates the environment that it needs in .venv.
PYTHON ?= python3
BIN := .venv/bin
NATIVE := $(shell find symdiv -name '*.pyx' -o -name '*.px[di]' -o -name '*.[ch]')

.PHONY: demo test lint generate bench clean

demo: .venv/built
	$(BIN)/symdiv demo

test: lint
	$(BIN)/pytest -n auto --dist loadfile

lint: .venv/test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# The kernels come first and need no build, so that a broken one can be regenerated.
generate: .venv/created
	$(BIN)/pip install --quiet numpy 'sympy>=1.14,<1.15'
	$(BIN)/python -m symdiv.symbolic.codegen
	$(MAKE) .venv/built
	$(BIN)/python -m symdiv.proofs docs

bench: .venv/bench
	$(BIN)/python benchmarks/kernels.py
	$(BIN)/python benchmarks/fits.py
	$(BIN)/python benchmarks/compiled.py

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
