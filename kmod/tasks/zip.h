/* SPDX-License-Identifier: GPL-2.0 */
/* Finds a member of a zip archive by offset. Android maps libraries straight from an APK. */
#ifndef KMOD_TASKS_ZIP_H
#define KMOD_TASKS_ZIP_H

#include "tasks/contents.h"

struct pc_zip_member {
	struct pc_contents contents;
	/* Where the member's name is in the archive. The name has no terminator. */
	u64 name_at;
	size_t name_size;
};

/*
 * Finds the uncompressed member that holds the byte at @offset in @archive. Returns false if there
 * is none, or if @archive is not a zip archive. Members beyond the first 4 GiB are not found.
 *
 * Each header that is examined takes one from @budget, and the search fails when that is used up.
 * May sleep.
 */
bool pc_zip_find(const struct pc_contents *archive, u64 offset, u32 *budget,
		 struct pc_zip_member *member);

#endif /* KMOD_TASKS_ZIP_H */
