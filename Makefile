PYTHON ?= python3
BIN := .venv/bin
# uv installs in seconds what takes pip minutes. pip steps in where uv can't reach an index.
INSTALL = $(BIN)/uv pip install --python $(BIN)/python -e "$(WHAT)" \
	|| $(BIN)/python -m pip install -e "$(WHAT)"

.PHONY: run test bench

run: .venv/installed
	@echo "Starting the dashboard."
	$(BIN)/tokenizer-lab $(ARGS)

# Two of the three workers drive a browser at first, and wait for half of their time.
test: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	DENO_NO_UPDATE_CHECK=1 $(BIN)/deno lint --rules-include=eqeqeq --rules-exclude=no-window tokenizer_lab
	$(BIN)/lint-imports
	$(BIN)/mypy
	$(BIN)/pytest -n 3 --dist loadgroup $(ARGS)

bench: .venv/installed-bench .venv/peers
	$(BIN)/python -m benchmarks $(ARGS)

.venv/installed: WHAT = .
.venv/installed: requirements.txt pyproject.toml | $(BIN)/uv
	$(INSTALL)
	@echo "Compiling the trainer, which takes some seconds, once."
	$(BIN)/python -m tokenizer_lab.metrics.warming
	touch $@

.venv/installed-%: WHAT = .[$*,cluster]
.venv/installed-%: requirements.txt pyproject.toml | $(BIN)/uv
	$(INSTALL)
	touch $@

# gigatoken brings an extension of Numba, which would load into each of our own runs.
.venv/peers: | $(BIN)/uv
	$(BIN)/uv pip install --python $(BIN)/python --target $@ gigatoken

$(BIN)/uv: | $(BIN)/python
	$(BIN)/python -m pip install --quiet uv

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(None if sys.version_info >= (3, 11) else "Needs Python 3.11 or newer: make PYTHON=python3.11")'
	@echo "Making an environment in .venv, and installing into it."
	$(PYTHON) -m venv .venv
