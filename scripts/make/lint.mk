# SPDX-License-Identifier: GPL-2.0
# The linters. Code that needs other compiler flags adds its own target to "lint".

TIDY_SOURCES := $(wildcard userspace/*/*.c tools/testing/bench/pgo/count.c \
	$(patsubst %,tools/testing/%/*.c,bench board board/model fuzz lib unit))
# The static analyzer takes many times as long as all the other checks, so only "analyze" runs it.
TIDY_CHECKS := -clang-analyzer-*

.PHONY: lint lint-includes lint-layout lint-tidy analyze format
lint: lint-includes lint-layout lint-tidy ## Check the layers, and run clang-format, clang-tidy, shellcheck and sparse

lint-includes:
	$(Q)scripts/check-includes
	$(Q)tools/testing/test-check-includes

lint-layout:
	$(Q)scripts/lint

lint-tidy: $(TIDY_SOURCES:%.c=$(O)/%.tidy)
lint-selftests: build/cache/kselftest/kselftest_harness.h

# Its own directories keep the analyzer's stamp files apart from those of "lint".
analyze: ## Run clang-tidy with the static analyzer
	$(Q)$(MAKE) O=build/analyze/host GUEST_O=build/analyze/$(GUEST) TIDY_CHECKS= \
		lint-tidy lint-selftests

format: ## Lay out the C files as "lint" requires
	$(Q)scripts/lint --fix

# clang-tidy drops -MD and the like, so -Wp asks the preprocessor itself to list the headers.
# sed makes the source's path relative again, so that the tree can be moved.
$(O)/%.tidy: %.c .clang-tidy | generated
	$(call say,TIDY,$<)
	$(Q)mkdir -p $(@D)
	$(Q)clang-tidy --quiet --checks='$(TIDY_CHECKS)' $< -- $(HELPER_CPPFLAGS) -std=gnu11 \
		-Wp,-dependency-file,$@.d,-MT,$@,-MP,-sys-header-deps > $@.log 2>&1 || \
		{ cat $@.log; rm -f $@; exit 1; }
	$(Q)sed -i 's|$(CURDIR)/$<|$<|' $@.d
	$(Q)mv $@.log $@
