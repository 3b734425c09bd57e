PYTHON ?= python3
BIN := .venv/bin
PEERS := .venv-peers/bin
SETTINGS := pyproject.toml constraints.txt

.PHONY: leaderboard install test lint test-packaging test-peers acceptance benchmark compare docs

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
	$(BIN)/pip install -q -c constraints.txt -e '.[keras,torch]'
	$(BIN)/python -m compileall -q core plugins
	touch $@

.venv/.developing: .venv/.installed
	$(BIN)/pip install -q -c constraints.txt -e '.[dask,dev]'
	touch $@

.venv-peers/.installed: $(SETTINGS) benchmarks/compare/peers.txt
	$(PYTHON) -m venv .venv-peers
	$(PEERS)/pip install -q -r benchmarks/compare/peers.txt -e '.[dask,dev]'
	touch $@
