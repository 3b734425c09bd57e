PYTHON ?= python3
BIN := .venv/bin
PEERS := .venv-peers/bin
LOWEST := .venv-lowest/bin
SETTINGS := pyproject.toml constraints.txt

.PHONY: leaderboard install test lint test-packaging test-lowest test-peers acceptance benchmark compare docs

leaderboard: install
	$(BIN)/forecast-bench run --all

install: .venv/.installed

test: .venv/.developing
	$(BIN)/pytest -n auto --dist worksteal

lint: .venv/.developing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test-packaging: .venv/.developing
	$(BIN)/pytest -m 'packaging and not acceptance'

# Quick tests that between them reach every dependency, at the lowest versions that we declare.
test-lowest: .venv-lowest/.installed
	$(LOWEST)/pytest -n auto --dist worksteal @tests/lowest.txt

# The bridges against the real libraries, and the rest of the suite on pandas 2.2.
test-peers: .venv-peers/.installed
	$(PEERS)/pytest -n auto --dist worksteal -m 'not (acceptance or packaging)'

acceptance: .venv/.developing
	$(BIN)/pytest -m 'acceptance and not peers'

benchmark: .venv/.developing
	$(BIN)/python -m benchmarks.gate $(BASE)

compare: install .venv-peers/.installed
	$(BIN)/python -m benchmarks.compare $(TOPICS)

docs: .venv/.developing
	$(BIN)/python -m tests.docs.reference

.venv/.installed: $(SETTINGS)
	$(PYTHON) -m venv .venv
	sh .ci/install $(BIN)/pip keras torch
	$(BIN)/python -m compileall -q core plugins
	touch $@

.venv/.developing: .venv/.installed
	sh .ci/install $(BIN)/pip dask dev
	touch $@

# Without keras and torch, which are gigabytes. The test tools need not be old.
.venv-lowest/.installed: $(SETTINGS)
	$(PYTHON) -m venv --clear .venv-lowest
	$(LOWEST)/pip install -q -c constraints.txt hypothesis polars pytest pytest-xdist uv
	$(LOWEST)/uv pip install -q --python $(LOWEST)/python --resolution lowest-direct \
		--upgrade --only-binary :all: -e '.[dask]'
	touch $@

.venv-peers/.installed: $(SETTINGS) benchmarks/compare/peers.txt
	$(PYTHON) -m venv .venv-peers
	$(PEERS)/pip install -q -r benchmarks/compare/peers.txt -e '.[dask,dev]'
	touch $@
