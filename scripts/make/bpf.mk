# SPDX-License-Identifier: GPL-2.0
# The filter's BPF program, which the helper embeds. One object suits every little-endian machine.

BPF_CC ?= clang-19
# Debian installs bpftool in /usr/sbin, which is not on a user's PATH.
BPFTOOL ?= PATH="$$PATH:/usr/sbin" bpftool

# <linux/types.h> needs <asm/types.h>, which the BPF target lacks, so the host's header is used.
BPF_CFLAGS = --target=bpfel -O2 -g -Wall -Wextra -Werror -ffile-prefix-map=$(CURDIR)=. \
	-idirafter /usr/include/$(shell uname -m)-linux-gnu

generated: $(O)/generated/filter.skel.h

# Linking drops the DWARF and keeps the BTF. NOLINT hides a false report of a leak in the skeleton.
$(O)/generated/%.skel.h: bpf/%.bpf.c bpf/%.h
	$(call say,BPF,$<)
	$(Q)mkdir -p $(@D)
	$(Q)$(BPF_CC) $(BPF_CFLAGS) -c -o $(@D)/$*.debug.o $<
	$(Q)$(BPFTOOL) gen object $(@D)/$*.bpf.o $(@D)/$*.debug.o
	$(Q)echo "/* NOLINTBEGIN */" > $@
	$(Q)$(BPFTOOL) gen skeleton $(@D)/$*.bpf.o >> $@
	$(Q)echo "/* NOLINTEND */" >> $@
