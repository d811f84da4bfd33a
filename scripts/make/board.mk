# SPDX-License-Identifier: GPL-2.0
# Builds what scripts/board boots. Its --arch sets GUEST, and its --kernel sets GUEST_KERNEL.

GUEST ?= arm64
GUEST_KERNEL ?= $(CURDIR)/build/cache/$(GUEST)/kernel
GUEST_O := build/$(GUEST)
GUEST_SYSROOT := $(CURDIR)/build/cache/$(GUEST)/sysroot
GUEST_TRIPLET := $(GUEST:arm64=aarch64)-linux-gnu
GUEST_CC := $(GUEST_TRIPLET)-gcc --sysroot=$(GUEST_SYSROOT)
GUEST_CXX := $(GUEST_TRIPLET)-g++ --sysroot=$(GUEST_SYSROOT)
GUEST_PKG_CONFIG := PKG_CONFIG_SYSROOT_DIR=$(GUEST_SYSROOT) \
	PKG_CONFIG_LIBDIR=$(GUEST_SYSROOT)/usr/lib/$(GUEST_TRIPLET)/pkgconfig:$(GUEST_SYSROOT)/usr/share/pkgconfig \
	pkg-config
# Nothing on the board needs more debug information than line numbers, and -g1 compiles faster.
GUEST_MAKE = O=$(GUEST_O) CFLAGS='-O2 -g1' CC='$(GUEST_CC)' CXX='$(GUEST_CXX)' AR=$(GUEST_TRIPLET)-ar \
	PKG_CONFIG='$(GUEST_PKG_CONFIG)'

BOARD_DIR := tools/testing/board
MODEL_SOURCES := $(wildcard $(BOARD_DIR)/model/*.c)
# Each kernel has its own initrd and modules, in a directory whose name ends in GUEST_VARIANT.
STAGED := $(GUEST_O)/kernel$(GUEST_VARIANT)
STAGED_MODULES = $(STAGED)/lib/modules/$(notdir $(realpath $(GUEST_KERNEL)/modules))

.PHONY: board board-programs board-module
board: build/board/model.so board-programs board-module

# Link-time optimisation inlines the model's hot path, from block to packet, across its files.
build/board/model.so: $(MODEL_SOURCES) $(wildcard $(BOARD_DIR)/*.h $(BOARD_DIR)/model/*.h)
	$(call say,CC,$@)
	$(Q)mkdir -p $(@D)
	$(Q)$(CC) $(HELPER_CPPFLAGS) $(HELPER_CFLAGS) -flto -fvisibility=hidden -fPIC -shared \
		-o $@ $(MODEL_SOURCES) $(shell $(PKG_CONFIG) --libs glib-2.0)

board-programs:
	$(Q)$(MAKE) $(GUEST_MAKE) helper $(GUEST_O)/count-instructions

$(O)/count-instructions: $(O)/$(BOARD_DIR)/count-instructions.o
	$(Q)$(CC) $(LDFLAGS) -o $@ $^

$(STAGED)/initrd: $(addprefix $(BOARD_DIR)/,stage-kernel modules initramfs-init) \
		$(wildcard $(GUEST_KERNEL)/modules/modules.dep)
	$(call say,STAGE,$@)
	$(Q)$(BOARD_DIR)/stage-kernel $(GUEST_KERNEL) $(GUEST_SYSROOT) $(STAGED)

# The default board loads the module that "lint" checks, so that the module is compiled only once.
ifeq ($(GUEST)$(GUEST_VARIANT),arm64)
BOARD_MODULE_O := build/lint-module
BOARD_MODULE_GOAL := lint-module
else
BOARD_MODULE_O := $(STAGED)/module
BOARD_MODULE_GOAL := module KDIR=$(GUEST_KERNEL)/build KMODULES=$(GUEST_KERNEL)/modules \
	MODULE_O=$(BOARD_MODULE_O) ARCH=$(GUEST) CROSS_COMPILE=$(GUEST_TRIPLET)-
endif

# The stamp file saves each boot from running Kbuild, which is slow even with nothing to compile.
board-module: $(STAGED)/module.stamp
$(STAGED)/module.stamp: $(STAGED)/initrd $(MODULE_FILES)
	$(Q)$(MAKE) $(BOARD_MODULE_GOAL)
	$(Q)install -Dm 644 -t $(STAGED_MODULES)/updates $(BOARD_MODULE_O)/profcollect.ko
	$(Q)PATH="$$PATH:/usr/sbin" depmod -b $(STAGED) $(notdir $(STAGED_MODULES))
	$(Q)touch $@

# The test modules of --quirks. Like profcollect.ko, they are built in a tree of links to the sources.
.PHONY: board-quirks
board-quirks: $(STAGED)/quirks/quirks.ko
$(STAGED)/quirks/quirks.ko: $(wildcard $(BOARD_DIR)/quirks/*) $(STAGED)/initrd
	$(Q)mkdir -p $(@D) && ln -sfr -t $(@D) $(wildcard $(BOARD_DIR)/quirks/*)
	+$(Q)$(MAKE) -C $(GUEST_KERNEL)/build M=$(abspath $(@D)) ARCH=arm64 \
		CROSS_COMPILE=$(GUEST_TRIPLET)- modules
	$(Q)touch $@
