PYTHON ?= python3
BIN := .venv/bin

.PHONY: lab test check benchmark

lab: .venv/installed
	$(BIN)/covarlab lab covarlab-notebooks $(OPTIONS)

# Two processes fill two cores, so BLAS's threads would only spin. Dozens of kernels start, so bytecode is worth keeping.
test: .venv/installed
	OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -n 2 --dist loadgroup --no-loadscope-reorder $(OPTIONS)

# mypy does not follow an editable install's mapping of folders, so it reads links laid out as installed.
check: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/typed && mkdir -p build/typed/covarlab
	ln -s "$(CURDIR)"/covarlab/* "$(CURDIR)/widgets" "$(CURDIR)/data" "$(CURDIR)/notebooks" build/typed/covarlab
	ln -s "$(CURDIR)/benchmarks" "$(CURDIR)/fitting" build/typed
	cd build/typed && ../../$(BIN)/mypy --config-file ../../pyproject.toml --cache-dir ../../.mypy_cache covarlab benchmarks fitting

benchmark: .venv/installed
	$(BIN)/python -m benchmarks.speed

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "covarlab needs Python 3.11 or later: make PYTHON=python3.11")'
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
