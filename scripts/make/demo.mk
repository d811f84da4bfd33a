# SPDX-License-Identifier: GPL-2.0
# A demonstration that needs no Arm hardware.

.PHONY: demo
demo: ## Install what is missing, boot the virtual board, and profile some of Debian's programs
	$(Q)rm -rf build/demo && mkdir -p build/demo
	$(Q)scripts/board --share build/demo --add scripts/demo -- demo $(CURDIR)/build/demo
