# SPDX-License-Identifier: GPL-2.0

include $(src)/kmod/compat/features.mk

obj-m := profcollect.o

profcollect-y := $(addprefix kmod/core/,compressor.o hotplug.o knobs.o record.o ring.o stats.o \
	thinning.o trace_batch.o)
profcollect-$(CONFIG_LOCKDEP) += kmod/core/lock_order.o
profcollect-y += $(addprefix kmod/tasks/,binaries.o contents.o elf.o entry_queue.o files.o \
	filter.o mm_change.o moved_code.o preexisting_tasks.o probes.o removed_code.o spaces.o \
	target.o task_hold.o thread_events.o tracker.o zip.o)
profcollect-y += $(addprefix kmod/sampling/,sampling.o signal_frame.o stack.o stack_copy.o symbols.o)
profcollect-y += $(addprefix kmod/window/,providers.o recording.o schedule.o trigger.o window.o)
profcollect-y += $(addprefix kmod/control/,netlink.o stats_sysfs.o sysfs.o)
profcollect-y += kmod/main.o

ccflags-y := -I$(src)/kmod -I$(src) -I$(obj) '-Dpr_fmt(format)=KBUILD_MODNAME ": " format'
ccflags-y += $(features) -include $(src)/kmod/compat/kernel.h
clean-files := coresight_layout.h

# The kernel's modules, whose BTF is read unless the kernel's source tree is available.
KMODULES ?= /lib/modules/$(KERNELRELEASE)

# Generate the header on every build. An upgraded kernel may have different offsets, although its
# files have older timestamps than the header. Without the offsets the module can still sample, so
# a failure must not fail the upgrade of a kernel. Kbuild's other passes need none of this.
layout := $(obj)/coresight_layout.h
ifeq ($(filter %/Makefile.build,$(MAKEFILE_LIST)),)
else ifeq ($(CONFIG_CORESIGHT_SOURCE_ETM4X),)
$(if $(CONFIG_ARM64),$(warning profcollect will only sample: the kernel lacks CONFIG_CORESIGHT_SOURCE_ETM4X))
else ifneq ($(shell $(src)/scripts/coresight-layout $(srctree) $(objtree) $(KMODULES) > $(layout).new && \
	{ cmp -s $(layout).new $(layout) || cp $(layout).new $(layout); } && echo found; rm -f $(layout).new),found)
$(warning profcollect will only sample: the layout of the CoreSight drivers is unknown)
ccflags-y += -DETM_LAYOUT_IS_UNKNOWN
else
profcollect-y += kmod/compat/coresight.o
profcollect-y += kmod/core/btf_check.o kmod/core/unit_pause.o
profcollect-y += $(addprefix kmod/etm/,attribute.o backends.o budget.o devices.o etm.o \
	parallel.o perf_session.o reasons.o topology.o trbe.o trbe_missing.o unit.o)
profcollect-y += $(addprefix kmod/text/,patches.o text.o texts.o)
ccflags-y += -DHAVE_ETM

ifneq ($(shell grep -m1 tmc_drvdata $(layout)),)
profcollect-y += $(addprefix kmod/etm/,deformat.o etr.o etr_buffer.o etr_path.o guests.o)
ccflags-y += -DHAVE_ETR
endif

# TRBE needs a private perf structure, so it is used only where the guest tests have passed on it.
TRBE_TESTED_KERNELS := 6.12 7.3
ccflags-y += $(if $(filter $(VERSION).$(PATCHLEVEL),$(TRBE_TESTED_KERNELS)),-DTRBE_KERNEL_IS_TESTED)
endif
