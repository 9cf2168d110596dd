PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt
# A first run compiles the engine and the default dispatcher, and keeps them for all later ones.
COMPILE := $(BIN)/desim run city --set claims.until=1h --json >/dev/null

.PHONY: demo test lint reference

demo: .venv/.product
	$(BIN)/desim run city --out demo/run --overwrite
	$(BIN)/desim plot demo/run --overwrite
	$(BIN)/desim compare city -d hungarian -d insertion -d lookahead --seeds 5 --out demo/comparison --overwrite
	$(BIN)/desim report demo/comparison --out demo/report.html --overwrite

test: lint
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/.development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy desim dispatchers

reference: .venv/.development
	$(BIN)/python tests/reference_pages.py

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
