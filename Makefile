PYTHON ?= python3
BIN := .venv/bin
NEWEST := .tools/newest-python/venv/bin

.PHONY: demo test lint test-newest test-public test-real bench

demo: .venv/ready
	$(BIN)/python -m tests.tools.demo

test: .venv/ready
	$(BIN)/pytest -q -n auto

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	for system in linux darwin win32; do \
		$(BIN)/mypy --platform $$system --cache-dir .mypy_cache/$$system || exit; done

test-newest:
	.ci/install-newest-python
	$(NEWEST)/python --version
	$(NEWEST)/python -m tests.tools.demo
	$(NEWEST)/pytest -q -n auto tests/agent tests/clients tests/guards/test_write.py

test-public: export REFCOORD_PUBLIC_MODULES = 1
test-public: .venv/ready
	$(BIN)/python -m tests.tools.demo
	$(BIN)/pytest -q -n auto tests/agent tests/clients tests/guards/test_write.py

test-real: .venv/ready
	tests/real/install-tools
	$(BIN)/pytest -q tests/real

bench: .venv/ready
	$(BIN)/python -m tests.tools.bench $(ONLY)

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev,mcp]'
	touch $@
