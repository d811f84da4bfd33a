// SPDX-License-Identifier: GPL-2.0
#include <endian.h>

#include "input/samples.h"
#include "input/window.h"

struct stream {
	struct trace_unit unit;
	GArray *offsets; /* u64, of its trace records */
};

struct window_capture {
	struct capture capture;
	struct window window;
	struct input_file *file;
	GPtrArray *streams; /* those of @cpus that have trace */
	GHashTable *cpus; /* cpu -> struct stream */
	GHashTable *files; /* id -> struct binary */
	GHashTable *spaces; /* number -> struct space */
};

static struct window_capture *to_window(const struct capture *capture)
{
	return (struct window_capture *)capture;
}

static void *lookup(GHashTable *table, __le32 key)
{
	return g_hash_table_lookup(table, GUINT_TO_POINTER(le32toh(key)));
}

static void insert(GHashTable *table, __le32 key, const void *value)
{
	g_hash_table_insert(table, GUINT_TO_POINTER(le32toh(key)), (void *)value);
}

static bool add_begin(struct window_capture *w, const void *entry, size_t size)
{
	const struct profcollect_window_begin *begin = entry;
	struct totals *totals = &w->capture.totals;

	w->window.instance = le64toh(begin->instance);
	w->window.trigger = le16toh(begin->trigger);
	w->window.provider = le16toh(begin->provider);
	w->window.pid = le32toh(begin->pid);
	w->window.from = le64toh(begin->time);
	w->window.until = w->window.from;
	w->window.realtime = le64toh(begin->realtime);
	w->capture.window = &w->window;

	totals->origin = w->window.realtime;
	totals->value[TOTAL_WINDOWS] = 1;
	if (w->window.trigger < ARRAY_SIZE(totals->windows_by_trigger))
		totals->windows_by_trigger[w->window.trigger] = 1;
	return true;
}

static bool add_end(struct window_capture *w, const void *entry, size_t size)
{
	const struct profcollect_window_end *end = entry;

	w->window.until = MAX(w->window.until, le64toh(end->time));
	return true;
}

static bool add_source(struct window_capture *w, const void *entry, size_t size)
{
	const struct profcollect_source *unit = entry;
	struct stream *stream;

	if (lookup(w->cpus, unit->cpu))
		return false;
	stream = g_new(struct stream, 1);
	stream->offsets = g_array_new(false, false, sizeof(u64));
	stream->unit = (struct trace_unit){
		.cpu = le32toh(unit->cpu),
		.trctraceidr = le32toh(unit->trctraceidr),
		.trcconfigr = le32toh(unit->trcconfigr),
		.trcidr0 = le32toh(unit->trcidr0),
		.trcidr1 = le32toh(unit->trcidr1),
		.trcidr2 = le32toh(unit->trcidr2),
		.trcidr8 = le32toh(unit->trcidr8),
		.trcdevarch = le32toh(unit->trcdevarch),
	};
	insert(w->cpus, unit->cpu, stream);
	return true;
}

static bool add_files(struct window_capture *w, const void *body, size_t size)
{
	for (size_t at = 0; at < size; at += -at % PROFCOLLECT_RECORD_ALIGN) {
		const struct profcollect_file *file = body + at;
		struct binary binary = { .path = (char *)file->path };
		size_t path_size;

		if (size - at < sizeof(*file))
			return false;
		at += sizeof(*file);
		path_size = le16toh(file->path_size);
		if (!path_size || path_size > size - at || file->path[path_size - 1])
			return false;
		at += path_size;

		build_id_set(&binary.build_id, file->build_id, file->build_id_size);
		if (!binary.build_id.size) {
			binary.size = le64toh(file->size);
			binary.mtime = le64toh(file->mtime);
		}
		insert(w->files, file->id, spaces_binary(w->capture.spaces, &binary));
	}
	return true;
}

/* NULL for number 0. */
static struct space *find_space(struct window_capture *w, __le32 number)
{
	if (number && !lookup(w->spaces, number))
		insert(w->spaces, number, spaces_add(w->capture.spaces, NULL, 0));
	return lookup(w->spaces, number);
}

