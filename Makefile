PYTHON ?= python3
LLAMA_FLAGS ?= -DLLAVA_BUILD=OFF

.PHONY: demo test lint appliance reference

demo: .venv-demo/installed
	mkdir -p demo
	@# Status 3 means that a record was not scored: one of the notes is in Spanish.
	.venv-demo/bin/mhscore batch examples/notes.jsonl -o demo/notes.scores.jsonl --overwrite || [ $$? = 3 ]
	@.venv-demo/bin/python examples/show.py demo/notes.scores.jsonl && echo
	.venv-demo/bin/mhscore report demo/notes.scores.jsonl --input examples/notes.jsonl --overwrite

test: .venv/installed
	@# Idle threads must sleep, or they would take the other worker's core.
	OMP_WAIT_POLICY=passive .venv/bin/pytest -q -n 2 --dist loadfile

lint: .venv/installed
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports --no-cache

# For example: make appliance FLAVOUR=gpu EXTRAS=llm BUNDLES=bundles/llm KEY=~/.ssh/mhscore_signing
appliance: .venv-appliance/installed
	.venv-appliance/bin/python packaging/appliance.py $(FLAVOUR) \
		$(EXTRAS:%=--extra %) $(BUNDLES:%=--bundle %) $(KEY:%=--key %)

reference: .venv-demo/installed
	.venv-demo/bin/python packaging/command_reference.py

.venv-appliance/installed: pyproject.toml
	$(PYTHON) -m venv .venv-appliance
	.venv-appliance/bin/pip install -q -e ".[appliance]"
	touch $@

.venv-demo/installed: pyproject.toml
	$(PYTHON) -m venv .venv-demo
	.venv-demo/bin/pip install -q -e .
	touch $@

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	CMAKE_ARGS="$(LLAMA_FLAGS)" .venv/bin/pip install -q torch==2.13.0 -e ".[dev]"
	touch $@
