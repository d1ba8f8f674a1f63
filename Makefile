PYTHON ?= python3
BIN := .venv/bin
PIP_INSTALL := $(BIN)/python -m pip install --prefer-binary

# On Linux, PyTorch's default build brings gigabytes of CUDA packages, which only an NVIDIA GPU can use.
# TORCH=cpu or TORCH=default overrides the choice.
TORCH ?= $(shell [ "$$(uname)" = Linux ] && ! nvidia-smi -L >/dev/null 2>&1 && echo cpu || echo default)
CPU_TORCH := torch==2.13.0+cpu
CPU_TORCH_INDEX ?= https://download.pytorch.org/whl/cpu

.PHONY: demo test lint imports

demo: .venv/.installed
	$(BIN)/convolens demo

# Compiling first spares every process that a test starts from doing so, where Python is told to keep no bytecode.
test: .venv/.installed
	$(BIN)/python -m compileall -q core pipelines pages
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest -n 2 --dist loadgroup --no-loadscope-reorder

lint: imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# From `.typing`, where the folders have the names that they are imported by.
imports: .venv/.installed
	cd .typing && $(abspath $(BIN))/lint-imports --config ../pyproject.toml --no-cache --no-logo

# The CPU build comes from pip's own sources where they have it, as a mirror may, and otherwise from PyTorch's index.
.venv/.installed: pyproject.toml requirements.txt
	$(PYTHON) -m venv .venv
ifeq ($(TORCH),cpu)
	$(PIP_INSTALL) --no-deps $(CPU_TORCH) 2>/dev/null \
		|| $(PIP_INSTALL) --no-deps --retries 1 --timeout 15 --index-url $(CPU_TORCH_INDEX) $(CPU_TORCH) \
		|| { echo "PyTorch's CPU build could not be installed. For the larger default one, add TORCH=default."; exit 1; }
endif
	$(PIP_INSTALL) -e ".[dev]"
	touch $@
