# SPDX-License-Identifier: GPL-2.0
# Builds profcollect.ko for the kernel whose build directory is KDIR and modules are in KMODULES.

KMODULES ?= /lib/modules/$(shell uname -r)
KDIR ?= $(KMODULES)/build
MODULE_O ?= build/module
# With MODULE_KEY, the installed module is signed. MODULE_CERT is the key's X.509 certificate.
MODULE_CERT ?= $(MODULE_KEY)

MODULE_FILES := Kbuild kmod/compat/features.mk scripts/coresight-layout scripts/kernel-btf \
	$(wildcard kmod/*.[ch] kmod/*/*.[ch] uapi/*.h)

# Before 6.13 Kbuild writes its output beside the sources, so it builds in a tree of links to them.
kbuild = $(MAKE) -C $(KDIR) M=$(abspath $(MODULE_O)) KMODULES=$(KMODULES) \
	$(if $(ARCH),ARCH=$(ARCH)) $(if $(CROSS_COMPILE),CROSS_COMPILE=$(CROSS_COMPILE))

SYMBOL_LIST := scripts/system/android-symbols

.PHONY: module install-module install-module-source lint-module lint-symbols
module: $(MODULE_FILES:%=$(MODULE_O)/%) ## Build profcollect.ko for the running kernel, or for KDIR
	$(Q)[ -d $(KDIR) ] || { echo "$(KDIR) is missing: install the kernel's headers" >&2; exit 1; }
	+$(Q)$(kbuild) $(KBUILD_FLAGS) modules

$(MODULE_FILES:%=$(MODULE_O)/%): $(MODULE_O)/%: | %
	$(Q)mkdir -p $(@D) && ln -sfr $* $@

install-module: module
	$(call say,INSTALL,'$(DESTDIR)$(KMODULES)/updates/profcollect.ko')
	$(Q)install -D -m 644 -t '$(DESTDIR)$(KMODULES)/updates' $(MODULE_O)/profcollect.ko
	$(Q)[ -z '$(MODULE_KEY)' ] || $(KDIR)/scripts/sign-file sha256 '$(MODULE_KEY)' '$(MODULE_CERT)' \
		'$(DESTDIR)$(KMODULES)/updates/profcollect.ko'
	$(Q)[ -n '$(DESTDIR)' ] || depmod $(notdir $(KMODULES))

# Installs the sources where DKMS looks for them.
install-module-source: SOURCE_DIR = $(DESTDIR)/usr/src/profcollect-$(VERSION)
install-module-source:
	$(call say,INSTALL,'$(SOURCE_DIR)')
	$(Q)mkdir -p '$(SOURCE_DIR)' && cp --parents $(MODULE_FILES) '$(SOURCE_DIR)'

# Build the module by default only on arm64. An x86-64 machine usually needs only the helper, and
# its kernel may be too old.
ifeq ($(shell uname -m),aarch64)
all: module
install: install-module
endif

# sparse cannot follow guard(), so locking is left to lockdep.
lint: lint-module lint-symbols
lint-symbols: lint-module
	$(Q)! scripts/list-symbols build/lint-module/profcollect.ko | grep -vxFf $(SYMBOL_LIST) || \
		{ echo "$(SYMBOL_LIST) lacks the symbols above" >&2; exit 1; }

lint-module:
	$(Q)scripts/unpack arm64/kernel
	+$(Q)$(MAKE) -s module KDIR=$(GUEST_KERNEL)/build KMODULES=$(GUEST_KERNEL)/modules \
		MODULE_O=build/lint-module ARCH=arm64 CROSS_COMPILE=aarch64-linux-gnu- \
		KBUILD_FLAGS='W=1 KCFLAGS=-Werror C=1 CF="-Wsparse-error -Wno-context"'
