/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The names that a run-time compiler gives its code, in /tmp/perf-PID.map. Any user can write such
 * a file, so these functions follow no link and trust nothing in it.
 */
#ifndef SYMBOLS_PERF_MAP_H
#define SYMBOLS_PERF_MAP_H

#include "util/util.h"

#define PERF_MAP_SIZE_MAX (256 << 20)

struct perf_map;

/* The two functions that open a map return a descriptor of a regular file, or -1. */

/* Opens the map of the running process @pid, in its own /tmp and under its own PID. */
int perf_map_open_live(u32 pid);
int perf_map_open_in(const char *dir, u32 pid);
/* Returns the path of the map of @pid in @dir. The caller frees it. */
char *perf_map_path(const char *dir, u32 pid);

/*
 * Reads the map of @pid from @fd, and closes @fd. Returns NULL if @fd is -1. A
 * file that has not changed since an earlier call is not read again. Any thread may call this.
 */
struct perf_map *perf_map_get(int fd, u32 pid);
/* @map may be NULL in these two. */
void perf_map_put(struct perf_map *map);
/* Returns the name of the code at @address, or NULL. Where lines overlap, the last one applies. */
const char *perf_map_find(const struct perf_map *map, u64 address);

#endif /* SYMBOLS_PERF_MAP_H */
