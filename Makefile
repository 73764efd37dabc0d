# A thin front for CMake. Pass its options as CMAKE_FLAGS='-DGEMMSCOPE_WERROR=ON'.
JOBS ?= $(shell nproc)
MAKEFLAGS += --no-print-directory

.PHONY: all configure test demo clean

all: configure
	@cmake --build build --parallel $(JOBS) --target gemmscope_command gs_shim

configure:
	@scripts/unpack-dependencies build/deps
	@cmake -S . -B build --log-level=WARNING $(CMAKE_FLAGS)

test: configure
	@cmake --build build --parallel $(JOBS)
	@ctest --test-dir build --parallel $(JOBS) --output-on-failure

demo: all
	@cmake --build build --parallel $(JOBS) --target example_tour
	@scripts/demo build

clean:
	rm -rf build
