/* SPDX-License-Identifier: GPL-2.0 */
/* Makes a recording on another machine, by running "record" or "profile" there. */
#ifndef SERVICE_REMOTE_RECORDING_H
#define SERVICE_REMOTE_RECORDING_H

#include "service/recording.h"

/* "profile --record-only" writes the PID of its command to this file, beside the samples. */
#define COMMAND_PID_FILE "command.pid"

/* Like recording_run(), but the device prints the messages. Calls @fetched with each file's path. */
int remote_record(const char *device, const struct recording *recording,
		  void (*fetched)(const char *path));
/* Leaves RECORDING_FILE and the maps of generated code in @dir. Sets @recording->command_pid. */
int remote_sample(const char *device, struct recording *recording, const char *dir);

#endif /* SERVICE_REMOTE_RECORDING_H */
