/* SPDX-License-Identifier: GPL-2.0 */
/* The host's side of --device. See protocol.h. */
#ifndef REMOTE_DEVICE_H
#define REMOTE_DEVICE_H

#include "remote/protocol.h"

struct device_request {
	const char *device; /* transport_command() must accept it */
	const char *const *command; /* the name and the arguments of one of the helper's commands */
	const char *files; /* one of FILES_*; NULL is FILES_NONE */
	/* The files go into @dir. A device may send only those that match one of these globs. */
	const char *dir;
	const char *const *patterns;
	void (*fetched)(const char *path); /* may be NULL */
};

/*
 * Runs the command, and passes on its output. The first SIGINT or SIGTERM is passed on too, and the
 * second drops the connection. Returns the command's exit status, or a negative errno.
 */
int device_run(const struct device_request *request);

#endif /* REMOTE_DEVICE_H */
