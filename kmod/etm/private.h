/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Access to private fields of the CoreSight drivers and of perf. scripts/coresight-layout finds
 * their offsets and sizes in the kernel that the module is built for. Documentation/module.md lists
 * the fields.
 */
#ifndef KMOD_ETM_PRIVATE_H
#define KMOD_ETM_PRIVATE_H

#include <linux/uaccess.h>

#include "compat/coresight.h"
#include "coresight_layout.h"

/* The field @name, written as STRUCT_FIELD, of the structure at @pointer. It is an lvalue. */
#define private_field(pointer, name, type)                           \
	(*({                                                         \
		static_assert(SIZE_##name == sizeof(type));          \
		(typeof(type) *)((void *)(pointer) + OFFSET_##name); \
	}))

/*
 * Reads such a field while its offset, or @pointer itself, may be wrong. Gives 0 if there is no
 * memory there.
 */
#define unverified_field(pointer, name, type)                                     \
	({                                                                        \
		typeof(type) value_;                                              \
		get_kernel_nofault(value_, &private_field(pointer, name, type)) ? \
			(typeof(type))0 :                                         \
			value_;                                                   \
	})

static inline void *drvdata_of(const struct coresight_device *csdev)
{
	return dev_get_drvdata(csdev->dev.parent);
}

#endif /* KMOD_ETM_PRIVATE_H */
