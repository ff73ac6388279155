PYTHON ?= python3
BIN := .venv/bin
WHICH := not slow

.PHONY: run test test-all pytest lint lint-js wheel-check benchmark assets

run: .venv/installed
	$(BIN)/streamlit run app.py

# The tests often wait, for a browser or a worker, so the other checks run beside them.
test: .venv/browser
	$(MAKE) --jobs 2 --keep-going --output-sync pytest lint $(ALSO)

test-all:
	$(MAKE) test WHICH=

pytest: .venv/browser
	$(BIN)/pytest -q -n 2 --dist worksteal -m '$(WHICH)'

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Needs Node.js.
lint-js: node_modules/.package-lock.json
	npm run --silent lint

wheel-check: .venv/browser
	$(BIN)/python -m tools.check_install

benchmark: .venv/browser
	$(BIN)/pip install -e '.[benchmark]'
	for name in speed tables pixels own_code classroom learning ablation planning search off_policy project lessons peers; do $(BIN)/python -m benchmarks.$$name || exit 1; done

assets: .venv/browser
	$(BIN)/python -m tools.results
	$(BIN)/python -m tools.bundle
	$(BIN)/python -m tools.pictures
	$(BIN)/python -m tools.thumbnails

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

node_modules/.package-lock.json: package-lock.json
	npm ci --ignore-scripts --no-audit --no-fund --loglevel=error
