/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Iterates over the entries in a record's body, validates them, and converts
 * them to the host's byte order. Each struct NAME_entry here stands for struct
 * profcollect_NAME, whose fields uapi/profcollect_record.h describes.
 *
 * Only the layout is validated. Whether an entry agrees with the rest of its
 * window, as in naming a file that exists, is for the caller to check.
 */
#ifndef ETMTRACE_ENTRIES_H
#define ETMTRACE_ENTRIES_H

#include "uapi/profcollect_record.h"
#include "util/util.h"

/* A path or a name. @text points into the body, and ends with a NUL unless it is malformed. */
struct entry_string {
	const char *text;
	size_t size; /* with the NUL; never reaches beyond the body */
};

struct window_begin_entry {
	u64 instance;
	u64 time;
	u64 realtime;
	enum profcollect_trigger trigger;
	enum profcollect_provider provider;
	u32 pid;
};

struct window_end_entry {
	u64 time;
};

struct source_entry {
	u32 cpu;
	u32 sink;
	u32 trctraceidr;
	u32 trcconfigr;
	u32 trcidr0;
	u32 trcidr1;
	u32 trcidr2;
	u32 trcidr8;
	u32 trcauthstatus;
	u32 trcdevarch;
};

struct file_entry {
	u32 id;
	u64 size;
	u64 mtime;
	const u8 *build_id;
	size_t build_id_size; /* at most PROFCOLLECT_BUILD_ID_MAX */
	struct entry_string path;
};

struct segment_entry {
	u64 offset;
	u64 address;
	u64 size;
};

struct binary_entry {
	u32 file;
	u32 major;
	u32 minor;
	size_t nr_segments; /* at most PROFCOLLECT_SEGMENTS_MAX */
	const void *raw_segments; /* for binary_entry_segment() */
	u32 handle_type;
	const u8 *handle;
	size_t handle_size;
	struct entry_string path;
};

struct thread_entry {
	u64 time;
	u32 tid;
	u32 pid;
	u32 space;
	char comm[16 + 1]; /* always ends with a NUL, which the stored name need not */
};

struct map_entry {
	u64 time;
	u64 start;
	u64 end;
	u64 offset;
	u32 space;
	u32 file;
};

struct trace_entry {
	u64 from;
	u64 until;
	u32 cpu;
	bool gap;
	bool no_loss;
	const u8 *data;
	size_t size;
};

struct loss_entry {
	u64 from;
	u64 until;
	u64 bytes;
	enum profcollect_loss_cause cause;
	u32 count;
};

struct sampling_entry {
	enum profcollect_event event;
	u32 frequency;
};

struct process_entry {
	u64 time;
	u32 pid;
	u32 parent;
	struct entry_string name;
};

struct symbol_entry {
	u64 start;
	u32 size;
	struct entry_string name;
};

struct sample_entry {
	u64 time;
	u64 period;
	u64 link;
	u32 pid;
	u32 tid;
	u32 cpu;
	u32 flags;
	size_t nr_kernel;
	size_t nr_user;
	size_t nr_addresses; /* @nr_kernel + @nr_user, or fewer if the body ends first */
	const void *raw_stack; /* for sample_entry_addresses() */
	const struct profcollect_stack_copy *copy; /* NULL except in a STACK_SAMPLES record */
	size_t copy_size; /* of its data */
};

struct target_entry {
	u32 pid;
};

struct thread_event_entry {
	u64 time;
	union {
		u64 address;
		u64 until;
	};
	u64 handler;
	u32 tid;
	u16 cpu;
	u8 kind; /* enum profcollect_thread_event_kind */
	u8 signal;
};

struct clock_entry {
	u64 time;
	u64 count;
};

struct text_entry {
	u64 time;
	u64 start;
	u64 link_address;
	u32 size;
	u32 number;
	u8 build_id[PROFCOLLECT_BUILD_ID_MAX];
	size_t build_id_size; /* at most PROFCOLLECT_BUILD_ID_MAX */
	char name[56 + 1]; /* always ends with a NUL, which the stored name need not */
};

struct text_change_entry {
	u32 text;
	u32 kind; /* enum profcollect_text_change_kind */
	u64 offset;
	u64 value;
};

struct text_part_entry {
	u64 instance;
	u32 text;
	u32 offset;
	u32 size;
	const u8 *data;
	size_t data_size;
};

/* The record's type says which member is set. */
union entry {
	struct window_begin_entry begin;
	struct window_end_entry end;
	struct source_entry source;
	struct file_entry file;
	struct binary_entry binary;
	struct thread_entry thread;
	struct map_entry map;
	struct trace_entry trace;
	struct loss_entry loss;
	struct sampling_entry sampling;
	struct process_entry process;
	struct symbol_entry symbol;
	struct sample_entry sample;
	struct target_entry target;
	struct thread_event_entry thread_event;
	struct clock_entry clock;
	struct text_entry text;
	struct text_change_entry text_change;
	struct text_part_entry text_part;
};

struct entry_iter {
	bool malformed; /* the body, or an entry that has been reached, breaks the format */

	/* Private. */
	const struct entry_layout *layout; /* NULL for an unknown type of record */
	const u8 *body;
	size_t size;
	size_t offset; /* of the next entry; may be beyond @size */
};

/*
 * Starts at the first entry of a record of @type. @body is decompressed, aligned
 * to PROFCOLLECT_RECORD_ALIGN and borrowed. It is NULL if it did not decompress.
 * A record of an unknown type has no entries, and is never malformed.
 */
void entry_iter_init(struct entry_iter *iter, u16 type, const void *body, size_t size);

/*
 * Parses the next entry and returns true. Returns false at the end of the body
 * and at the first fault, which @iter->malformed tells apart. If the size of
 * the body is itself wrong for the record's type, no entry is returned.
 */
bool entry_iter_next(struct entry_iter *iter, union entry *entry);

/*
 * For showing a damaged file: like entry_iter_next(), but continues after a
 * fault, and returns every entry whose fixed-size fields are in the body.
 */
bool entry_iter_next_lenient(struct entry_iter *iter, union entry *entry);
/* Returns how many bytes of the body follow the last entry that was parsed. */
size_t entry_iter_remaining(const struct entry_iter *iter);

/* @index must be less than @binary->nr_segments. */
struct segment_entry binary_entry_segment(const struct binary_entry *binary, size_t index);

/* Copies the sample's nr_addresses addresses to @addresses, kernel stack first. */
void sample_entry_addresses(const struct sample_entry *sample, u64 *addresses);

/* Parses a whole raw record. Returns false unless it is a valid, uncompressed WINDOW_BEGIN. */
bool record_parse_window_begin(const struct profcollect_record *record,
			       struct window_begin_entry *begin);

#endif /* ETMTRACE_ENTRIES_H */
