/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Has the binaries of each new trace copied, at once and in a child process. Finding a binary can
 * block on a network file system, and the daemon must go on draining meanwhile.
 */
#ifndef SERVICE_COPIER_H
#define SERVICE_COPIER_H

#include "store/copies.h"

/* A zeroed structure has seen no trace. */
struct trace_copier {
	pid_t child; /* 0 if none is running */
	GHashTable *seen; /* the names of the waiting traces that a child has been given */
};

/* Reaps the child if it has ended. Starts one if there is none, and trace/ has new traces. */
void trace_copier_update(struct trace_copier *copier, const struct store *store,
			 struct images *images);
/* Kills the child. */
void trace_copier_stop(struct trace_copier *copier);

#endif /* SERVICE_COPIER_H */
