// SPDX-License-Identifier: GPL-2.0
#include "store/flight_recorder.h"

#include <endian.h>
#include <time.h>

#include "etmtrace/entries.h"
#include "etmtrace/record.h"

/* The sinks are not copied at exactly the same time. */
#define COPY_SKEW_NS (10 * NSEC_PER_MSEC)

struct kept_record {
	GList link; /* in its window */
	u64 from; /* these two are set for a TRACE record */
	u64 until;
	struct profcollect_record header; /* the rest of the record follows */
};

/* The TRACE records of one CPU in one window. Samples are kept like the trace of one more CPU. */
struct kept_cpu {
	GQueue records;
	u64 size;
};

struct kept_window {
	GQueue records;
	GHashTable *cpus; /* CPU -> struct kept_cpu, none of which is empty */
};

struct flight_recorder {
	u64 max_size;
	u64 size;
	u64 trace_size;
	u64 nr_trace_records;
	GQueue windows; /* oldest first */

	u32 target; /* the process that is recorded, or 0 */
	GHashTable *target_threads; /* of the current window */
	u64 killed_at; /* when a signal ended the target, or 0 */
	struct kept_record *fatal; /* the record that says so */
	bool is_closed; /* trace from after that time has arrived */

	const char *path;
	snapshot_fn wrote_snapshot;
	void *context;
	u64 snapshot_at; /* the time of a request that is pending, or 0 */

	u64 body[PROFCOLLECT_BODY_MAX / sizeof(u64)]; /* for decompression */
};

struct flight_recorder *flight_recorder_new(u64 size, const char *path, snapshot_fn fn,
					    void *context)
{
	struct flight_recorder *flight = g_new0(struct flight_recorder, 1);

	flight->max_size = size;
	flight->target_threads = g_hash_table_new(NULL, NULL);
	flight->path = path;
	flight->wrote_snapshot = fn;
	flight->context = context;
	return flight;
}

static void drop_record(struct flight_recorder *flight, struct kept_window *window,
			struct kept_record *kept)
{
	flight->size -= record_size(&kept->header);
	g_queue_unlink(&window->records, &kept->link);
	g_free(kept);
}

static void drop_oldest_window(struct flight_recorder *flight)
{
	struct kept_window *window = g_queue_pop_head(&flight->windows);
	struct kept_window *next = g_queue_peek_head(&flight->windows);

	while (window->records.length) {
		struct kept_record *kept = window->records.head->data;

		if (kept != flight->fatal || !next) {
			drop_record(flight, window, kept);
			continue;
		}
		/* A signal that comes while a copy is being stored precedes its own trace. */
		g_queue_unlink(&window->records, &kept->link);
		kept->header.window =
			((struct kept_record *)next->records.head->data)->header.window;
		g_queue_push_nth_link(&next->records, 1, &kept->link);
	}
	g_hash_table_unref(window->cpus);
	g_free(window);
}

void flight_recorder_free(struct flight_recorder *flight)
{
	if (!flight)
		return;
	while (flight->windows.length)
		drop_oldest_window(flight);
	g_hash_table_unref(flight->target_threads);
	g_free(flight);
}

static void kept_cpu_free(void *data)
{
	g_queue_clear(&((struct kept_cpu *)data)->records);
	g_free(data);
}

static const struct kept_record *oldest_of(const struct kept_cpu *cpu)
{
	return cpu->records.head->data;
}

/*
 * The records of one copy have the same times, so their order says little about their age. Of the
 * CPUs that have trace from the oldest copy, the one that has kept the most gives some up.
 */
