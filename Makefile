PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --constraints constraints.txt
# An idle thread of OpenBLAS would spin, on a core that another test needs.
PYTEST := OPENBLAS_THREAD_TIMEOUT=4 $(BIN)/pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder
# Bytecode is compiled on first import, since two thirds of what is installed is never imported.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-slow test-all lint bench paper constraints types pictures

run: .venv/.run
	$(BIN)/slda serve --demo $(ARGS)

test: .venv/.kernels
	$(PYTEST) $(ARGS)

test-slow test-all: test-%: .venv/.kernels
	.ci/lowest & lowest=$$!; $(PYTEST) --$* $(ARGS); status=$$?; wait $$lowest && exit $$status

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-logo
	$(BIN)/mypy
	.ci/javascript/check

bench: .venv/.bench .venv/.bertopic
	$(BIN)/python -m benchmarks $(if $(CORPORA),--corpora "$(CORPORA)") $(ARGS)

paper: .venv/.bench
	$(BIN)/python -m benchmarks.paper $(if $(CORPORA),--corpora "$(CORPORA)") $(ARGS)

types: .venv/.dev
	$(BIN)/python -m tools.reply_types
	$(BIN)/python -m tools.warning_codes

pictures: .venv/.dev
	$(BIN)/python -m tools.pictures $(ARGS)

constraints: $(BIN)/uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --all-extras --group dev \
		--group bench --no-header --no-annotate pyproject.toml --output-file constraints.txt

# A pip of the environment's own takes seconds to install, so it is the second choice.
$(BIN)/uv:
	$(PYTHON) -m venv --without-pip .venv
	$(PYTHON) -m pip --python $(BIN)/python install --quiet uv || \
		($(BIN)/python -m ensurepip && $(BIN)/python -m pip install --quiet uv)

.venv/.run: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) --editable ".[documents,parquet,embeddings]"
	touch $@

.venv/.dev: .venv/.run
	$(INSTALL) --editable ".[dask]" --group dev
	touch $@

.venv/.kernels: .venv/.dev
	$(BIN)/python -m tests.support.warmed >/dev/null
	touch $@

.venv/.bench: .venv/.run
	$(INSTALL) --editable ".[dask]" --group bench
	touch $@

.venv/.bertopic: pyproject.toml | $(BIN)/uv
	$(BIN)/uv venv --quiet --seed --allow-existing --python $(BIN)/python .venv/bertopic
	.venv/bertopic/bin/pip install --quiet --group bertopic
	touch $@
