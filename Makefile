PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
INSTALL = $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
# pgmpy, a peer, runs on Python 3.15 but does not yet say so.
FLAGS_bench = --ignore-requires-python

.PHONY: demo test bounds lint benchmark

demo: $(VENV)/.has-package
	$(BIN)/likelier decide examples/applicants.csv --history examples/loans.csv --target outcome \
	    --loss examples/loss.csv --refer 800 --max-refer 20

test: $(VENV)/.has-test
	$(BIN)/pytest -q

bounds: $(VENV)/.has-test
	NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=$(VENV)/checked-kernels $(BIN)/pytest -q

lint: $(VENV)/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: $(VENV)/.has-bench
	$(BIN)/python -m benchmarks $(DATA)

$(VENV)/.has-package: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) --editable .
	touch $@

$(VENV)/.has-%: $(VENV)/.has-package
	$(INSTALL) $(FLAGS_$*) --editable '.[$*]'
	touch $@
