# PREBUILT names a build folder to take as it is, without running cargo.
.PHONY: wheels

wheels: export THC_BUILT = $(or $(PREBUILT),$(BUILD))
wheels: export THC_PACKAGES = $(BUILD)/packages
wheels: $(if $(PREBUILT),,notices)
	rm -f "$$THC_PACKAGES"/thc_torch-*.whl
	PYTHON='$(PYTHON)' python/wheels.sh "$$THC_BUILT" "$$THC_PACKAGES"
