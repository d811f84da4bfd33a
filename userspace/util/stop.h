/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Turns SIGINT, SIGTERM and SIGHUP into a request to stop, for the commands that finish their work
 * before they exit.
 *
 * From the request on, a timer interrupts the process once a second. A system call that is blocked,
 * as on a lock or a full pipe, then fails with EINTR, and so cannot keep the process alive.
 */
#ifndef UTIL_STOP_H
#define UTIL_STOP_H

#include "util/util.h"

/* Returns a descriptor that becomes readable at the request, or a negative errno. */
int stop_catch_signals(void);
/* Restores the earlier handling of the signals, and forgets a request. Closes the descriptor. */
void stop_release_signals(void);

bool stop_requested(void);

#endif /* UTIL_STOP_H */
