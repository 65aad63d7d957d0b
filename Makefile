PYTHON ?= python3
CORES ?= 2
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: example test test-slow lint docs lock schema

example: .venv/installed
	$(BIN)/snakemake example --cores $(CORES)

test: lint
	$(BIN)/pytest -n $(CORES) -m "not slow"

test-slow: .venv/installed
	$(BIN)/pytest -n $(CORES) -m slow

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

docs: .venv/installed
	rm -rf build/pages
	mkdir -p build/pages/benchmarks
	cp -R README.md CHANGELOG.md config docs build/pages
	cp -R benchmarks/results build/pages/benchmarks
	$(BIN)/mkdocs build --strict

.venv/installed: envs/requirements.lock pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-deps -r envs/requirements.lock -e .
	touch $@

# Needs uv.
lock:
	uv pip compile --quiet --universal --python-version 3.11 --extra dev --no-annotate --no-header \
		pyproject.toml -o envs/requirements.lock
	$(MAKE) schema

# Writes the files that follow from others: the config's schema, and the jobs' conda environment.
schema: .venv/installed
	$(BIN)/python scripts/generate.py
