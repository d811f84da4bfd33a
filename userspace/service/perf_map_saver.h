/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Saves the perf-PID.map files of processes in other namespaces, during a recording. Once such a
 * process has exited, its file is gone or has a PID in its name that means nothing to us.
 */
#ifndef SERVICE_PERF_MAP_SAVER_H
#define SERVICE_PERF_MAP_SAVER_H

struct perf_map_saver;

/* Starts a thread that looks for such processes, often at first and then once a second. */
struct perf_map_saver *perf_map_saver_start(void);
/* Copies the files to @dir, under the PIDs that we know, and frees @saver. */
void perf_map_saver_finish(struct perf_map_saver *saver, const char *dir);

#endif /* SERVICE_PERF_MAP_SAVER_H */
