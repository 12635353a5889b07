# `make demo` and `make test` need only git, make and Python. uv fetches 3.14 if it is missing.
PYTHON ?= python3
UV := $(shell command -v uv 2>/dev/null || echo .tools/bin/uv)
SUDO := $(shell [ "$$(id -u)" = 0 ] || echo sudo)

.PHONY: demo soc soc-ulx3s test lint simulators browser

demo: $(UV)
	@echo "Installing the locked dependencies into .venv, unless they are there."
	@$(UV) sync --quiet --locked --inexact --no-dev
	.venv/bin/thresyn demo

# The system on a chip in examples/soc: simulated, and built for a board.
BOARD ?= ulx3s-85f
soc: .venv/.examples
	.venv/bin/python -m examples.soc simulate

soc-ulx3s: .venv/.examples
	.venv/bin/python -m examples.soc build --board $(BOARD)

test: .venv/.dev simulators browser
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 .venv/bin/pytest -n auto --dist worksteal

lint: .venv/.dev
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports --no-cache

.PHONY: .venv/.examples .venv/.dev
.venv/.examples: $(UV)
	@echo "Installing the locked dependencies and the VexRiscv into .venv, unless they are there."
	@$(UV) sync --quiet --locked --inexact --no-dev --group examples

.venv/.dev: $(UV)
	@echo "Installing the locked dependencies and the test tools into .venv, unless they are there."
	@$(UV) sync --quiet --locked --inexact

.tools/bin/uv:
	@echo "Installing uv into .tools."
	@$(PYTHON) -m venv .tools || { echo "On Debian and Ubuntu, install python3-venv."; exit 1; }
	@.tools/bin/pip install --quiet uv

simulators:
	@if command -v iverilog >/dev/null && command -v icebox_vlog >/dev/null \
		&& command -v verilator >/dev/null; then :; \
	elif command -v apt-get >/dev/null; then \
		echo "Installing Icarus Verilog, Verilator and IceStorm with apt-get."; \
		$(SUDO) apt-get update -qq && $(SUDO) apt-get install -qq -y --no-install-recommends \
			iverilog verilator fpga-icestorm fpga-icestorm-chipdb; \
	elif command -v brew >/dev/null; then \
		echo "Installing Icarus Verilog, Verilator and IceStorm with Homebrew."; \
		brew install icarus-verilog verilator icestorm; \
	else \
		echo "The tests need Icarus Verilog, Verilator and IceStorm's icebox_vlog. Install them first."; exit 1; \
	fi

browser:
	@if [ -n "$$CHROMIUM" ] || [ -d "/Applications/Google Chrome.app" ] || \
		{ command -v chromium || command -v chromium-browser || command -v google-chrome; } >/dev/null; then :; \
	elif command -v apt-get >/dev/null; then \
		echo "Installing Chromium with apt-get."; \
		$(SUDO) apt-get update -qq && $(SUDO) apt-get install -qq -y --no-install-recommends \
			chromium fonts-dejavu-core; \
	elif command -v brew >/dev/null; then \
		echo "Installing Chrome with Homebrew."; \
		brew install --cask google-chrome; \
	else \
		echo "The tests need Chromium. Install it, or set CHROMIUM to its path."; exit 1; \
	fi
