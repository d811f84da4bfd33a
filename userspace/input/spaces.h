/* SPDX-License-Identifier: GPL-2.0 */
/* The address spaces of a capture: which thread had what mapped, and when. */
#ifndef INPUT_SPACES_H
#define INPUT_SPACES_H

#include "input/region.h"

/* The thread ID of trace that carries none, and of inputs that have only one address space. */
#define TID_UNKNOWN UINT32_MAX

struct thread {
	u32 tid;
	u32 pid;
	const char *comm; /* may be empty */
};

/* All the code that a thread could have executed during an interval of time. */
struct view {
	struct thread thread;
	const struct region *regions; /* sorted by address, and disjoint */
	size_t nr_regions;
	GBytes *layout; /* holds @regions, which other views may share */
};

struct spaces;

/*
 * Allocates the view of thread @tid from time @from up to @until, including the
 * kernel's mappings. Returns NULL if the thread's mappings are not known. An
 * address that two different mappings covered during the interval is
 * REGION_AMBIGUOUS. Several threads may call this at once.
 */
struct view *spaces_view(const struct spaces *spaces, u32 tid, u64 from, u64 until);
/* Like spaces_view(), for a thread that has only the kernel's mappings. */
struct view *spaces_kernel_view(const struct spaces *spaces, u64 from, u64 until);
void view_free(struct view *view);
/* Returns what thread @tid had at @address at @time, or NULL. This is cheaper than a view. */
const struct region *spaces_region_at(const struct spaces *spaces, u32 tid, u64 address, u64 time);
/* Describes thread @tid as it was at @time. Returns false if its mappings were not known. */
bool spaces_thread(const struct spaces *spaces, u32 tid, u64 time, struct thread *thread);
/* Returns the region that contains @address, or NULL. */
const struct region *view_find(const struct view *view, u64 address);
/* Returns the struct binary of every mapping, in no order. The caller frees only the list. */
GList *spaces_list_binaries(const struct spaces *spaces);

/*
 * The functions below build the address spaces. Changes may be added in any order
 * of time. Of two changes with the same time, the one added later wins. Call
 * spaces_finish() after the last change and before the first view.
 */
struct space;

struct spaces *spaces_new(void);
void spaces_free(struct spaces *spaces);
/* Fails, naming @path in the message, if there are too many mappings. */
int spaces_finish(struct spaces *spaces, const char *path);

/*
 * Returns the one copy of @binary that @spaces owns, which gains the origins of @binary. Regions
 * must point to that copy.
 */
const struct binary *spaces_binary(struct spaces *spaces, const struct binary *binary);

/* Adds an address space that starts as a copy of @parent at @time, or empty if @parent is NULL. */
struct space *spaces_add(struct spaces *spaces, struct space *parent, u64 time);
/* Returns the kernel's address space, which is part of every view. */
struct space *spaces_kernel(struct spaces *spaces);
/*
 * From @time on, @thread runs in @space. @space is NULL if the thread's mappings
 * are not known. A binding of TID_UNKNOWN applies to every thread that has no
 * binding of its own.
 */
void spaces_bind(struct spaces *spaces, const struct thread *thread, struct space *space, u64 time);

/* Both replace whatever the range of addresses held before @time. */
void space_map(struct space *space, const struct region *region, u64 time);
void space_unmap(struct space *space, u64 start, u64 end, u64 time);

#endif /* INPUT_SPACES_H */
