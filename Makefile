PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint check-wheel check-git-install

demo: .venv/.core
	$(BIN)/gdlc learn ba-shapes --no-known-labels --format table

test: lint
	$(BIN)/pytest -n 2 --dist loadfile

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

check-wheel: .venv/.dev
	tests/check_install.sh wheel

check-git-install: .venv/.dev
	tests/check_install.sh git

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.core: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@ .venv/.core
