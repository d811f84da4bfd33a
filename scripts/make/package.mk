# SPDX-License-Identifier: GPL-2.0
# The Debian packages and the static helper, for installing on another machine.

STATIC_ARCHIVES := $(CURDIR)/build/cache/arm64/static

.PHONY: deb static
deb: ## Build the helper's Debian package and the module's DKMS package, in build/deb
	$(Q)scripts/setup build deb
	+$(Q)$(MAKE) helper
	$(Q)scripts/package/build-deb $(VERSION) build/deb
	$(Q)ls build/deb/*.deb

static: ## Build build/static/profcollectctl, for any arm64 Linux or Android
	$(Q)scripts/setup build test static guest
	$(Q)scripts/unpack arm64/static
	+$(Q)$(MAKE) $(GUEST_MAKE) build/static/profcollectctl

# The linker warns that dlopen() and GLib's user lookups may fail in a static program. The helper
# needs neither on a device, so the warnings are turned off.
build/static/profcollectctl: $(CLI_OBJECTS) $(O)/libprofcollect.a
	$(call say,LINK,$@)
	$(Q)mkdir -p $(@D)
	$(Q)$(CXX) -static -s -pthread -Wl,--gc-sections,--no-warnings -o $@ $^ -L$(STATIC_ARCHIVES) \
		-lopencsd_c_api -lopencsd -liberty -lzip \
		$(shell $(PKG_CONFIG) --static --libs $(filter-out libzip,$(HELPER_PACKAGES)))
