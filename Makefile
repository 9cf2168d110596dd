PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt
# A first run compiles the engine and the default dispatcher, and keeps them for all later ones.
COMPILE := $(BIN)/desim run city --set claims.until=1h --json >/dev/null

OLDEST ?= .venv-oldest
TESTS ?= --numprocesses 2 --dist loadfile

.PHONY: demo test test-oldest lint reference pictures

demo: .venv/.product
	$(BIN)/desim run city --out demo/run --overwrite
	$(BIN)/desim plot demo/run --overwrite
	$(BIN)/desim compare city -d hungarian -d insertion -d lookahead --seeds 5 --out demo/comparison --overwrite
	$(BIN)/desim report demo/comparison --out demo/report.html --overwrite

test: lint
	$(BIN)/pytest $(TESTS)

# The same tests with each lower bound of setup.cfg as the exact version.
test-oldest:
	$(PYTHON) -m venv $(OLDEST)
	sed -nE 's/^ +([A-Za-z0-9_-]+)>=([0-9.]+).*/\1==\2/p' setup.cfg >$(OLDEST)/bounds.txt
	$(OLDEST)/bin/python -m pip install --quiet --constraint $(OLDEST)/bounds.txt --editable '.[learn,osm,cluster,dev]'
	$(OLDEST)/bin/pytest $(TESTS)

lint: .venv/.development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy desim dispatchers

reference: .venv/.development
	$(BIN)/python tests/reference_pages.py

pictures: .venv/.development
	$(BIN)/python docs/images/make.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.product: setup.cfg | $(BIN)/python
	$(INSTALL) --editable .
	$(COMPILE)
	touch $@

.venv/.development: setup.cfg constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[learn,osm,cluster,dev]'
	$(COMPILE)
	touch $@
