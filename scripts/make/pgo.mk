# SPDX-License-Identifier: GPL-2.0
# Traces a program on the board, and rebuilds it with the profile. See Documentation/pgo.md.

PGO := tools/testing/bench/pgo
PGO_O := build/pgo
DUKTAPE := /usr/share/duktape
PGO_CTL := $(O)/profcollectctl
PGO_RUNTIME := build/cache/arm64/clangrt/usr/lib/llvm-19/lib/clang/19

# usage: $(call build_duktape,FLAGS). BOLT needs the relocations to move functions.
define build_duktape
	$(call say,CLANG,$@)
	$(Q)mkdir -p $(@D)
	$(Q)clang-19 --target=aarch64-linux-gnu -O2 -gline-tables-only -fdebug-info-for-profiling $(1) \
		-I$(DUKTAPE) $(DUKTAPE)/duktape.c $(PGO)/duk.c -o $@ \
		-fuse-ld=lld-19 -Wl,--build-id=sha1,--emit-relocs -lm
endef

.PHONY: pgo-demo pgo-packages
pgo-demo: $(PGO_O)/count.so $(patsubst %,$(PGO_O)/%/duk,plain ours bolt instrumented) ## Optimise Duktape with profiles from the board, and measure the gain
	$(Q)$(PGO)/compare $(PGO_O)

pgo-packages:
	$(Q)scripts/setup build test bench
	$(Q)scripts/unpack arm64/clangrt

$(PGO_O)/plain/duk: $(PGO)/duk.c | pgo-packages
	$(call build_duktape)

$(PGO_O)/%/report.zip: $(PGO_O)/%/duk $(PGO)/collect $(PGO)/train.js
	$(call say,COLLECT,$@)
	$(Q)cp $(PGO)/train.js $(@D)
	$(Q)scripts/board --share $(@D) --add $< --add $(PGO)/collect -- collect

$(PGO_O)/plain/duk.prof: $(PGO_O)/plain/report.zip $(PGO_CTL)
	$(call say,INJECT,$@)
	$(Q)$(PGO_CTL) inject -i $< --symdir $(@D) --output llvm -o $@

$(PGO_O)/ours/duk: $(PGO_O)/plain/duk.prof
	$(call build_duktape,-fprofile-sample-use=$< -fsample-profile-use-profi)

$(PGO_O)/ours/duk.bolt: $(PGO_O)/ours/report.zip $(PGO_CTL)
	$(call say,INJECT,$@)
	$(Q)$(PGO_CTL) inject -i $< --symdir $(@D) --output bolt -o $@

$(PGO_O)/bolt/duk: $(PGO_O)/ours/duk.bolt
	$(call say,BOLT,$@)
	$(Q)mkdir -p $(@D)
	$(Q)llvm-bolt-19 $(<D)/duk -o $@ -pa -p $< -reorder-blocks=ext-tsp -reorder-functions=cdsort \
		-split-functions -split-all-cold > $@.log 2>&1 || { cat $@.log; exit 1; }

# For comparison: clang's instrumented PGO, trained on the same script.
$(PGO_O)/counting/duk: $(PGO)/duk.c | pgo-packages
	$(call build_duktape,-fprofile-generate -resource-dir $(PGO_RUNTIME) \
		-isystem $$(clang-19 -print-resource-dir)/include)

$(PGO_O)/counting/duk.profdata: $(PGO_O)/counting/duk $(PGO)/train.js
	$(Q)LLVM_PROFILE_FILE=$@.raw qemu-aarch64 -L /usr/aarch64-linux-gnu $^ > /dev/null
	$(Q)llvm-profdata-19 merge $@.raw -o $@

$(PGO_O)/instrumented/duk: $(PGO_O)/counting/duk.profdata
	$(call build_duktape,-fprofile-use=$<)

$(PGO_O)/count.so: $(PGO)/count.c
	$(call say,CC,$@)
	$(Q)mkdir -p $(@D)
	$(Q)$(CC) $(HELPER_CFLAGS) -fPIC -shared -o $@ $<
