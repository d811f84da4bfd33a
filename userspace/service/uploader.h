/* SPDX-License-Identifier: GPL-2.0 */
/* The daemon's uploads. Each runs in a child process, so that the network cannot hold the daemon up. */
#ifndef SERVICE_UPLOADER_H
#define SERVICE_UPLOADER_H

#include <sys/types.h>

#include "service/upload.h"

struct uploader {
	const char *url; /* NULL if the daemon does not upload */
	unsigned int period; /* the least seconds between two uploads, before jitter */
	bool has_work; /* the owner sets this whenever there may be new profiles */

	/* Private. */
	pid_t child;
	s64 not_before; /* monotonic time in microseconds */
	unsigned int pause; /* seconds, after the last failure */
};

/* Reaps the child, and starts one if it is time. Returns when to call again, or 0 for no time. */
s64 uploader_update(struct uploader *uploader, const struct store *store,
		    const struct load_options *options);
void uploader_stop(struct uploader *uploader);

#endif /* SERVICE_UPLOADER_H */
