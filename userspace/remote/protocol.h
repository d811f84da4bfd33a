/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the helper on a host and the helper on a device say to each other, through ssh or adb. The host
 * runs "profcollectctl --serve FILES COMMAND ARGUMENT...", and then sends single bytes. The device
 * sends a greeting, and then frames. Either side gives up on the other after a silence.
 */
#ifndef REMOTE_PROTOCOL_H
#define REMOTE_PROTOCOL_H

#include "util/util.h"

#define SERVE_OPTION "--serve"

/* The values of FILES, which says what the device sends back when the command has ended. */
#define FILES_NONE "none"
#define FILES_LAST_LINE "last-line" /* the file that the last line of standard output names */
#define FILES_OUTPUT "output=" /* then a NAME: what the command writes, given "-o TEMPORARY/NAME" */

/* A login script may print anything before this. */
#define GREETING "\nprofcollectctl serves protocol 1\n"

#define HOST_HEARTBEAT '.'
#define HOST_INTERRUPT 'c' /* the user has pressed Ctrl-C */
#define HEARTBEAT_SECONDS 5
#define SILENCE_SECONDS 30

/* Readers skip the kinds that they do not know. */
enum frame_kind {
	FRAME_HEARTBEAT, /* answers the host's */
	FRAME_STDOUT,
	FRAME_STDERR,
	FRAME_FILE_NAME,
	FRAME_FILE_DATA, /* an empty one ends the file */
	FRAME_EXIT, /* the status, in one byte; it is the last frame */
};

struct frame_header {
	u16 kind; /* both are little-endian */
	u16 size;
};

#endif /* REMOTE_PROTOCOL_H */
