/* SPDX-License-Identifier: GPL-2.0 */
/* The daemon, which drains each window as it ends and decodes while the machine is idle. */
#ifndef SERVICE_DAEMON_H
#define SERVICE_DAEMON_H

#include "load/load.h"
#include "store/store.h"

struct daemon_options {
	const char *data_dir; /* as for store_open() */
	struct load_options load; /* if @load.jobs is 0, the daemon decodes on one thread */
	unsigned int idle_percent; /* the share of CPU time that must be spare to start decoding */
	const char *upload_url; /* may be NULL */
	unsigned int upload_period; /* seconds */
	/* Called once, when the daemon has opened and locked the data directory. */
	void (*started)(const struct store *store);
};

/*
 * Runs until SIGTERM or SIGINT arrives, or until a fatal error. The module need not be loaded.
 * SIGTERM, SIGINT and SIGCHLD stay blocked afterwards, so the caller is expected to exit.
 */
int daemon_run(const struct daemon_options *options);

#endif /* SERVICE_DAEMON_H */
