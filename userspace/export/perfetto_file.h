/* SPDX-License-Identifier: GPL-2.0 */
/* Writes the packets and the tracks of a Perfetto trace. */
#ifndef EXPORT_PERFETTO_FILE_H
#define EXPORT_PERFETTO_FILE_H

#include <stdio.h>

#include "export/perfetto.pb-c.h"
#include "profile/calls.h"
#include "profile/counts.h"
#include "profile/timeline.h"

enum { SLICE_BEGIN = 1, SLICE_END, INSTANT };

/* To initialise one, set @out and zero the rest. */
struct perfetto_file {
	FILE *out;
	bool started;
	u64 last_id; /* all kinds of ID are allocated from this one counter */
	struct counts tracks; /* (kind of track, number) -> ID */
};

void perfetto_file_clear(struct perfetto_file *file);
void perfetto_put_packet(struct perfetto_file *file, Perfetto__Packet *packet);

/* Returns a string with a new ID, for perfetto_intern(). */
Perfetto__InternedString perfetto_string(struct perfetto_file *file, const void *bytes,
					 size_t size);

#define perfetto_intern(file, field, value)                                   \
	do {                                                                  \
		Perfetto__InternedData data_ = PERFETTO__INTERNED_DATA__INIT; \
		Perfetto__Packet packet_ = PERFETTO__PACKET__INIT;            \
		data_.field = (value);                                        \
		packet_.interned_data = &data_;                               \
		perfetto_put_packet(file, &packet_);                          \
	} while (0)

/* These two return a track's ID. A thread keeps its first names, unless a later call @renames it. */
u64 perfetto_named_track(struct perfetto_file *file, const char *name);
u64 perfetto_thread_track(struct perfetto_file *file, const struct call_thread *thread,
			  bool renames);

/* @type is SLICE_BEGIN, SLICE_END or INSTANT. @name may be NULL. */
void perfetto_put_event(struct perfetto_file *file, u64 track, u32 type, u64 time,
			const char *name);
/* Writes the windows and the losses of @timeline. */
void perfetto_put_timeline(struct perfetto_file *file, const struct timeline *timeline);

#endif /* EXPORT_PERFETTO_FILE_H */
