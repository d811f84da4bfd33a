/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Builds .etmtrace files as the module would write them, without any of the helper's code for that
 * format. A record's body is compressed if that makes the body smaller.
 */
#ifndef UNIT_TRACE_FILE_H
#define UNIT_TRACE_FILE_H

#include "profile/binary.h"
#include "uapi/profcollect_record.h"

/* A window that begins at time T began at real time TRACE_FILE_EPOCH + T. */
#define TRACE_FILE_EPOCH (1700000000 * NSEC_PER_SEC)

struct trace_file {
	GByteArray *bytes;
	GArray *offsets; /* guint: the offset of each record in @bytes */
	u64 instance;
	u32 window; /* the number of the current window */
	u64 seq; /* the sequence number of the last record */
	u32 trcconfigr; /* more bits for trace_file_sources() to set */
	u32 nr_files; /* FILES entries in the current window */
};

struct trace_file *trace_file_new(void);
void trace_file_free(struct trace_file *t);

typedef struct trace_file trace_file_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(trace_file_t, trace_file_free)

/* Writes the file into a new scratch directory. Returns its path, which the caller frees. */
char *trace_file_save(const struct trace_file *t);

/* Each of the following functions appends one record, unless its comment says otherwise. */
void trace_file_record(struct trace_file *t, u16 type, const void *body, size_t size);
void trace_file_begin(struct trace_file *t, enum profcollect_trigger trigger, u64 time);
/* Describes a Cortex-A53 trace unit for each CPU. The context ID holds the thread ID. */
void trace_file_sources(struct trace_file *t, u32 nr_cpus);
/* Returns the file ID by which mappings refer to @binary. */
u32 trace_file_binary(struct trace_file *t, const struct binary *binary);
void trace_file_thread(struct trace_file *t, u64 time, u32 tid, u32 space, const char *comm);
void trace_file_map(struct trace_file *t, struct profcollect_map map);
void trace_file_loss(struct trace_file *t, struct profcollect_loss loss);
void trace_file_end(struct trace_file *t, u64 time);
/* Appends as many TRACE records as @packets need. Only the first has the flags of @head. */
void trace_file_trace(struct trace_file *t, struct profcollect_trace head, const void *packets,
		      size_t size);

#endif /* UNIT_TRACE_FILE_H */
