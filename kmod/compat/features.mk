# SPDX-License-Identifier: GPL-2.0
# Defines HAVE_NAME for each interface that the kernel has. Stable and Android kernels backport
# interfaces, so this file searches the kernel's headers instead of going by the version number.

ifeq ($(shell expr $(VERSION) \* 100 + $(PATCHLEVEL) \< 601),1)
$(error profcollect needs Linux 6.1 or later, and this is $(VERSION).$(PATCHLEVEL))
endif

# usage: $(call feature,NAME,HEADER,REGEX)
feature = $(if $(shell grep -sm1 -e '$(3)' $(srctree)/include/$(2)),-DHAVE_$(1))

# Interfaces that 6.1 lacks and 6.6 has.
features := $(call feature,CORESIGHT_OUT_CONNS,linux/coresight.h,out_conns;)
features += $(call feature,CORESIGHT_MODES,linux/coresight.h,^enum cs_mode)
features += $(call feature,CONST_BUS_TYPE,linux/device/bus.h,bus_find_device.const)
features += $(call feature,DEVICE_GUARD,linux/device.h,^DEFINE_GUARD.device\b)
features += $(call feature,GENL_SPLIT_OPS,net/genetlink.h,^struct genl_split_ops)
features += $(call feature,GENLMSG_IPUT,net/genetlink.h,genlmsg_iput)
features += $(call feature,INODE_GET_MTIME,linux/fs.h,inode_get_mtime)
features += $(call feature,MODULE_MEMORY,linux/module.h,^struct module_memory)

# Interfaces that 6.6 lacks and 6.12 has.
features += $(call feature,CORESIGHT_ENABLE_SYSFS,linux/coresight.h,coresight_enable_sysfs)
features += $(call feature,CORESIGHT_GET_MODE,linux/coresight.h,coresight_get_mode)
features += $(call feature,CORESIGHT_SINK_ACTIVATED,linux/coresight.h,sysfs_sink_activated;)
features += $(call feature,FILE_USER_PATH,linux/fs.h,file_user_path)
features += $(call feature,GET_FILE_RCU_POINTER,linux/fs.h,^struct file .get_file_rcu)
features += $(call feature,LINUX_UNALIGNED,linux/unaligned.h,get_unaligned)
features += $(call feature,SCHED_PREPARE_EXEC,trace/events/sched.h,sched_prepare_exec)

# Interfaces that have since been removed: 6.1 has the first, and 6.13 still has the second.
features += $(call feature,CORESIGHT_FIXED_TRACE_IDS,linux/coresight-pmu.h,coresight_get_trace_id)
features += $(call feature,MMAP_LOCK_MEMCG_PATH,trace/events/mmap_lock.h,memcg_path)

# Holding a task needs task_work_add(), which Debian exports and mainline does not.
ifneq ($(shell grep -sw task_work_add $(objtree)/Module.symvers),)
features += -DHAVE_TASK_WORK_ADD
endif
