PYTHON ?= python3
SEEDS ?= 20000

.PHONY: demo test lint soak bench clean

demo: .venv-demo/installed
	.venv-demo/bin/python examples/archive.py

test: .venv/installed
	.venv/bin/python -m pytest -n auto

lint: .venv/installed
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

soak: .venv/installed
	.venv/bin/python -m tests.simulator --seeds $(SEEDS)

bench: .venv-bench/installed .venv-peers/installed
	.venv-bench/bin/python -m benchmarks --peers .venv-peers/bin/python

clean:
	rm -rf .venv .venv-bench .venv-demo .venv-peers build demo dist taskloom.egg-info

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --editable '.[test,lint]'
	touch $@

.venv-demo/installed: pyproject.toml
	$(PYTHON) -m venv .venv-demo
	.venv-demo/bin/pip install --quiet --editable .
	touch $@

.venv-bench/installed: pyproject.toml
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/pip install --quiet --editable '.[metrics,web]'
	touch $@

.venv-peers/installed: benchmarks/requirements.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --quiet --requirement $<
	.venv-peers/bin/pip install --quiet --no-deps --ignore-requires-python dura==1.3.0
	touch $@
