# SPDX-License-Identifier: GPL-2.0
# Traces programs on the board, and rebuilds them with the profiles. See Documentation/pgo.md.
# A build is build/pgo/PROGRAM/BUILD/app. Its report and its profiles lie beside it.

PGO := tools/testing/bench/pgo
PGO_O := build/pgo
PGO_CTL := $(O)/profcollectctl
PGO_RUNTIME := build/cache/arm64/clangrt/usr/lib/llvm-19/lib/clang/19
PGO_COMPILERS := build/cache/compilers
PGO_PROGRAMS := duktape sqlite bzip2 jsoncpp
# One build for each thinned window that collect-in-guest makes.
PGO_TENTHS := tenth1 tenth2 tenth3 tenth4
PGO_BUILDS := plain instrumented first second bolt $(PGO_TENTHS) gcc-ours
PGO_APPS := $(foreach build,$(PGO_BUILDS),$(PGO_PROGRAMS:%=$(PGO_O)/%/$(build)/app)) \
	$(patsubst %,$(PGO_O)/%/app,duktape/ordered sqlite/ordered go/ours rust/ours)

PGO_CLANG := clang-19 --target=aarch64-linux-gnu -fuse-ld=lld-19 -ffunction-sections
# BOLT needs the relocations to move functions.
PGO_PROBES := -g -fpseudo-probe-for-profiling -funique-internal-linkage-names -Wl,--emit-relocs
PGO_GCC := aarch64-linux-gnu-gcc -g
PGO_GO := GOARCH=arm64 CGO_ENABLED=0 GOTOOLCHAIN=local GOCACHE=$(abspath $(PGO_O))/go/cache \
	$(PGO_COMPILERS)/bin/go build
PGO_RUSTC := RUSTC_BOOTSTRAP=1 $(PGO_COMPILERS)/bin/rustc --target aarch64-unknown-linux-gnu \
	-Clinker=aarch64-linux-gnu-gcc -O -g -Zdebug-info-for-profiling

# usage: $(call pgo_build,COMPILER FLAGS)
define pgo_build
	$(call say,BUILD,$@)
	$(Q)$(PGO)/build $(@D) $(1)
endef

# The recipe of the manual. The first prerequisite is the directory of profiles.
pgo_build_with_profile = $(call pgo_build,$(PGO_CLANG) $(PGO_PROBES) \
	-fprofile-sample-use=$</BINARY.prof -fsample-profile-use-profi $(1))

# usage: $(call pgo_collect,KIND)
define pgo_collect
	$(call say,COLLECT,$@)
	$(Q)$(PGO)/collect $(@D) $(1)
endef

# usage: $(call pgo_inject,OPTIONS)
define pgo_inject
	$(call say,INJECT,$@)
	$(Q)rm -rf $@
	$(Q)$(PGO_CTL) inject -i $< --symdir $(@D) --binary '/(app|library\.so)$$' $(1) -o $@/
endef

.PHONY: pgo-demo pgo-packages
.PRECIOUS: $(addprefix $(PGO_O)/%/,probed/app gcc/app lines/app counting/app counting/app.profdata report.zip \
	probed/report.zip first/report.zip llvm $(PGO_TENTHS:%=%-llvm) bolt-input gcov order start-up.etmtrace)
pgo-demo: $(PGO_O)/count.so $(PGO_APPS) ## With micromamba, optimise programs with profiles from the board, and measure the gain
	$(Q)$(PGO)/compare $(PGO_PROGRAMS) go rust

# Duktape seeds its hash tables and its sort's pivots with an address and the time. Fix the seeds, so
# that every build and every run does the same work.
pgo-packages:
	$(Q)scripts/setup build test bench
	$(Q)scripts/unpack arm64/clangrt programs
	$(Q)mkdir -p $(PGO_O)
	$(Q)sed -E -e 's/(hash_seed =) .* res;/\1 0;/' -e 's/(rnd_state\[.\] \^?=) .*(_time\(|tmp_u64).*/\1 1;/' \
		/usr/share/duktape/duktape.c > $(PGO_O)/duktape.c

$(PGO_COMPILERS):
	$(Q)micromamba create -q -y -p $(abspath $@) -c conda-forge go-nocgo \
		rust=1.94 rust-std-aarch64-unknown-linux-gnu=1.94

$(PGO_O)/count.so: $(PGO)/count.c
	$(call say,CC,$@)
	$(Q)mkdir -p $(@D)
	$(Q)$(CC) $(HELPER_CFLAGS) -fPIC -shared -o $@ $<

$(PGO_O)/%/report.zip: $(PGO_O)/%/app
	$(call pgo_collect,flat)

# For comparison: no profile, and clang's instrumented PGO, trained on the same input.
$(PGO_O)/%/plain/app: | pgo-packages
	$(call pgo_build,$(PGO_CLANG))

$(PGO_O)/%/counting/app: | pgo-packages
	$(call pgo_build,$(PGO_CLANG) -fprofile-generate -resource-dir $(PGO_RUNTIME) \
		-isystem $$(clang-19 -print-resource-dir)/include)

$(PGO_O)/%/counting/app.profdata: $(PGO_O)/%/counting/app
	$(call pgo_collect,instrumented)

$(PGO_O)/%/instrumented/app: $(PGO_O)/%/counting/app.profdata
	$(call pgo_build,$(PGO_CLANG) -fprofile-use=$<)

