# Each target sets up all it needs on a fresh Debian machine.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)
BUILD_PACKAGES := gcc libc6-dev python3-venv
TEST_PACKAGES := $(shell grep -v '^\#' tests/debian-packages.txt)
BUILD_INPUTS := pyproject.toml CMakeLists.txt $(shell find edge/kernels firmware_bridge/native -name '*.[ch]')
# Or each of the tests' processes would compile NumPy and TensorFlow anew.
unexport PYTHONDONTWRITEBYTECODE
PI_PYTHON := 3.13
# A gateway has no TensorFlow, so it exports nothing.
PI_PYTHON_TESTS := tests/edge/config tests/edge/acquisition tests/released \
	--deselect tests/released/test_models_2.py::test_the_trained_folder_exports \
	$(addprefix tests/edge/outputs/,test_metrics.py test_modbus.py test_outputs.py) \
	$(addprefix tests/edge/outputs/mqtt/,test_connection.py test_login.py test_outboxes.py test_strict_brokers.py)

# Installs those of the given Debian packages that are missing. Elsewhere it leaves them to you.
define need
	@command -v apt-get >/dev/null || exit 0; \
	missing=$$(for p in $(1); do dpkg-query -Wf '$${db:Status-Status}' $$p 2>/dev/null | grep -qx installed || echo $$p; done); \
	[ -z "$$missing" ] || { $(SUDO) apt-get update -q && \
		$(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends $$missing; }
endef

# Makes $@ a bare environment of the given Python version: conda-forge's if micromamba is here, else uv's.
define environment
	if command -v micromamba >/dev/null; then \
		micromamba create --quiet --yes --prefix $(abspath $@) --override-channels --channel conda-forge python=$(1); \
	else $(BIN)/uv venv --quiet --python $(1) $@; fi
endef

.PHONY: test-pi-python home-assistant fleet boot
.PHONY: demo test lint score acceptance bench bench-sensors bench-arm soak test-packages

demo: $(VENV)/.gateway
	$(BIN)/edge-diag demo

# Files run in their own order, or the long tutorial would start last.
test: lint test-packages
	$(BIN)/pytest --numprocesses=3 --dist=loadfile --no-loadscope-reorder

test-pi-python: $(VENV)-pi/.gateway test-packages
	$(VENV)-pi/bin/python -m pytest --quiet --numprocesses=3 $(PI_PYTHON_TESTS)

lint: $(VENV)/.development
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# For some rows only: make score ROWS="races plant --verbose"
score: $(VENV)/.development
	$(BIN)/python -m tests.scoreboard $(ROWS)

acceptance: $(VENV)/.development
	$(BIN)/pytest --capture=no --timeout=3600 tests/real_data tests/acceptance/test_*.py

# For fewer, or others: make bench PARTS="networks routing runner"
PARTS ?= default diagnose peer eccn limits sensors
bench: $(VENV)/.bench
	$(call need,binutils git qemu-user)
	$(BIN)/pytest --quiet --benchmark-quiet --benchmark-timer=time.process_time $(PARTS:%=tests/benchmarks/test_%.py) $(BENCH_FLAGS)

bench-sensors:
	$(MAKE) bench PARTS=sensors BENCH_FLAGS=--minutes=10

bench-arm: $(VENV)/.development
	$(call need,gcc-aarch64-linux-gnu git libc6-dev-arm64-cross llvm qemu-user)
	$(BIN)/python -m tests.benchmarks.arm_estimate

soak: $(VENV)/.development test-packages
	$(BIN)/python -m tests.benchmarks.soak

home-assistant: $(VENV)/.development $(VENV)-home-assistant/.installed test-packages
	HOME_ASSISTANT_PYTHON=$(abspath $(VENV)-home-assistant)/bin/python $(BIN)/pytest tests/acceptance/test_home_assistant.py

fleet: $(VENV)/.development test-packages
	$(BIN)/python -m tests.benchmarks.fleet

boot: $(VENV)/.development test-packages
	$(call need,debian-archive-keyring mmdebstrap netcat-openbsd qemu-system-x86)
	$(SUDO) $(BIN)/python -B -m pytest -p no:cacheprovider --verbose --exitfirst --timeout=3600 tests/acceptance/boot/test_boot.py

test-packages:
	$(call need,$(TEST_PACKAGES))

$(BIN)/uv:
	$(call need,$(BUILD_PACKAGES))
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet uv

$(VENV)/.gateway: $(BUILD_INPUTS) | $(BIN)/uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --reinstall-package edge-diag --editable .
	@touch $@

$(VENV)/.development: $(BUILD_INPUTS) | $(BIN)/uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --reinstall-package edge-diag --editable '.[export,dev]'
	@touch $@

$(VENV)/.bench: $(BUILD_INPUTS) | $(BIN)/uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --reinstall-package edge-diag --editable '.[bench]'
	@touch $@

$(VENV)-pi: | $(BIN)/uv
	$(call environment,$(PI_PYTHON))

$(VENV)-pi/.gateway: $(BUILD_INPUTS) | $(VENV)-pi
	$(BIN)/uv pip install --quiet --python $(@D)/bin/python --reinstall-package edge-diag --editable . \
		hypothesis pytest pytest-timeout pytest-xdist scipy trustme
	@touch $@

$(VENV)-home-assistant: | $(BIN)/uv
	$(call environment,3.14)

$(VENV)-home-assistant/.installed: tests/acceptance/home-assistant-requirements.txt | $(VENV)-home-assistant
	$(BIN)/uv pip install --quiet --python $(@D)/bin/python --requirement $<
	@touch $@
