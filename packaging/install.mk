# PREBUILT names a build folder to take as it is, without running cargo.
PREFIX ?= /usr/local
PREBUILT ?=

.PHONY: notices install package test-packages

notices: library
	CARGO='$(CARGO)' CC='$(CC)' AR='$(AR)' packaging/notices.sh >$(BUILD)/notices.part
	mv $(BUILD)/notices.part $(BUILD)/THIRD-PARTY-NOTICES

# Paths go by the environment, where spaces and quotes need no care. Not every shell expands the ~ in PREFIX=~/dir.
install package: export THC_BUILT = $(or $(PREBUILT),$(BUILD))
install: export THC_PREFIX = $(DESTDIR)$(subst ^^,,$(subst ^^~/,$(HOME)/,^^$(PREFIX)/))
package: export THC_PACKAGES = $(BUILD)/packages

install: $(if $(PREBUILT),,notices)
	packaging/install.sh "$$THC_BUILT" "$$THC_PREFIX"

package: $(if $(PREBUILT),,notices)
	packaging/package.sh "$$THC_BUILT" "$$THC_PACKAGES"

# The ways in that compile the crate again. `make test` has the others.
test-packages: library cmake
	$(PYTHON) packaging/tests/test_from_source.py --verbose
