/* SPDX-License-Identifier: GPL-2.0 */
/* Builds the ssh or adb command that runs the helper on a device. The user's configuration applies. */
#ifndef REMOTE_TRANSPORT_H
#define REMOTE_TRANSPORT_H

#include "util/util.h"

#define DEVICE_FORMS "ssh://[USER@]HOST[:PORT] or adb[:SERIAL]"

/*
 * Returns the command, for the caller to free, that runs the helper with the NULL-terminated
 * @arguments. Returns NULL unless @device has one of DEVICE_FORMS.
 */
char **transport_command(const char *device, const char *const *arguments);

#endif /* REMOTE_TRANSPORT_H */
