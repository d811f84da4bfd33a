# SPDX-License-Identifier: GPL-2.0

DEBUG_KERNEL := build/cache/arm64/debug
DEBUG_BOARD := --kernel $(DEBUG_KERNEL) --timeout 10800
NEWEST_KERNEL := build/cache/arm64/newest
MAINLINE_EXPORTS := build/cache/arm64/mainline-exports

.PHONY: test test-debug test-debian13 test-newest test-mainline-exports test-install
# The board leaves most of a core idle, so the rest runs beside it, once what they share is built.
test: ## Install what is missing, then run the linters and every quick test
	$(Q)scripts/setup
	$(Q)scripts/unpack arm64/sysroot
	$(Q)$(MAKE) -j$$(nproc) selftests NAMES='$(SELFTEST_NAMES)'
	$(Q)$(MAKE) -j$$(nproc) --output-sync=target test-guest test-unit test-fuzz lint

$(DEBUG_KERNEL)/image: tools/testing/board/debug.config
	$(Q)scripts/setup build test kernel guest
	$(Q)scripts/unpack source
	$(call say,KERNEL,$@)
	$(Q)tools/testing/board/build-debug-kernel build/cache/source $(DEBUG_KERNEL)

test-debug: $(DEBUG_KERNEL)/image ## Run the guest's tests, and then faults, on a kernel with KASAN and lockdep
	+$(Q)BOARD='$(DEBUG_BOARD)' ON='^$$' $(SELFTESTS)/run $(sort $(SELFTEST_NAMES))
	+$(Q)BOARD='$(DEBUG_BOARD)' ON='^$$' $(SELFTESTS)/run --slow daemon faults

test-debian13: ## Run "make test" and "make test-newest" in a Debian 13 root; needs to be root
	$(Q)tools/testing/in-debian13 make test
	$(Q)tools/testing/in-debian13 make test-newest

test-newest: ## On Debian 13, run the guest's tests on the kernel in its backports
	$(Q)scripts/setup
	$(Q)scripts/unpack arm64/newest
	+$(Q)BOARD='--kernel $(NEWEST_KERNEL) --add $(NEWEST_KERNEL)/usr/bin/perf' ON='^($$|--c|--n)' \
		$(SELFTESTS)/run $(sort $(SELFTEST_NAMES))

test-mainline-exports: ## Test a module that was built without Debian's export of task_work_add
	$(Q)scripts/unpack arm64/kernel
	$(Q)rm -rf $(MAINLINE_EXPORTS) && cp -al build/cache/arm64/kernel $(MAINLINE_EXPORTS)
	$(Q)sed -i '/\btask_work_add\b/d' $(MAINLINE_EXPORTS)/build/Module.symvers
	+$(Q)BOARD='--kernel $(MAINLINE_EXPORTS)' ON='^$$' $(SELFTESTS)/run knobs windows record

test-install: ## Install from a clone and from the packages on a new arm64 Debian; needs to be root
	$(Q)tools/testing/install/run
