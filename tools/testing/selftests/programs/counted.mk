# SPDX-License-Identifier: GPL-2.0
# Builds counted.c and libcounted.c again, with other flags.

counted_flags.static := -static -DSTATIC
counted_flags.fixed := -no-pie
counted_flags.twin := -no-pie -DTWIN
counted_flags.linked := -DIN_LIBRARY -lcounted
COUNTED := $(addprefix $(PROGRAMS_O)/counted-,static fixed twin linked)

$(COUNTED): $(PROGRAMS_O)/counted-%: $(SELFTESTS)/programs/counted.c $(PROGRAM_HEADERS) \
		$(PROGRAM_LIBRARIES)
	$(call build_program,$(CC),$(counted_flags.$*))

$(PROGRAMS_O)/libcounted-twin.so: $(SELFTESTS)/programs/libcounted.c $(PROGRAM_HEADERS)
	$(call build_program,$(CC),-fPIC -shared -DTWIN)

PROGRAMS += $(COUNTED) $(PROGRAMS_O)/libcounted-twin.so