static bool add_thread(struct window_capture *w, const void *entry, size_t size)
{
	const struct profcollect_thread *binding = entry;
	char comm[sizeof(binding->comm) + 1] = "";
	struct thread thread = { le32toh(binding->tid), le32toh(binding->pid), comm };

	if (thread.tid == TID_UNKNOWN)
		return false;
	memcpy(comm, binding->comm, sizeof(binding->comm));
	spaces_bind(w->capture.spaces, &thread, find_space(w, binding->space),
		    le64toh(binding->time));
	samples_name_thread(w->capture.samples, &thread, le64toh(binding->time));
	return true;
}

static bool add_map(struct window_capture *w, const void *entry, size_t size)
{
	const struct profcollect_map *map = entry;
	struct space *space = find_space(w, map->space);
	struct region region = {
		.start = le64toh(map->start),
		.end = le64toh(map->end),
		.kind = map->file ? REGION_BINARY : REGION_NAMELESS,
		.binary = lookup(w->files, map->file),
		.offset = le64toh(map->offset),
	};

	if (!space)
		return false;
	if (le32toh(map->file) == PROFCOLLECT_MAP_GONE)
		space_unmap(space, region.start, region.end, le64toh(map->time));
	else if (region.kind == REGION_NAMELESS || region.binary)
		space_map(space, &region, le64toh(map->time));
	else
		return false;
	return true;
}

static bool add_loss(struct window_capture *w, const void *entry, size_t size)
{
	const struct profcollect_loss *loss = entry;
	u64 *lost = w->capture.totals.lost;
	u32 cause = le32toh(loss->cause);

	g_array_append_vals(w->window.losses,
			    &(struct window_loss){ le64toh(loss->from), le64toh(loss->until),
						   le64toh(loss->bytes), cause,
						   le32toh(loss->count) },
			    1);
	if (loss_of_cause(cause) < NR_LOSSES)
		lost[loss_of_cause(cause)] += le32toh(loss->count);
	if (cause == PROFCOLLECT_LOSS_RING_FULL)
		lost[LOSS_RING_DROPPED_BYTES] =
			add_saturating(lost[LOSS_RING_DROPPED_BYTES], le64toh(loss->bytes));
	return true;
}

/* Only notes where the trace is: its stream reads it. */
static bool add_trace(struct window_capture *w, struct record_iter *iter,
		      const struct record *record)
{
	const struct profcollect_trace *trace;
	struct stream *stream;

	trace = record->size >= sizeof(*trace) ? record_iter_body(iter, sizeof(*trace)) : NULL;
	stream = trace ? lookup(w->cpus, trace->cpu) : NULL;
	if (!stream)
		return false;
	if (!stream->offsets->len)
		g_ptr_array_add(w->streams, stream);
	g_array_append_val(stream->offsets, record->offset);
	w->window.until = MAX(w->window.until, le64toh(trace->until));
	w->capture.totals.value[TOTAL_TRACE_BYTES] += record->size - sizeof(*trace);
	return true;
}

static const struct record_type {
	bool (*add)(struct window_capture *w, const void *entry, size_t size);
	size_t size; /* of each entry of an array, else the least of the body */
	bool is_array;
} record_types[] = {
	[PROFCOLLECT_RECORD_WINDOW_BEGIN] = { add_begin, sizeof(struct profcollect_window_begin),
					      false },
	[PROFCOLLECT_RECORD_WINDOW_END] = { add_end, sizeof(struct profcollect_window_end), false },
	[PROFCOLLECT_RECORD_SOURCES] = { add_source, sizeof(struct profcollect_source), true },
	[PROFCOLLECT_RECORD_FILES] = { add_files, 0, false },
	[PROFCOLLECT_RECORD_THREADS] = { add_thread, sizeof(struct profcollect_thread), true },
	[PROFCOLLECT_RECORD_MAPS] = { add_map, sizeof(struct profcollect_map), true },
	[PROFCOLLECT_RECORD_LOSSES] = { add_loss, sizeof(struct profcollect_loss), true },
};

bool window_capture_add(struct capture *capture, struct record_iter *iter,
			const struct record *record)
{
	struct window_capture *w = to_window(capture);
	const struct record_type *type;
	const void *body;

	w->window.number = record->window;
	if (record->type == PROFCOLLECT_RECORD_TRACE)
		return add_trace(w, iter, record);
	if (is_sampling_record(record->type))
		return samples_add_record(capture, w->file, iter, record, &w->window.until);
	if (record->type >= ARRAY_SIZE(record_types) || !record_types[record->type].add)
		return true;

	type = &record_types[record->type];
	body = record_iter_body(iter, record->size);
	if (!body)
		return false;
	if (!type->is_array)
		return record->size >= type->size && type->add(w, body, record->size);
	if (record->size % type->size)
		return false;
	for (size_t at = 0; at < record->size; at += type->size)
		if (!type->add(w, body + at, type->size))
			return false;
	return true;
}

