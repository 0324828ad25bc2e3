# For example: make bench BENCH_FLAGS='--only calls,threads --peers pytorch'
.PHONY: bench
bench: python-module
	$(PYTHON) benches/run.py --library $(BUILD)/lib/libTHC.so.0 --build $(BUILD)/bench $(BENCH_FLAGS)
