# SPDX-License-Identifier: GPL-2.0
# Everything is built under build/. Each file of scripts/make/ holds one group of targets.

VERSION := 0.1.0
PREFIX ?= /usr/local

MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:
.SECONDARY:

ifeq ($(V),1)
Q :=
say :=
else
Q := @
say = @printf '  %-7s %s\n' $(1) $(2)
endif

.PHONY: all clean help
all:

# The other files use variables of these files in their prerequisites, so these are read first.
FIRST_MAKEFILES := $(patsubst %,scripts/make/%.mk,helper module)
include $(FIRST_MAKEFILES) $(filter-out $(FIRST_MAKEFILES),$(wildcard scripts/make/*.mk))

clean: ## Remove the build products, and keep the downloads in build/cache
	$(Q)rm -rf $(filter-out build/cache,$(wildcard build/*))

help: ## List these targets
	@sed -n 's/^\([a-z0-9-]*\):.*## /\1\t/p' $(filter-out %.d,$(MAKEFILE_LIST)) | sort | expand -t 24