static int compare_losses(const void *a, const void *b)
{
	return compare_u64(((const struct window_loss *)a)->from,
			   ((const struct window_loss *)b)->from);
}

/* Losses overlap, as when two sinks are copied at once, and such time counts once. */
static u64 untraced_time(const struct window *window)
{
	u64 covered = window->from, sum = 0;

	g_array_sort(window->losses, compare_losses);
	for (guint i = 0; i < window->losses->len; i++) {
		const struct window_loss *loss =
			&g_array_index(window->losses, struct window_loss, i);
		u64 from = MAX(loss->from, covered);
		u64 until = MIN(loss->until, window->until);

		if (loss->cause == PROFCOLLECT_LOSS_SAMPLES || from >= until)
			continue;
		sum += until - from;
		covered = until;
	}
	return sum;
}

int window_capture_finish(struct capture *capture)
{
	struct window_capture *w = to_window(capture);

	capture->nr_streams = w->streams->len;
	capture->totals.value[TOTAL_DURATION_NS] = w->window.until - w->window.from;
	capture->totals.value[TOTAL_UNTRACED_NS] = untraced_time(&w->window);
	return spaces_finish(capture->spaces, capture->path);
}

static int read_stream(const struct capture *capture, size_t index, chunk_fn fn, void *context,
		       struct totals *totals)
{
	const struct window_capture *w = to_window(capture);
	const struct stream *stream = w->streams->pdata[index];
	g_autoptr(record_iter_t) iter = record_iter_at(w->file, 0);
	struct chunk chunk = { .unit = &stream->unit, .gap = true, .tid = TID_UNKNOWN };

	for (guint i = 0; i < stream->offsets->len; i++) {
		const struct profcollect_trace *trace;
		struct record record;
		int err;

		record_iter_seek(iter, g_array_index(stream->offsets, u64, i));
		err = record_iter_next(iter, &record);
		if (err < 0)
			return err;
		if (!err || record.damaged_bytes || record.type != PROFCOLLECT_RECORD_TRACE ||
		    record.size < sizeof(*trace))
			return fail(ESTALE, "%s: changed while it was being read", capture->path);

		trace = record_iter_body(iter, record.size);
		if (!trace) {
			totals->lost[LOSS_DAMAGED_RECORDS]++;
			chunk.gap = true;
			continue;
		}
		chunk.data = trace->data;
		chunk.size = record.size - sizeof(*trace);
		chunk.gap |= le32toh(trace->flags) & PROFCOLLECT_TRACE_F_GAP;
		chunk.from = le64toh(trace->from);
		chunk.until = le64toh(trace->until);
		err = fn(context, &chunk);
		if (err)
			return err;
		chunk.gap = false;
	}
	return 0;
}

static void free_stream(void *data)
{
	struct stream *stream = data;

	g_array_unref(stream->offsets);
	g_free(stream);
}

static void free_window(struct capture *capture)
{
	struct window_capture *w = to_window(capture);

	g_hash_table_unref(w->spaces);
	g_hash_table_unref(w->files);
	g_hash_table_unref(w->cpus);
	g_ptr_array_unref(w->streams);
	g_array_unref(w->window.losses);
	samples_free(capture->samples);
	spaces_free(capture->spaces);
	input_file_put(w->file);
	g_free(w);
}

struct capture *window_capture_new(struct input_file *file)
{
	struct window_capture *w = g_new0(struct window_capture, 1);

	w->capture.path = file->path;
	w->capture.spaces = spaces_new();
	w->capture.read_stream = read_stream;
	w->capture.free = free_window;
	w->window.losses = g_array_new(false, false, sizeof(struct window_loss));
	w->file = input_file_get(file);
	w->streams = g_ptr_array_new();
	w->cpus = g_hash_table_new_full(NULL, NULL, NULL, free_stream);
	w->files = g_hash_table_new(NULL, NULL);
	w->spaces = g_hash_table_new(NULL, NULL);
	return &w->capture;
}
