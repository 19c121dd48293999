PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test bench

run: .venv/installed
	$(BIN)/tokenizer-lab $(ARGS)

test: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy
	$(BIN)/pytest -n 2 --dist loadgroup $(ARGS)

bench: .venv/installed-bench
	$(BIN)/python -m benchmarks $(ARGS)

.venv/installed: requirements.txt pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -e .
	touch $@

.venv/installed-%: requirements.txt pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -e ".[$*,cluster]"
	touch $@

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(None if sys.version_info >= (3, 11) else "Needs Python 3.11 or newer: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
