# Everything is built under $(BUILD), and Rust's own files under target/.
BUILD ?= build
CARGO ?= cargo
PYTHON ?= python3
JOBS ?= $(shell nproc)

WARNINGS := -Wall -Wextra -Werror
TOOLS := $(abspath $(BUILD))/tools
export PATH := $(TOOLS)/bin:$(PATH)

.PHONY: all library headers demo test test-rust test-c lint lint-rust lint-python lint-go lint-c cmake clean
all: library

library:
	CARGO='$(CARGO)' CC='$(CC)' AR='$(AR)' packaging/build.sh $(BUILD)

headers:
	THC_UPDATE_HEADERS=1 $(CARGO) test --locked --test headers

demo: library
	$(CC) -std=c99 $(WARNINGS) -DTHC_NO_CUDA_HEADERS -Iinclude examples/demo.c -L$(BUILD)/lib -lTHC \
		-Wl,-rpath,'$$ORIGIN/../lib' -o $(BUILD)/bin/demo
	$(BUILD)/bin/demo

test: test-rust test-c

test-rust:
	$(CARGO) test --locked

# The tests of the packages look for the notices.
test-c: python-module notices cmake
	cmake -S c_tests -B $(BUILD)/c_tests -DTHC_LIBRARY='$(abspath $(BUILD))/lib/libTHC.so.0' \
		-DTHC_TEST_WRAPPER= $(CMAKE_FLAGS)
	cmake --build $(BUILD)/c_tests --parallel $(JOBS)
	cd $(BUILD)/c_tests && ctest --output-on-failure --parallel $(JOBS) $(CTEST_FLAGS)

lint: lint-rust lint-python lint-go lint-c

# By file, because `cargo fmt` does not find modules that a macro declares.
lint-rust:
	git ls-files -z '*.rs' | xargs -0 rustfmt --edition 2024 --check
	$(CARGO) clippy --locked --all-targets -- -D warnings
	$(CARGO) clippy --locked --manifest-path tests/fuzz/Cargo.toml --target-dir $(TARGETS) --no-default-features \
		-- -D warnings
	$(CARGO) clippy --locked --manifest-path python/thc/Cargo.toml --target-dir $(TARGETS)/python -- -D warnings

# Tests need no annotations. matplotlib is there for its types. mypy takes one module of a name at a time.
lint-python:
	@$(PYTHON) packaging/get_tool.py '$(TOOLS)' ruff mypy matplotlib
	ruff check
	ruff format --check
	git ls-files -z '*.py' '*.pyi' ':!:*tests/*' ':!:python/thc/hatch_build.py' | xargs -0 mypy --strict
	mypy --strict python/thc/hatch_build.py

lint-go:
	cd examples/go && unformatted=$$(gofmt -d .) && echo "$$unformatted" && test -z "$$unformatted"
	cd examples/go && CPATH='$(CURDIR)/include' go vet ./...

# What thc-torch compiles on a user's machine, where a warning must stop nothing.
lint-c:
	cd python/thc-torch/thc_torch && $(CC) -std=gnu99 -fsyntax-only $(WARNINGS) -DPYTHON=0 -DSCRIPT=0 -DSTARTUP=0 \
		_compiler/preload.c _startup/operands.c
	for key in float long; do \
		$(CXX) -std=c++11 -fsyntax-only $(WARNINGS) -DKEY=$$key python/thc-torch/thc_torch/_mends/ties.cpp || exit; \
	done

cmake:
	@$(PYTHON) packaging/get_tool.py '$(TOOLS)' cmake

clean:
	rm -rf $(BUILD)
	$(CARGO) clean

-include packaging/install.mk benches/bench.mk tests/reliability.mk python/wheels.mk
