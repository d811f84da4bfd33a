/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Access to private fields of the CoreSight drivers and of perf. scripts/coresight-layout finds
 * their offsets and sizes in the kernel that the module is built for. Documentation/module.md lists
 * the fields.
 */
#ifndef KMOD_ETM_PRIVATE_H
#define KMOD_ETM_PRIVATE_H

#include "compat/coresight.h"
#include "coresight_layout.h"

/* The field @name, written as STRUCT_FIELD, of the structure at @pointer. It is an lvalue. */
#define private_field(pointer, name, type)                           \
	(*({                                                         \
		static_assert(SIZE_##name == sizeof(type));          \
		(typeof(type) *)((void *)(pointer) + OFFSET_##name); \
	}))

static inline void *drvdata_of(const struct coresight_device *csdev)
{
	return dev_get_drvdata(csdev->dev.parent);
}

#endif /* KMOD_ETM_PRIVATE_H */
