/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Keeps the latest records of a recording in memory. It drops the oldest trace first, and a window's
 * other records only with the last of its trace, so that what it writes can be decoded alone.
 */
#ifndef STORE_FLIGHT_RECORDER_H
#define STORE_FLIGHT_RECORDER_H

#include "store/trace_writer.h"

/* One record can be four times this size, but hardly ever is. */
#define FLIGHT_SIZE_MIN (64 << 10)

struct flight_recorder;

/* Receives the path of each snapshot that has been written. */
typedef void (*snapshot_fn)(void *context, const char *path);

/* @size counts bytes as they are stored. Snapshots are numbered after @path, which is borrowed. */
struct flight_recorder *flight_recorder_new(u64 size, const char *path, snapshot_fn fn,
					    void *context);
void flight_recorder_free(struct flight_recorder *flight);

/* Takes a copy of a whole raw record. May write a snapshot, whose failure is only reported. */
void flight_recorder_add(struct flight_recorder *flight, const struct profcollect_record *record);
/* Asks for a numbered file of the trace up to now. It is written once that trace has arrived. */
void flight_recorder_request_snapshot(struct flight_recorder *flight);
/* Writes what has been kept. */
int flight_recorder_write(const struct flight_recorder *flight, struct trace_writer *writer);

#endif /* STORE_FLIGHT_RECORDER_H */
