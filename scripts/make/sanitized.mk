# SPDX-License-Identifier: GPL-2.0
# The host build with ASan and UBSan, on which the unit tests run and the fuzz seeds are replayed.

SANITIZED_O := build/sanitized
SANITIZED_CFLAGS := -O1 -gline-tables-only -fno-omit-frame-pointer -fsanitize=address,undefined \
	-fno-sanitize-recover=all
RUN_SANITIZED := tools/testing/run-sanitized

# usage: +$(call make_with_clang,DIRECTORY,CFLAGS) TARGET...
# The lock keeps two sub-makes, as in "make -j unit-a unit-b", from writing the same objects.
make_with_clang = mkdir -p $(1) && flock -o $(1)/lock \
	$(MAKE) O=$(1) CC=clang-19 CFLAGS='$(2)' LDFLAGS=-fuse-ld=lld-19
make_sanitized = $(call make_with_clang,$(SANITIZED_O),$(SANITIZED_CFLAGS))

.PHONY: sanitized-build
sanitized-build:
	+$(Q)$(make_sanitized) helper unit-programs fuzz-programs
