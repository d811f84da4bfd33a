# SPDX-License-Identifier: GPL-2.0
# Each tools/testing/fuzz/*_fuzz.c is a libFuzzer target. Every target also links the other C files
# of that folder.

FUZZ_SECONDS ?= 600

FUZZ_DIR := tools/testing/fuzz
FUZZ_SOURCES := $(wildcard $(FUZZ_DIR)/*_fuzz.c)
FUZZ_SUPPORT := $(filter-out $(FUZZ_SOURCES),$(wildcard $(FUZZ_DIR)/*.c))
FUZZ_NAMES := $(FUZZ_SOURCES:$(FUZZ_DIR)/%_fuzz.c=%)
FUZZ_PROGRAMS := $(FUZZ_SOURCES:%.c=$(O)/%)

# Fuzzing needs coverage counters, which would slow the unit tests, so it has a build of its own.
# Replaying the seeds needs no coverage, and shares the unit tests' build.
FUZZ_O := build/fuzz
make_with_coverage = $(call make_with_clang,$(FUZZ_O),$(SANITIZED_CFLAGS) -fsanitize=fuzzer-no-link)

.PHONY: test-fuzz fuzz $(FUZZ_NAMES:%=replay-%) $(FUZZ_NAMES:%=fuzz-%)
test-fuzz: ## Replay the fuzzers' seeds under ASan and UBSan; replay-NAME replays one fuzzer's
	+$(Q)$(make_sanitized) $(FUZZ_NAMES:%=run-replay-%)

$(FUZZ_NAMES:%=replay-%): replay-%:
	+$(Q)$(make_sanitized) run-replay-$*

fuzz: $(FUZZ_NAMES:%=fuzz-%) ## Fuzz each parser for FUZZ_SECONDS; fuzz-NAME runs one

# An input that fails is saved in $(FUZZ_O). The last option favours inputs that run quickly.
$(FUZZ_NAMES:%=fuzz-%): fuzz-%:
	+$(Q)$(make_with_coverage) $(FUZZ_O)/$(FUZZ_DIR)/$*_fuzz
	$(Q)mkdir -p $(FUZZ_O)/corpus/$*
	$(Q)$(RUN_SANITIZED) $(FUZZ_O)/$(FUZZ_DIR)/$*_fuzz -timeout=25 -print_final_stats=1 \
		-max_total_time=$(FUZZ_SECONDS) -artifact_prefix=$(FUZZ_O)/$*- \
		-entropic_scale_per_exec_time=1 $(FUZZ_O)/corpus/$* $(FUZZ_DIR)/seeds/$*

# The rules below work on the build that O and CC select.

$(FUZZ_PROGRAMS): %: %.o $(FUZZ_SUPPORT:%.c=$(O)/%.o) $(O)/libprofcollect.a
	$(call say,LINK,$@)
	$(Q)$(CC) $(HELPER_CFLAGS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(HELPER_LIBS)

# deformat_fuzz links the module's own deformat.c. kernel_shim.h defines what that file needs, and
# empty files replace the kernel headers that it includes.
EMPTY_KERNEL_HEADERS := $(patsubst %,$(O)/shim/linux/%.h,mm sched sizes slab unaligned)
SHIM_USERS := $(O)/kmod/etm/deformat.o $(addprefix $(O)/$(FUZZ_DIR)/deformat_fuzz,.o .tidy)

$(O)/$(FUZZ_DIR)/deformat_fuzz: $(O)/kmod/etm/deformat.o
$(SHIM_USERS): private CPPFLAGS += -I$(O)/shim -Ikmod -include $(FUZZ_DIR)/kernel_shim.h
$(SHIM_USERS): | $(EMPTY_KERNEL_HEADERS)
$(EMPTY_KERNEL_HEADERS):
	$(Q)mkdir -p $(@D) && touch $@
-include $(wildcard $(O)/kmod/etm/deformat.d)

.PHONY: fuzz-programs $(FUZZ_NAMES:%=run-replay-%)
fuzz-programs: $(FUZZ_PROGRAMS)

$(FUZZ_NAMES:%=run-replay-%): run-replay-%: $(O)/$(FUZZ_DIR)/%_fuzz
	$(call say,REPLAY,$*)
	$(Q)$(RUN_SANITIZED) $< -timeout=25 $(FUZZ_DIR)/seeds/$*/* 2> $<.log || { cat $<.log; exit 1; }
