# PREBUILT names a build folder to take as it is, without running cargo.
.PHONY: wheels

wheels: export THC_BUILT = $(or $(PREBUILT),$(BUILD))
wheels: export THC_PACKAGES = $(BUILD)/packages
wheels: $(if $(PREBUILT),,notices)
	@$(PYTHON) packaging/get_tool.py '$(TOOLS)' auditwheel
	rm -f "$$THC_PACKAGES"/thc_torch-*.whl
	PYTHON='$(PYTHON)' python/thc-torch/wheels.sh "$$THC_BUILT" "$$THC_PACKAGES"
