/* SPDX-License-Identifier: GPL-2.0 */
/* Filters a profile's call stacks by process. */
#ifndef PROFILE_SELECTION_H
#define PROFILE_SELECTION_H

#include "profile/stacks.h"

/*
 * Processes given by name or by PID. As in Perfetto, a name may contain wildcards, and is
 * compared with the last component of a process's full name. A name that contains a slash is
 * compared with the full name.
 */
struct process_list {
	GPtrArray *names; /* NULL if there are none */
	GArray *pids; /* of u32; NULL if there are none */
};

/* A zeroed selection keeps everything. */
struct selection {
	/* if empty, and there is no @ancestor, every process is wanted */
	struct process_list wanted;
	struct process_list excluded;
	bool partial; /* a wanted name also matches any substring of the full name */
	/* If not 0, this PID and its descendants are wanted too. Needs the stacks' timeline. */
	u32 ancestor;
	bool omit_kernel_frames;
	bool omit_user_frames;
};

/* Adds the comma-separated @names to @list, and returns how many were added. */
guint process_list_add_names(struct process_list *list, const char *names);
void selection_clear(struct selection *selection);

/*
 * Replaces *@stacks, which may be NULL, with the stacks that @selection keeps. Warns of each
 * wanted name or PID that matches no sampled process. Fails with -ENODATA if there were
 * samples and none is left.
 */
int selection_apply(const struct selection *selection, struct stacks **stacks);

/* Returns the last component of a process's full name, as a pointer into @name. */
const char *process_short_name(const char *name);

#endif /* PROFILE_SELECTION_H */
