# SPDX-License-Identifier: GPL-2.0
# Each tools/testing/selftests/*_test.c is a kselftest program that runs on the board. The other C
# files there are linked into all of them, and programs/ holds the workloads. See
# Documentation/board.md.

SELFTESTS := tools/testing/selftests
SELFTEST_SOURCES := $(wildcard $(SELFTESTS)/*_test.c)
SELFTEST_SUPPORT := $(filter-out $(SELFTEST_SOURCES),$(wildcard $(SELFTESTS)/*.c)) \
	tools/testing/lib/command.c
SELFTEST_NAMES := $(SELFTEST_SOURCES:$(SELFTESTS)/%_test.c=%)
# This program fails on purpose, so it is not in SELFTEST_NAMES.
SELFTEST_SOURCES += $(SELFTESTS)/runner/misbehaving_test.c

.PHONY: test-guest test-guest-default-board test-guest-other-boards test-guest-more test-guest-slow
.PHONY: $(SELFTEST_NAMES:%=guest-%)
# There are two targets so that "make -j" can run the other boards beside the default board.
test-guest: test-guest-default-board test-guest-other-boards ## Run the quick tests on the virtual board; guest-NAME runs one

test-guest-default-board:
	$(Q)ON='^$$' $(SELFTESTS)/run --quick $(sort $(SELFTEST_NAMES))

test-guest-other-boards:
	$(Q)ON=. $(SELFTESTS)/run --quick $(sort $(SELFTEST_NAMES))

test-guest-more: ## Test the board itself, x86-64, the test runner, and pprof against perf
	$(Q)$(SELFTESTS)/run --more $(sort $(SELFTEST_NAMES))
	$(Q)$(SELFTESTS)/pprof-and-perf
	$(Q)$(SELFTESTS)/runner/check

test-guest-slow: ## Run the slow tests on the board: each kind of hardware, and faults
	$(Q)$(SELFTESTS)/run --slow $(sort $(SELFTEST_NAMES))
	$(Q)$(MAKE) helper
	$(Q)$(SELFTESTS)/thinning-and-llvm
	$(Q)$(SELFTESTS)/calls-and-peers perf
	$(Q)$(SELFTESTS)/wrong-layout
	$(Q)$(SELFTESTS)/lockdown
	$(Q)$(SELFTESTS)/netlink-and-ynl

$(SELFTEST_NAMES:%=guest-%): guest-%:
	$(Q)$(SELFTESTS)/run $*

# Builds the test programs in NAMES and the workloads, and lists them in a file for the runner. The
# sub-make does the work, because there O and CC are set for the guest.
.PHONY: selftests selftest-files
selftests:
	$(Q)$(MAKE) $(GUEST_MAKE) selftest-files

build/cache/kselftest/kselftest_harness.h:
	$(Q)scripts/unpack kselftest

SELFTEST_OBJECTS := $(patsubst %.c,$(O)/%.o,$(filter $(SELFTESTS)/%,$(SELFTEST_SOURCES) $(SELFTEST_SUPPORT)))
$(SELFTEST_OBJECTS): | build/cache/kselftest/kselftest_harness.h
# The macros of kselftest_harness.h trigger these warnings.
$(SELFTEST_OBJECTS): private HELPER_CFLAGS += -Wno-declaration-after-statement -Wno-shadow \
	-Wno-sign-compare -Wno-missing-prototypes -Wno-missing-field-initializers
$(SELFTEST_OBJECTS) $(SELFTEST_OBJECTS:.o=.tidy): private CPPFLAGS += -isystem build/cache/kselftest

$(O)/$(SELFTESTS)/libsupport.a: $(SELFTEST_SUPPORT:%.c=$(O)/%.o) \
		$(addprefix $(O)/tools/testing/unit/,killer.o regex_cases.o)
	$(Q)rm -f $@ && $(AR) qcs $@ $^

$(SELFTEST_SOURCES:%.c=$(O)/%): %: %.o $(O)/$(SELFTESTS)/libsupport.a $(O)/libprofcollect.a
	$(call say,LINK,$@)
	$(Q)$(CC) $(HELPER_CFLAGS) $(LDFLAGS) -o $@ $^ $(HELPER_LIBS)

# programs/NAME.c, NAME.cc or (for arm64) NAME.S builds the program NAME, and libNAME.c builds
# libNAME.so. A line "// build: FLAGS" in the source adds compiler flags. A programs/*.mk file can
# add rules, and add their targets to PROGRAMS. programs/*.sh are copied to the board as they are.
PROGRAMS_O := $(O)/$(SELFTESTS)/programs
PROGRAM_KINDS := c cc $(if $(filter arm64,$(GUEST)),S)
PROGRAM_SOURCES := $(notdir $(wildcard $(PROGRAM_KINDS:%=$(SELFTESTS)/programs/*.%)))
PROGRAM_HEADERS := $(wildcard $(SELFTESTS)/programs/*.h)
PROGRAM_LIBRARIES := $(patsubst %.c,$(PROGRAMS_O)/%.so,$(filter lib%.c,$(PROGRAM_SOURCES)))
PROGRAMS := $(addprefix $(PROGRAMS_O)/,$(basename $(filter-out lib%.c,$(PROGRAM_SOURCES))))

# usage: $(call build_program,COMPILER,FLAGS)
define build_program
	$(call say,CC,$@)
	$(Q)mkdir -p $(@D)
	$(Q)$(1) -D_GNU_SOURCE -I. -O2 -g -Wall -Werror -pthread -o $@ $< -L$(@D) \
		-Wl,--build-id,-rpath,/usr/local/bin $(shell sed -n 's|^// build:||p' $<) $(2)
endef

$(PROGRAMS_O)/lib%.so: $(SELFTESTS)/programs/lib%.c $(PROGRAM_HEADERS)
	$(call build_program,$(CC),-fPIC -shared)

$(PROGRAMS_O)/%: $(SELFTESTS)/programs/%.c $(PROGRAM_HEADERS) $(PROGRAM_LIBRARIES)
	$(call build_program,$(CC))

$(PROGRAMS_O)/%: $(SELFTESTS)/programs/%.cc $(PROGRAM_HEADERS) $(PROGRAM_LIBRARIES)
	$(call build_program,$(CXX))

$(PROGRAMS_O)/%: $(SELFTESTS)/programs/%.S $(PROGRAM_HEADERS)
	$(call build_program,$(CC))

include $(wildcard $(SELFTESTS)/programs/*.mk)

selftest-files: $(NAMES:%=$(O)/$(SELFTESTS)/%_test) $(PROGRAMS) $(PROGRAM_LIBRARIES) \
		$(wildcard $(SELFTESTS)/programs/*.sh)
	$(Q)printf '%s\n' $^ > $(O)/$(SELFTESTS)/files

.PHONY: lint-selftests selftest-tidy
lint: lint-selftests
lint-selftests:
	$(Q)scripts/unpack $(GUEST)/sysroot
	$(Q)$(MAKE) $(GUEST_MAKE) selftest-tidy

selftest-tidy: $(SELFTEST_OBJECTS:.o=.tidy)
$(SELFTEST_OBJECTS:.o=.tidy): private CPPFLAGS += --target=$(GUEST_TRIPLET) --sysroot=$(GUEST_SYSROOT)