static void drop_oldest_trace(struct flight_recorder *flight, struct kept_window *window)
{
	struct kept_cpu *cpu, *chosen = NULL;
	void *number, *chosen_number = NULL;
	struct kept_record *kept;
	u64 until = UINT64_MAX;
	GHashTableIter iter;

	g_hash_table_iter_init(&iter, window->cpus);
	while (g_hash_table_iter_next(&iter, NULL, (void **)&cpu))
		until = MIN(until, oldest_of(cpu)->until);
	g_hash_table_iter_init(&iter, window->cpus);
	while (g_hash_table_iter_next(&iter, &number, (void **)&cpu)) {
		const struct kept_record *oldest = oldest_of(cpu);

		if (oldest->from / 2 + oldest->until / 2 > until ||
		    (chosen && cpu->size <= chosen->size))
			continue;
		chosen = cpu;
		chosen_number = number;
	}
	g_assert(chosen);
	kept = g_queue_pop_head(&chosen->records);
	chosen->size -= record_size(&kept->header);
	flight->trace_size -= record_size(&kept->header);
	flight->nr_trace_records--;
	drop_record(flight, window, kept);
	if (!chosen->records.length)
		g_hash_table_remove(window->cpus, chosen_number);
}

static void trim(struct flight_recorder *flight)
{
	while (flight->size > flight->max_size) {
		struct kept_window *oldest = g_queue_peek_head(&flight->windows);
		bool has_trace = g_hash_table_size(oldest->cpus);

		/* The descriptions of many mappings must not push out all of the trace. */
		if (has_trace && flight->windows.length <= 2 &&
		    (flight->trace_size <= flight->max_size / 2 || flight->nr_trace_records == 1))
			break;
		if (has_trace)
			drop_oldest_trace(flight, oldest);
		else if (flight->windows.length > 1)
			drop_oldest_window(flight);
		else
			break;
	}
}

/* A reader takes a hole in the sequence numbers for damage, so the records are numbered again. */
static int write_window(const struct kept_window *window, struct trace_writer *writer)
{
	g_autofree struct profcollect_record *copy = g_malloc(RECORD_SIZE_MAX);
	u64 seq = record_seq(&((struct kept_record *)window->records.head->data)->header);
	int err = 0;

	for (const GList *each = window->records.head; each && !err; each = each->next) {
		const struct profcollect_record *record =
			&((struct kept_record *)each->data)->header;

		memcpy(copy, record, record_size(record));
		copy->seq = htole64(seq++);
		copy->crc = htole32(record_crc(copy));
		err = trace_writer_add(writer, copy, record_size(copy));
	}
	copy->seq = htole64(seq);
	return err ?: trace_writer_end_window(writer, copy);
}

int flight_recorder_write(const struct flight_recorder *flight, struct trace_writer *writer)
{
	int err = 0;

	for (const GList *each = flight->windows.head; each && !err; each = each->next)
		err = write_window(each->data, writer);
	return err;
}

