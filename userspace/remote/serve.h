/* SPDX-License-Identifier: GPL-2.0 */
/* The device's side of --device. See protocol.h. */
#ifndef REMOTE_SERVE_H
#define REMOTE_SERVE_H

/* Runs @command, which is the name and the arguments of one of the helper's commands. */
int serve(const char *files, char **command);

#endif /* REMOTE_SERVE_H */
