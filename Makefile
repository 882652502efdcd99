PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
INSTALL = $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: demo test lint benchmark

demo: $(VENV)/.has-package
	$(BIN)/likelier decide examples/applicants.csv --history examples/loans.csv --target outcome \
	    --loss examples/loss.csv --refer 800 --max-refer 20

test: $(VENV)/.has-test
	$(BIN)/pytest -q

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
	$(INSTALL) --editable '.[$*]'
	touch $@
