PYTHON ?= python3
BIN := .venv/bin

.PHONY: cpu run test test-postgres lint install
PYTEST := $(BIN)/pytest --dist=worksteal

# On Linux, the package index has only the build of PyTorch that brings CUDA along.
cpu:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt torch --index-url https://download.pytorch.org/whl/cpu

run: install
	$(BIN)/omethi serve --demo $(ARGS)

# Many tests wait for other processes, so three at once keep two cores busy.
test: install
	OMP_NUM_THREADS=1 $(PYTEST) --numprocesses=3 $(ARGS)

# The tests that touch a database, on private PostgreSQL and Redis servers.
test-postgres: install
	OMP_NUM_THREADS=1 $(BIN)/python -m tests.servers $(PYTEST) --numprocesses=2 -m 'not long' $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/django-admin makemigrations --check --dry-run --pythonpath=. --settings=tests.settings

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
