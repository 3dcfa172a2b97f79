PYTHON ?= python3
FAULTS ?= 200
SEED ?= 0
BIN := .venv/bin
# The tests start many processes, and each would compile the sources again.
PYTEST := PYTHONDONTWRITEBYTECODE= $(BIN)/pytest --numprocesses 2
# These start servers, browsers and Ray, or install packages.
SYSTEM := tests/system tests/manual tests/remote tests/lab

.PHONY: demo kernels test test-slow test-system soak lowest lint benchmark

demo: .venv/product
	$(BIN)/dacs run stove

kernels: .venv/development
	PYTHONDONTWRITEBYTECODE= $(BIN)/python tests/compile_kernels.py

test: kernels
	$(PYTEST) $(SYSTEM:%=--ignore %) -m 'not slow'

test-slow: kernels
	$(PYTEST) -m slow

test-system: kernels
	$(PYTEST) $(SYSTEM)

soak: .venv/development
	PYTHONPATH=tests PYTHONDONTWRITEBYTECODE= $(BIN)/python -m system.soak $(FAULTS) $(SEED)

# A fall and a study on the lowest versions that pyproject.toml allows, outside the checkout.
lowest:
	own=$$(mktemp -d) && trap 'rm -r $$own' EXIT && $(PYTHON) -m venv $$own && $$own/bin/pip install -q uv && \
		VIRTUAL_ENV=$$own $$own/bin/uv pip install -q --resolution lowest-direct . && cd $$own && \
		bin/dacs run knockdown --format glb --film fall.png && bin/dacs sweep stove-study --set trials=8 --workers 0

lint: .venv/development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: .venv/development
	missed=0; for name in frame dynamics crowd named locomotion viewer reading ik remote startup cells world release; do \
		$(BIN)/python benchmarks/$$name.py || missed=1; done; exit $$missed

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/product: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet -c constraints.txt -e .
	touch $@

.venv/development: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet -c constraints.txt -e '.[dev]'
	touch $@
