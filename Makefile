# Every target does its own set-up, which takes a moment once it has been done.
BIN := .venv/bin
PYTHON ?= python3
ONLY ?= judge formulas files sync window reading_pane many_images finding own_work checker reference boundaries critic merge hours agreement rollouts bundle
WINDOWS := build/windows/dist
SOURCES := pyproject.toml constraints.txt \
	$(shell find app migrations packaging resources -name __pycache__ -prune -o -type f -print)

.PHONY: setup setup-dev run test manual pictures kills reward-models bench bundle dist job clean-root
.PHONY: windows test-windows test-windows-system test-gpu

setup:
	@scripts/setup.sh

setup-dev:
	@scripts/setup.sh --dev

# The demo needs no model, so it opens while llama.cpp is still being built.
run:
	@scripts/setup.sh --window-first
	$(BIN)/steprail demo

test: setup-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest
	$(MAKE) job

# The pages that follow from declarations, and the pictures of the window.
manual: setup
	$(BIN)/python scripts/manual_pages.py

pictures: setup
	$(BIN)/python scripts/manual_pictures.py

# Builds llama.cpp's Vulkan back end, and compares its results on lavapipe with the processor's.
test-gpu: setup-dev
	@scripts/setup.sh --gpu
	STEPRAIL_VULKAN="$$($(BIN)/python packaging/vulkan_part.py | tail -1)" \
		$(BIN)/pytest tests/assist/on_lavapipe.py

kills: setup-dev
	$(BIN)/python tests/durability/kills.py 1000

# Trains a process reward model with TRL, and compares Steprail's scores with transformers'.
reward-models: setup
	$(PYTHON) -m venv build/training
	build/training/bin/pip install --quiet -r tests/training/requirements.txt
	build/training/bin/python tests/training/compare.py $(BIN)/steprail

# One benchmark that misses its target does not hide the figures of the others.
# MODEL=FILE.gguf has `judge` and `rollouts` run that model instead of the starter.
bench: setup-dev $(if $(filter bundle,$(ONLY)),dist)
	@status=0; for name in $(ONLY); do \
		echo "== $$name"; MODEL="$(MODEL)" $(BIN)/python tests/bench/$$name.py || status=1; \
	done; exit $$status

# The app as a folder, dist/steprail. Its licences are the last thing to be written.
bundle: dist/steprail/Licences/README.txt

dist/steprail/Licences/README.txt: $(SOURCES)
	@scripts/setup.sh --dist
	$(PYTHON) packaging/freeze.py
	@touch $@

dist: dist/SHA256SUMS

dist/SHA256SUMS: dist/steprail/Licences/README.txt
	$(PYTHON) packaging/installers.py

# A whole job with the bundle, under strace.
job: bundle
	packaging/job.sh dist/steprail/steprail "$$(dist/steprail/steprail model get starter)"

# The same job with the .deb and with the archive, in a bare Debian. It needs root.
clean-root: dist
	packaging/clean_root.sh "$$(dist/steprail/steprail model get starter)"

# The Windows installer, built under Wine. It reaches dist/ once it has done the same job there.
windows: $(WINDOWS)/SHA256SUMS
	packaging/wine/check.sh $(WINDOWS)/*-setup.exe
	mkdir -p dist
	rm -f dist/steprail-*-windows-*
	cp $(WINDOWS)/steprail-*-windows-* dist

$(WINDOWS)/SHA256SUMS: $(SOURCES)
	@packaging/wine/setup.sh
	packaging/wine/build.sh

# The tests with Windows's Python, under Wine. TESTS=tests/system narrows them.
test-windows:
	@packaging/wine/setup.sh --dev
	packaging/wine/python -m pytest -p no:cacheprovider -rsfE $(TESTS)

# Those that touch the system. They need no model, so llama.cpp is not compiled for them.
test-windows-system:
	$(MAKE) test-windows LLAMA=none TESTS="tests/system tests/store tests/project/sync tests/durability"
