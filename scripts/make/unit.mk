# SPDX-License-Identifier: GPL-2.0
# Each tools/testing/unit/*_test.c is a cmocka program. Every program also links the other C files
# of that folder, and those of tools/testing/lib.

UNIT_DIR := tools/testing/unit
UNIT_SOURCES := $(wildcard $(UNIT_DIR)/*_test.c)
UNIT_SUPPORT := $(filter-out $(UNIT_SOURCES),$(wildcard $(UNIT_DIR)/*.c tools/testing/lib/*.c))
# store_kill takes longest, so it starts first and the other tests run beside it.
UNIT_NAMES := store_kill $(filter-out store_kill,$(UNIT_SOURCES:$(UNIT_DIR)/%_test.c=%))
UNIT_PROGRAMS := $(UNIT_SOURCES:%.c=$(O)/%)

.PHONY: test-unit $(UNIT_NAMES:%=unit-%)
test-unit: ## Run the unit tests under ASan and UBSan; unit-NAME runs one
	+$(Q)$(make_sanitized) $(UNIT_NAMES:%=run-unit-%)

$(UNIT_NAMES:%=unit-%): unit-%:
	+$(Q)$(make_sanitized) run-unit-$*

# The rules below work on the build that O and CC select.

$(O)/$(UNIT_DIR)/libsupport.a: $(UNIT_SUPPORT:%.c=$(O)/%.o)
	$(Q)rm -f $@ && $(AR) qcs $@ $^

$(UNIT_PROGRAMS): %: %.o $(O)/$(UNIT_DIR)/libsupport.a $(O)/libprofcollect.a
	$(call say,LINK,$@)
	$(Q)$(CC) $(HELPER_CFLAGS) $(LDFLAGS) -o $@ $^ $(HELPER_LIBS) -lcmocka

.PHONY: unit-programs test-unit-plain $(UNIT_NAMES:%=run-unit-%)
unit-programs: $(UNIT_PROGRAMS)
test-unit-plain: $(UNIT_NAMES:%=run-unit-%)

# Tests run from the top of the tree, and find profcollectctl in $PROFCOLLECTCTL.
$(UNIT_NAMES:%=run-unit-%): run-unit-%: $(O)/$(UNIT_DIR)/%_test $(O)/profcollectctl
	$(Q)PROFCOLLECTCTL=$(abspath $(O)/profcollectctl) $(RUN_SANITIZED) $<
