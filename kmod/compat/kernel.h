/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Gives every supported kernel the interfaces of Linux 6.12, so that the rest of the module need not
 * know the version. Kbuild includes this header first in every file. features.mk defines the HAVE_
 * macros.
 */
#ifndef KMOD_COMPAT_KERNEL_H
#define KMOD_COMPAT_KERNEL_H

#include <linux/mm_types.h>
#include <linux/overflow.h>
#include <linux/sched.h>
#include <linux/version.h>

#ifdef HAVE_LINUX_UNALIGNED
#include <linux/unaligned.h>
#else
#include <asm/unaligned.h>
#endif

#ifdef CONFIG_PREEMPT_RT
#error "profcollect allocates memory in tracepoints, which PREEMPT_RT forbids"
#endif

#ifndef struct_size_t
#define struct_size_t(type, member, count) struct_size((type *)NULL, member, count)
#endif

/* Marks a thread of a process that runs only in the kernel. Older kernels have only io_uring's. */
#ifndef PF_USER_WORKER
#define PF_USER_WORKER PF_IO_WORKER
#endif

/* Tracepoints */

/* The leading arguments of every mmap_lock tracepoint. */
#ifndef HAVE_MMAP_LOCK_MEMCG_PATH
#define MMAP_LOCK_ARGS struct mm_struct *mm
#else
#define MMAP_LOCK_ARGS struct mm_struct *mm, const char *memcg_path
#endif

/* The type of the last argument of the task_newtask tracepoint. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 18, 0)
typedef unsigned long clone_flags_t;
#else
typedef u64 clone_flags_t;
#endif

/*
 * Returns whether the locking of @mm has to stand in for the sched_prepare_exec tracepoint. An exec
 * begins by adding a stack to an empty address space, while the task still has its old address
 * space and thread ID. A fork also fills an empty address space, but has copied @task_size to it.
 */
static inline bool mmap_lock_prepares_exec(const struct mm_struct *mm, bool write)
{
	return !IS_ENABLED(HAVE_SCHED_PREPARE_EXEC) && write && !mm->task_size && !mm->map_count;
}

/* Files */

#ifndef HAVE_FILE_USER_PATH
#define file_user_path(file) ((const struct path *)&(file)->f_path)
#endif

#ifndef HAVE_INODE_GET_MTIME
#define inode_get_mtime(inode) ((inode)->i_mtime)
#endif

#ifndef HAVE_GET_FILE_RCU_POINTER
#include <linux/fs.h>

/* These kernels free a file only after a grace period, so it cannot have been reused. */
static inline struct file *compat_get_file_rcu(struct file __rcu **pointer)
{
	struct file *file = rcu_dereference(*pointer);

	return file && get_file_rcu(file) ? file : NULL;
}

#undef get_file_rcu
#define get_file_rcu compat_get_file_rcu
#endif

/* Devices */

#ifndef HAVE_CONST_BUS_TYPE
#include <linux/device.h>

#define bus_find_device_by_name(bus, ...) \
	bus_find_device_by_name((struct bus_type *)(bus), __VA_ARGS__)
#endif

#ifndef HAVE_DEVICE_GUARD
#include <linux/device.h>

DEFINE_GUARD(device, struct device *, device_lock(_T), device_unlock(_T))
#endif

/* Modules */

#include <linux/module.h>
#include <linux/range.h>

/* No kernel has these two, but the fields that they read depend on the version. */
static inline struct range module_code_range(const struct module *module)
{
#ifdef HAVE_MODULE_MEMORY
	u64 start = (unsigned long)module->mem[MOD_TEXT].base, size = module->mem[MOD_TEXT].size;
#else
	u64 start = (unsigned long)module->core_layout.base, size = module->core_layout.text_size;
#endif
	return (struct range){ start, start + size - 1 };
}

static inline struct range module_rodata_range(const struct module *module)
{
#ifdef HAVE_MODULE_MEMORY
	u64 start = (unsigned long)module->mem[MOD_RODATA].base;
	u64 size = module->mem[MOD_RODATA].size;
#else
	u64 start = (unsigned long)module->core_layout.base + module->core_layout.text_size;
	u64 size = module->core_layout.ro_size - module->core_layout.text_size;
#endif
	return (struct range){ start, start + size - 1 };
}

/* arm64 */

#ifdef CONFIG_ARM64
#include <asm/compiler.h>
#include <asm/sysreg.h>

#ifndef ptrauth_strip_user_insn_pac
#define ptrauth_strip_user_insn_pac ptrauth_strip_insn_pac
#endif

#ifndef TRBLIMITR_EL1_E
#define TRBLIMITR_EL1_E TRBLIMITR_ENABLE
#define TRBLIMITR_EL1_LIMIT_MASK (TRBLIMITR_LIMIT_MASK << TRBLIMITR_LIMIT_SHIFT)
#endif

#ifndef TRBIDR_EL1_P
#define TRBIDR_EL1_P TRBIDR_PROG
#endif
#endif /* CONFIG_ARM64 */

#endif /* KMOD_COMPAT_KERNEL_H */
