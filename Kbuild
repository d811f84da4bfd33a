# SPDX-License-Identifier: GPL-2.0

ifeq ($(shell expr $(VERSION) \* 100 + $(PATCHLEVEL) \< 612),1)
$(error profcollect needs Linux 6.12 or later, and this is $(VERSION).$(PATCHLEVEL))
endif

obj-m := profcollect.o

profcollect-y := $(addprefix kmod/core/,compressor.o knobs.o record.o ring.o stats.o thinning.o \
	trace_batch.o)
profcollect-$(CONFIG_LOCKDEP) += kmod/core/lock_order.o
profcollect-y += $(addprefix kmod/tasks/,build_id.o entry_queue.o files.o filter.o mm_change.o \
	preexisting_tasks.o probes.o spaces.o target.o task_hold.o tracker.o)
profcollect-y += $(addprefix kmod/sampling/,sampling.o stack.o symbols.o)
profcollect-y += $(addprefix kmod/window/,providers.o recording.o schedule.o trigger.o window.o)
profcollect-y += $(addprefix kmod/control/,netlink.o stats_sysfs.o sysfs.o)
profcollect-y += kmod/main.o

ccflags-y := -I$(src)/kmod -I$(src) -I$(obj) '-Dpr_fmt(format)=KBUILD_MODNAME ": " format'
clean-files := coresight_layout.h

# Holding a task needs task_work_add(), which Debian exports and mainline does not.
ifneq ($(shell grep -sw task_work_add $(objtree)/Module.symvers),)
ccflags-y += -DHAVE_TASK_WORK_ADD
endif

ifneq ($(and $(CONFIG_CORESIGHT_SOURCE_ETM4X),$(CONFIG_CORESIGHT_LINK_AND_SINK_TMC)),)
profcollect-y += kmod/core/btf_check.o
profcollect-y += $(addprefix kmod/etm/,attribute.o backends.o budget.o deformat.o devices.o etm.o \
	etr.o perf_session.o topology.o trbe.o trbe_missing.o unit.o)
ccflags-y += -DHAVE_ETM

# TRBE needs a private perf structure, so it is used only where the guest tests have passed on it.
TRBE_TESTED_KERNELS := 6.12
ccflags-y += $(if $(filter $(VERSION).$(PATCHLEVEL),$(TRBE_TESTED_KERNELS)),-DTRBE_KERNEL_IS_TESTED)

# The kernel's modules, whose BTF is read unless the kernel's source tree is available.
KMODULES ?= /lib/modules/$(KERNELRELEASE)

$(addprefix $(obj)/kmod/etm/,etr.o perf_session.o unit.o): $(obj)/coresight_layout.h

# Generate the header on every build. An upgraded kernel may have different offsets, although its
# files have older timestamps than the header.
filechk_layout = $(src)/scripts/coresight-layout $(srctree) $(objtree) $(KMODULES)

$(obj)/coresight_layout.h: FORCE
	$(call filechk,layout)
endif
