PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint benchmark

demo: .venv/product
	$(BIN)/dacs run stove

test: .venv/development
	$(BIN)/pytest

lint: .venv/development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: .venv/development
	$(BIN)/python benchmarks/frame.py
	$(BIN)/python benchmarks/crowd.py
	$(BIN)/python benchmarks/reading.py
	$(BIN)/python benchmarks/ik.py
	$(BIN)/python benchmarks/remote.py
	$(BIN)/python benchmarks/startup.py

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/product: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet -c constraints.txt -e .
	touch $@

.venv/development: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet -c constraints.txt -e '.[dev]'
	touch $@
