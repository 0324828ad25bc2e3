# The longer checks. docs/reliability.md describes them.
SEED ?= 0
SEEDS ?= 4200
FUZZ_SECONDS ?= 60

# Other flags would rebuild everything, so the fuzzer has a target folder of its own.
TARGETS := $(abspath $(or $(CARGO_TARGET_DIR),target))
HOST_TRIPLE = $(shell $(CARGO) -vV | sed -n 's/^host: //p')
COVERAGE_FLAGS := -Cpasses=sancov-module \
	$(addprefix -Cllvm-args=-sanitizer-coverage-,level=4 inline-8bit-counters pc-table trace-compares)

.PHONY: simulate test-interleavings fuzz

simulate:
	THC_SIM_SEED=$(SEED) THC_SIM_SEEDS=$(SEEDS) $(CARGO) test --locked --test simulation random_programs -- --nocapture

# Only the unit tests themselves are compiled for shuttle, and by Clippy, which lints them in the same pass.
test-interleavings:
	program=$$(RUSTC_WORKSPACE_WRAPPER=clippy-driver $(CARGO) rustc --locked --lib --profile test \
		--message-format json-render-diagnostics -- --cfg shuttle -D warnings | \
		sed -n 's/.*"executable":"\([^"]*\)".*/\1/p') && "$${program:?it does not build}" interleavings

# With --target, the flags do not reach build scripts.
fuzz:
	@mkdir -p $(BUILD)/fuzz/corpus
	cp tests/traces/format_version_1.trace $(BUILD)/fuzz/corpus
	gzip -c tests/traces/format_version_1.trace > $(BUILD)/fuzz/corpus/compressed
	printf '1.5 GiB' > $(BUILD)/fuzz/corpus/size
	RUSTFLAGS="$(COVERAGE_FLAGS)" $(CARGO) run --locked --manifest-path tests/fuzz/Cargo.toml \
		--target $(HOST_TRIPLE) --target-dir $(TARGETS)/fuzz -- \
		-max_total_time=$(FUZZ_SECONDS) -max_len=512 -artifact_prefix=$(BUILD)/fuzz/ $(BUILD)/fuzz/corpus
