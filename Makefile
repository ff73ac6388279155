PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint lint-js wheel-check benchmark assets

run: .venv/installed
	$(BIN)/streamlit run app.py

test: lint .venv/browser
	$(BIN)/pytest -q -n 2 --dist loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Needs Node.js.
lint-js:
	npx --yes @biomejs/biome@2.3.8 ci --error-on-warnings visualizer

wheel-check: .venv/installed-dev
	$(BIN)/python -m tools.check_install

benchmark: .venv/browser
	$(BIN)/pip install -e '.[benchmark]'
	for name in speed own_code classroom learning planning lessons peers; do $(BIN)/python -m benchmarks.$$name || exit 1; done

assets: .venv/browser
	$(BIN)/python -m tools.results
	$(BIN)/python -m tools.bundle
	$(BIN)/python -m tools.pictures

# Naming another PYTHON starts afresh, and so does a first attempt that failed.
BUILT_WITH := $(shell cat .venv/installed 2>/dev/null)
ifeq ($(origin PYTHON),file)
PYTHON := $(or $(BUILT_WITH),$(PYTHON))
endif
ifneq ($(PYTHON),$(BUILT_WITH))
.PHONY: .venv/installed
AFRESH := --clear
endif

.venv/installed: pyproject.toml requirements.txt
	$(PYTHON) -m venv $(AFRESH) .venv
	$(BIN)/pip install -r requirements.txt
	echo '$(PYTHON)' > $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install -e '.[dev]'
	touch $@

.venv/browser: .venv/installed-dev
	command -v chromium || $(BIN)/playwright install chromium
	touch $@
