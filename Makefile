# A short front for CMake. Pass its options in CMAKE_FLAGS, as in CMAKE_FLAGS=-DCAUSEWAY_CUDA=OFF.
BUILD ?= build
PREFIX ?= /usr/local
# Debian's own, which sees Debian's pytest.
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)
JOBS = $(if $(findstring jobserver,$(MAKEFLAGS)),,-j$(shell nproc))
MAKEFLAGS += --no-print-directory

.PHONY: all deps demo test test-gpu test-real fuzz test-packages stress lint format bench install uninstall wheel deb clean

all: $(BUILD)/Makefile
	@$(MAKE) -C $(BUILD) $(JOBS)

$(BUILD)/Makefile:
	@tools/install-deps build
	cmake -S . -B $(BUILD) -G "Unix Makefiles" -DCMAKE_INSTALL_PREFIX=$(PREFIX) $(CMAKE_FLAGS)

deps:
	@tools/install-deps build

demo: all
	$(CC) -O2 -g -pthread -Iinclude examples/heat.c -o $(BUILD)/heat -lm
	$(BUILD)/bin/causeway run --force -o $(BUILD)/heat.cway -- $(BUILD)/heat

test: all
	@tools/install-deps test
	@tools/install-playwright $(BUILD) $(PYTHON)
	@$(MAKE) -C $(BUILD) $(JOBS) unit-tests
	cd $(BUILD) && ctest --output-on-failure
	CAUSEWAY_TEST_BUILD=$(BUILD) $(PYTHON) -m pytest tests
	$(PYTHON) tests/fuzz/run.py --build $(BUILD)

# Each of TARGETS, by default all, for FUZZ_SECONDS. What it learns is kept for the next time.
FUZZ_SECONDS ?= 60
fuzz:
	@tools/install-deps test
	$(PYTHON) tests/fuzz/run.py --build $(BUILD) --seconds $(FUZZ_SECONDS) $(TARGETS)

# Needs an NVIDIA GPU and nvcc, and builds nothing, so it also suits a copy of a built tree.
test-gpu:
	CAUSEWAY_TEST_BUILD=$(BUILD) python3 -m pytest tests/test_cuda.py tests/test_findings_cuda.py tests/test_causal_gpu.py

# Real programs must behave under Causeway as they do alone. CPython's tests take long.
test-real: all
	@tools/install-deps test-real
	CAUSEWAY_TEST_BUILD=$(BUILD) $(PYTHON) -m pytest tests/real

# Builds every kind of package and tries each. Needs root, the network and three whole builds.
test-packages:
	@tools/install-deps test-packages
	$(PYTHON) -m pytest tests/packages

# Kills runs at random moments, and repeats the hard programs while every core is busy.
KILLS ?= 1000
ROUNDS ?= 50
stress: all
	@tools/install-deps test
	CAUSEWAY_TEST_BUILD=$(BUILD) CAUSEWAY_TEST_KILLS=$(KILLS) CAUSEWAY_TEST_ROUNDS=$(ROUNDS) \
		$(PYTHON) -m pytest --tries 1 tests/test_kills.py tests/stress_programs.py

lint: all
	@tools/install-deps lint
	tools/lint $(BUILD)

format:
	tools/lint $(BUILD) --fix

bench: all
	@tools/install-deps bench
	@tools/install-playwright $(BUILD) $(PYTHON)
	$(PYTHON) bench/run.py --build $(BUILD) $(ROWS)

install: all
	cmake --install $(BUILD) --prefix $(PREFIX)

uninstall:
	xargs -d '\n' -I {} rm -f $(DESTDIR){} <$(BUILD)/install_manifest.txt

wheel:
	@tools/install-deps package
	packaging/make-wheel $(BUILD)

deb: all
	@tools/install-deps package
	packaging/make-deb $(BUILD)

clean:
	rm -rf $(BUILD)
