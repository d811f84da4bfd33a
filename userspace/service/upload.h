/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Sends the profiles that have not been sent. They are first packed into a report in the outbox,
 * which keeps its name and its bytes until a server has taken it. So an attempt whose reply was lost
 * is repeated exactly. The outbox holds one report; later profiles wait in output/, and are folded.
 */
#ifndef SERVICE_UPLOAD_H
#define SERVICE_UPLOAD_H

#include "load/load.h"
#include "store/store.h"

struct upload {
	const char *url;
	unsigned int nr_attempts; /* for each report */
	bool never_waits; /* for the output lock; upload_run() may then return -EWOULDBLOCK */
	void (*sent)(const char *url, const char *name); /* may be NULL */
};

/* Returns the number of reports that it sent, or a negative errno. It takes the output lock itself. */
int upload_run(const struct upload *upload, const struct store *store,
	       const struct load_options *options);

/* Returns a random time from half of @seconds up to all of it, in microseconds. */
static inline s64 with_jitter(unsigned int seconds)
{
	return (s64)(g_random_double_range(0.5, 1) * seconds * G_USEC_PER_SEC);
}

#endif /* SERVICE_UPLOAD_H */
