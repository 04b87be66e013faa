# Every target does its own set-up, which takes a moment once it has been done.
BIN := .venv/bin
ONLY ?= judge formulas files window

.PHONY: setup setup-dev run test bench

setup:
	@scripts/setup.sh

setup-dev:
	@scripts/setup.sh --dev

run: setup
	$(BIN)/steprail demo

test: setup-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest

# One benchmark that misses its target does not hide the figures of the others.
bench: setup-dev
	@status=0; for name in $(ONLY); do \
		echo "== $$name"; $(BIN)/python tests/bench/$$name.py || status=1; \
	done; exit $$status
