PYTHON ?= python3
FAULTS ?= 200
SEED ?= 0
BIN := .venv/bin
# The tests start many processes, and each would compile the sources again.
PYTEST := PYTHONDONTWRITEBYTECODE= $(BIN)/pytest --numprocesses 2
# These start servers, browsers and Ray, or install packages.
SYSTEM := tests/system tests/manual tests/remote tests/lab

.PHONY: demo test test-system soak lint benchmark

demo: .venv/product
	$(BIN)/dacs run stove

test: .venv/development
	$(PYTEST) $(SYSTEM:%=--ignore %)

test-system: .venv/development
	$(PYTEST) $(SYSTEM)

soak: .venv/development
	PYTHONPATH=tests PYTHONDONTWRITEBYTECODE= $(BIN)/python -m system.soak $(FAULTS) $(SEED)

lint: .venv/development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: .venv/development
	missed=0; for name in frame dynamics crowd named locomotion viewer reading ik remote startup cells world; do \
		$(BIN)/python benchmarks/$$name.py || missed=1; done; exit $$missed

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/product: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet -c constraints.txt -e .
	touch $@

.venv/development: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet -c constraints.txt -e '.[dev]'
	touch $@