# clang, in two rounds, and with tenths of the first round's trace.
$(PGO_O)/%/probed/app: | pgo-packages
	$(call pgo_build,$(PGO_CLANG) $(PGO_PROBES))

$(PGO_O)/%/probed/report.zip: $(PGO_O)/%/probed/app
	$(call pgo_collect,tenths)

$(PGO_O)/%/first/report.zip: $(PGO_O)/%/first/app
	$(call pgo_collect,calls)

$(PGO_O)/%/llvm: $(PGO_O)/%/report.zip $(PGO_CTL)
	$(call pgo_inject,--calls --output llvm)

$(PGO_O)/%/first/app: $(PGO_O)/%/probed/llvm
	$(pgo_build_with_profile)

$(PGO_O)/%/second/app: $(PGO_O)/%/first/llvm
	$(pgo_build_with_profile)

# usage: $(eval $(call pgo_tenth_rules,BUILD))
define pgo_tenth_rules
$(PGO_O)/%/$(1)-llvm: $(PGO_O)/%/report.zip $(PGO_CTL)
	$$(call say,INJECT,$$@)
	$(Q)$(PGO_CTL) inject -i $$(@D)/$(1).zip --symdir $$(@D) --calls --output llvm -o $$@/

$(PGO_O)/%/$(1)/app: $(PGO_O)/%/probed/$(1)-llvm
	$$(call pgo_build_with_profile,-mllvm -pgso=false -mllvm -inline-cold-callsite-threshold=225)
endef
$(foreach build,$(PGO_TENTHS),$(eval $(call pgo_tenth_rules,$(build))))

# "make bench-exporting" needs a build whose profile inject writes without llvm-profgen.
$(PGO_O)/%/lines/app: | pgo-packages
	$(call pgo_build,$(PGO_CLANG) -gline-tables-only -fdebug-info-for-profiling)

# BOLT.
$(PGO_O)/%/bolt-input: $(PGO_O)/%/report.zip $(PGO_CTL)
	$(call pgo_inject,--output bolt)

$(PGO_O)/%/bolt/app: $(PGO_O)/%/first/bolt-input
	$(call say,BOLT,$@)
	$(Q)mkdir -p $(@D)
	$(Q)for name in $$(basename -s .bolt $</*.bolt); do \
		llvm-bolt-19 $(<D)/$$name -o $(@D)/$$name -pa -p $</$$name.bolt -reorder-blocks=ext-tsp \
			-reorder-functions=cdsort -split-functions -split-all-cold > $@.log 2>&1 || \
			{ cat $@.log; exit 1; }; \
	done

# GCC. With a profile, the vectoriser of version 12 can divide by a count of zero.
$(PGO_O)/%/gcc/app: | pgo-packages
	$(call pgo_build,$(PGO_GCC) -fno-ipa-icf)

$(PGO_O)/%/gcov: $(PGO_O)/%/report.zip $(PGO_CTL)
	$(call pgo_inject,--output gcov)

$(PGO_O)/%/gcc-ours/app: $(PGO_O)/%/gcc/gcov
	$(call pgo_build,$(PGO_GCC) -fno-tree-loop-vectorize -fauto-profile=$</BINARY.afdo)

# Start-up order.
$(PGO_O)/%/start-up.etmtrace: $(PGO_O)/%/app
	$(call pgo_collect,start-up)

$(PGO_O)/%/order: $(PGO_O)/%/start-up.etmtrace $(PGO_CTL)
	$(call pgo_inject,--output order)

$(PGO_O)/%/ordered/app: $(PGO_O)/%/plain/order
	$(call pgo_build,$(PGO_CLANG) -Xlinker --symbol-ordering-file=$</BINARY.order)

# Go.
$(PGO_O)/go/plain/app: $(PGO)/programs/words.go | pgo-packages $(PGO_COMPILERS)
	$(call say,GO,$@)
	$(Q)$(PGO_GO) -o $@ $<

$(PGO_O)/go/plain/report.zip: $(PGO_O)/go/plain/app
	$(call pgo_collect,calls)

$(PGO_O)/go/ours/app: $(PGO_O)/go/plain/report.zip $(PGO_CTL)
	$(call say,GO,$@)
	$(Q)$(PGO_CTL) inject -i $< --symdir $(<D) --calls --output pprof -o $(<D)/app.pprof
	$(Q)$(PGO_GO) -pgo=$(<D)/app.pprof -o $@ $(PGO)/programs/words.go

# Rust.
$(PGO_O)/rust/plain/app: $(PGO)/programs/words.rs | pgo-packages $(PGO_COMPILERS)
	$(call say,RUSTC,$@)
	$(Q)mkdir -p $(@D)
	$(Q)$(PGO_RUSTC) $< -o $@

$(PGO_O)/rust/ours/app: $(PGO_O)/rust/plain/report.zip $(PGO_CTL)
	$(call say,RUSTC,$@)
	$(Q)mkdir -p $(@D)
	$(Q)$(PGO_CTL) inject -i $< --symdir $(<D) --binary '/app$$' --output llvm -o $(<D)/app.prof
	$(Q)$(PGO_RUSTC) -Zprofile-sample-use=$(<D)/app.prof $(PGO)/programs/words.rs -o $@
