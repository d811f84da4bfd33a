/* SPDX-License-Identifier: GPL-2.0 */
/* Compares offsets that were compiled into the module with the running kernel's BTF. */
#ifndef KMOD_CORE_BTF_CHECK_H
#define KMOD_CORE_BTF_CHECK_H

#include <linux/types.h>

struct pc_btf_member {
	const char *name;
	size_t offset; /* in bytes */
};

/*
 * Checks that struct @name has each of @members at its offset. This reads several megabytes from
 * /sys, so call it from a kernel thread: a user's task could have mounted anything there.
 *
 * Returns 0, -EINVAL if the layout differs, -ENOENT if there is no readable BTF, or -ENOMEM.
 */
int pc_btf_check_struct(const char *name, const struct pc_btf_member *members, size_t nr_members);

#endif /* KMOD_CORE_BTF_CHECK_H */
