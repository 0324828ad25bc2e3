# PREBUILT names a build folder to take as it is, without running cargo.
.PHONY: python-module wheels

# The package as the tests and benchmarks import it, with $(BUILD)/python-module on PYTHONPATH.
python-module: library
	$(CARGO) build --release --locked --manifest-path python/thc/Cargo.toml --target-dir $(TARGETS)/python
	rm -rf $(BUILD)/python-module && mkdir -p $(BUILD)/python-module/thc/lib
	cp -RL python/thc/thc $(BUILD)/python-module
	cp $(TARGETS)/python/release/libthc_python.so $(BUILD)/python-module/thc/_native.abi3.so
	ln -s ../../../lib/libTHC.so.0 $(BUILD)/python-module/thc/lib
	CARGO='$(CARGO)' CARGO_TARGET_DIR=$(TARGETS)/python packaging/notices.sh python/thc >$(BUILD)/python-module/NOTICES

wheels: export THC_BUILT = $(or $(PREBUILT),$(BUILD))
wheels: export THC_PACKAGES = $(BUILD)/packages
wheels: $(if $(PREBUILT),,python-module notices)
	@$(PYTHON) packaging/get_tool.py '$(TOOLS)' auditwheel
	rm -f "$$THC_PACKAGES"/*.whl
	PYTHON='$(PYTHON)' python/wheels.sh "$$THC_BUILT" "$$THC_PACKAGES"
