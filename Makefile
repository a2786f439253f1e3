PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
# Without npm, the pages are left out and their tests say so. CI insists on them.
ifneq ($(CI)$(shell command -v npm),)
NPM := npm --prefix frontend --loglevel error
else
NPM := @echo "npm is missing, so this is skipped: npm"
endif
MODULES := frontend/node_modules/.package-lock.json

.PHONY: demo test lint pages benchmarks

demo: .venv/installed
	$(BIN)/trailwise demo

# The Spark tests run in one process, so that they share one cluster.
test: lint pages
	$(NPM) test
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile --ignore tests/spark
	$(BIN)/pytest tests/spark

lint: .venv/installed-dev $(MODULES)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(NPM) run check

pages: $(MODULES)
	$(NPM) run build

benchmarks: .venv/installed-dev pages
	status=0; for script in $(filter-out %/false_discoveries.py,$(wildcard benchmarks/[a-z]*.py)); do $(BIN)/python $$script || status=1; done; exit $$status

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[dev]'
	touch $@ .venv/installed

$(MODULES): frontend/package-lock.json
	$(NPM) ci --ignore-scripts --no-audit --no-fund
