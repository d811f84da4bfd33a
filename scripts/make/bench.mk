# SPDX-License-Identifier: GPL-2.0
# The benchmarks, which compare profcollect with other tools. See Documentation/performance.md.

BENCH := tools/testing/bench
BENCHMARKS := decoding stacks exporting overhead kernel calls

.PHONY: bench $(BENCHMARKS:%=bench-%)
# The benchmarks run one at a time whatever -j says, and a missed target does not stop the rest.
bench: ## Measure speed, memory and overhead; or bench-decoding, -stacks, -exporting, -overhead, -kernel or -calls
	+$(Q)status=0; for name in $(BENCHMARKS); do $(MAKE) -s bench-$$name || status=1; done; exit $$status

$(BENCHMARKS:%=bench-%): bench-%:
	$(Q)scripts/setup build test bench guest
	+$(Q)$(MAKE) -s helper needs-$*
	$(Q)$(BENCH)/$*

.PHONY: $(BENCHMARKS:%=needs-%)
needs-decoding needs-stacks: $(O)/$(BENCH)/decode $(O)/$(BENCH)/stored-size
needs-exporting: build/pgo/duktape/lines/report.zip $(O)/$(BENCH)/make-reports
needs-overhead needs-kernel needs-calls:
	$(Q)$(MAKE) $(GUEST_MAKE) build/arm64/$(BENCH)/costs

$(addprefix $(O)/$(BENCH)/,decode stored-size costs make-reports): %: %.o $(O)/libprofcollect.a
	$(call say,LINK,$@)
	$(Q)$(CC) $(HELPER_CFLAGS) $(LDFLAGS) -o $@ $^ -Wl,--as-needed $(HELPER_LIBS)
