/* SPDX-License-Identifier: GPL-2.0 */
/* Memory for large tables that are read at random. */
#ifndef UTIL_HUGE_PAGES_H
#define UTIL_HUGE_PAGES_H

#include <sys/mman.h>

#include "util/util.h"

#define HUGE_PAGE_SIZE (2 << 20)

/*
 * Asks for huge pages, which avoid a page fault and a TLB entry for every 4 KiB. The caller frees the
 * memory with g_aligned_free().
 */
static inline void *huge_pages_alloc(size_t count, size_t size)
{
	void *memory = g_aligned_alloc(count, size, HUGE_PAGE_SIZE);

	madvise(memory, count * size, MADV_HUGEPAGE);
	return memory;
}

#endif /* UTIL_HUGE_PAGES_H */