void flight_recorder_request_snapshot(struct flight_recorder *flight)
{
	struct timespec now;

	clock_gettime(CLOCK_BOOTTIME, &now);
	if (g_str_equal(flight->path, "-"))
		pr_warn("SIGUSR2 writes a numbered file, so it needs -o FILE");
	else
		flight->snapshot_at = now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

/* Writes the snapshot that is pending, if the records have passed its time. */
static void reach_time(struct flight_recorder *flight, u64 time)
{
	static const struct trace_limits numbered = { .rotate_size = UINT64_MAX };
	g_autofree char *name = NULL;
	struct trace_writer writer;
	int err;

	if (!flight->snapshot_at || time < flight->snapshot_at)
		return;
	flight->snapshot_at = 0;
	err = trace_writer_open(&writer, flight->path, &numbered) ?:
		      flight_recorder_write(flight, &writer);
	name = g_strdup(writer.name);
	if (!trace_writer_close(&writer) && !err)
		flight->wrote_snapshot(flight->context, name);
}

/* Returns false if the record has no more entries. Only the start of a TRACE record is read. */
static bool first_entry(struct flight_recorder *flight, const struct profcollect_record *record,
			struct entry_iter *iter, union entry *entry)
{
	u16 type = le16toh(record->type);
	size_t size = le32toh(record->size);

	if (type == PROFCOLLECT_RECORD_TRACE)
		size = MIN(size, sizeof(struct profcollect_trace));
	entry_iter_init(iter, type, record_body(record, size, flight->body), size);
	return entry_iter_next(iter, entry);
}

static void watch_target(struct flight_recorder *flight, struct kept_record *kept, u16 type,
			 const union entry *entry)
{
	const struct thread_event_entry *event = &entry->thread_event;

	if (type == PROFCOLLECT_RECORD_TARGET)
		flight->target = entry->target.pid;
	if (type == PROFCOLLECT_RECORD_THREADS && entry->thread.pid == flight->target)
		g_hash_table_add(flight->target_threads, GUINT_TO_POINTER(entry->thread.tid));
	if (type == PROFCOLLECT_RECORD_THREAD_EVENTS && event->kind == PROFCOLLECT_THREAD_KILLED &&
	    !flight->fatal &&
	    g_hash_table_contains(flight->target_threads, GUINT_TO_POINTER(event->tid))) {
		flight->killed_at = event->time;
		flight->fatal = kept;
	}
}

static struct kept_record *keep(struct flight_recorder *flight,
				const struct profcollect_record *record)
{
	struct kept_window *window = g_queue_peek_tail(&flight->windows);
	struct kept_record *kept =
		g_malloc(offsetof(struct kept_record, header) + record_size(record));

	kept->link = (GList){ .data = kept };
	kept->from = kept->until = 0;
	memcpy((char *)kept + offsetof(struct kept_record, header), record, record_size(record));
	g_queue_push_tail_link(&window->records, &kept->link);
	flight->size += record_size(record);
	return kept;
}

static void keep_trace(struct flight_recorder *flight, const struct profcollect_record *record,
		       const struct trace_entry *trace)
{
	struct kept_window *window = g_queue_peek_tail(&flight->windows);
	struct kept_cpu *cpu = g_hash_table_lookup(window->cpus, GUINT_TO_POINTER(trace->cpu));
	struct kept_record *kept = keep(flight, record);

	if (!cpu) {
		cpu = g_new0(struct kept_cpu, 1);
		g_hash_table_insert(window->cpus, GUINT_TO_POINTER(trace->cpu), cpu);
	}
	kept->from = MIN(trace->from, trace->until);
	kept->until = trace->until;
	g_queue_push_tail(&cpu->records, kept);
	cpu->size += record_size(record);
	flight->trace_size += record_size(record);
	flight->nr_trace_records++;
}

static void begin_window(struct flight_recorder *flight)
{
	struct kept_window *window = g_new0(struct kept_window, 1);

	window->cpus = g_hash_table_new_full(NULL, NULL, NULL, kept_cpu_free);
	g_queue_push_tail(&flight->windows, window);
	g_hash_table_remove_all(flight->target_threads);
}

/* On a busy machine, one CPU's part of a copy can begin long after the next CPU's part. */
static bool may_hold_crash(const struct flight_recorder *flight,
			   const struct profcollect_record *record, const struct trace_entry *trace)
{
	const struct kept_window *window = flight->windows.tail->data;

	return trace->from <= flight->killed_at &&
	       record->window == ((struct kept_record *)window->records.head->data)->header.window;
}

void flight_recorder_add(struct flight_recorder *flight, const struct profcollect_record *record)
{
	u16 type = le16toh(record->type);
	bool is_samples = type == PROFCOLLECT_RECORD_SAMPLES;
	union entry entry = { .trace.cpu = UINT32_MAX };
	struct entry_iter iter;
	bool has_entry = !is_samples && first_entry(flight, record, &iter, &entry);
	bool is_trace = has_entry && type == PROFCOLLECT_RECORD_TRACE;
	struct kept_record *kept = NULL;

	if (is_trace)
		reach_time(flight, entry.trace.from);
	/* While a core is dumped, the trace of other processes must not push out that of the crash. */
	if (flight->killed_at && is_trace && entry.trace.from > flight->killed_at + COPY_SKEW_NS)
		flight->is_closed = true;
	if (flight->is_closed && !(is_trace && may_hold_crash(flight, record, &entry.trace)))
		return;
	if (type == PROFCOLLECT_RECORD_WINDOW_BEGIN)
		begin_window(flight);
	if (is_trace || is_samples)
		keep_trace(flight, record, &entry.trace);
	else
		kept = keep(flight, record);
	trim(flight);
	if (has_entry && type == PROFCOLLECT_RECORD_WINDOW_END)
		reach_time(flight, entry.end.time);
	for (; has_entry && !is_trace; has_entry = entry_iter_next(&iter, &entry))
		watch_target(flight, kept, type, &entry);
}
