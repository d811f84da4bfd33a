# SPDX-License-Identifier: GPL-2.0
# Traces a kernel on the board, and rebuilds it with the profile. See Documentation/kernel.md.

KERNEL_PGO := tools/testing/bench/kernel-pgo
KERNEL_PGO_O := build/kernel-pgo
KERNEL_WORKLOAD := $(KERNEL_PGO_O)/workload

# CONFIG_AUTOFDO_CLANG adds these from Linux 6.13 on.
AUTOFDO_FLAGS := -gmlt -fdebug-info-for-profiling -mllvm -enable-fs-discriminator=true \
	-mllvm -improved-fs-discriminator=true

# usage: $(call build_pgo_kernel,FLAGS)
define build_pgo_kernel
	$(call say,KERNEL,$@)
	$(Q)$(BOARD_DIR)/build-kernel build/cache/source $(@D) $(KERNEL_PGO)/kernel.config \
		KCFLAGS='$(AUTOFDO_FLAGS) $(1)' CFLAGS_request_sock.o='-include $(abspath $(KERNEL_PGO))/no-inet.h'
endef

.PHONY: kernel-pgo-demo kernel-pgo-packages
# Kbuild reads this from the environment, both for the kernel and for the board's module.
kernel-pgo-demo $(KERNEL_PGO_O)/%: export LLVM := -19

kernel-pgo-demo: $(KERNEL_PGO_O)/ours/image ## Optimise a kernel with a profile from the board, and measure the gain
	$(Q)$(KERNEL_PGO)/compare $(KERNEL_PGO_O) $(KERNEL_WORKLOAD)

kernel-pgo-packages:
	$(Q)scripts/setup build test kernel guest
	$(Q)scripts/unpack source

$(KERNEL_WORKLOAD): $(KERNEL_PGO)/workload.c $(BOARD_DIR)/counters.h | kernel-pgo-packages
	$(call say,CC,$@)
	$(Q)mkdir -p $(@D)
	$(Q)$(GUEST_CC) -O2 -D_GNU_SOURCE -o $@ $<

$(KERNEL_PGO_O)/plain/image: $(KERNEL_PGO)/kernel.config $(BOARD_DIR)/board.config | kernel-pgo-packages
	$(call build_pgo_kernel)

$(KERNEL_PGO_O)/train.data: $(KERNEL_PGO_O)/plain/image $(KERNEL_WORKLOAD) $(KERNEL_PGO)/collect
	$(call say,COLLECT,$@)
	$(Q)scripts/board --kernel $(<D) --trbe --cpus 1 --steady-clock --timeout 3600 --share $(@D) \
		--add $(KERNEL_WORKLOAD) --add $(KERNEL_PGO)/collect -- collect

$(KERNEL_PGO_O)/vmlinux.prof: $(KERNEL_PGO_O)/train.data | $(O)/profcollectctl
	$(call say,INJECT,$@)
	$(Q)$(O)/profcollectctl inject -i $< --symdir $(@D)/plain/build --binary kernel.kallsyms \
		--output llvm -o $@

# Kbuild does not know that the objects depend on the profile, so start afresh.
$(KERNEL_PGO_O)/ours/image: $(KERNEL_PGO_O)/vmlinux.prof
	$(Q)rm -rf $(@D)
	$(call build_pgo_kernel,-fprofile-sample-use=$(abspath $<) -fsample-profile-use-profi)
