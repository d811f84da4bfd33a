// SPDX-License-Identifier: GPL-2.0
#include "input/window.h"

#include <sys/sysmacros.h>

#include "input/samples.h"
#include "input/window_texts.h"

/* A FILES entry, with what its BINARIES entry adds. */
struct file {
	struct binary *binary;
	u64 size;
	const struct binary *mapped; /* the capture's copy, once a mapping refers to the file */
};

/* The trace of one CPU. */
struct stream {
	struct trace_unit unit;
	GArray *offsets; /* u64: the file offset of each TRACE record */
};

struct window_capture {
	struct capture capture;
	struct window window;
	struct input_file *file;
	GPtrArray *streams; /* the values of @cpus that have trace */
	GHashTable *cpus; /* cpu -> struct stream */
	GHashTable *files; /* id -> struct file */
	GHashTable *spaces; /* number -> struct space */
	struct window_texts *texts; /* NULL unless the window traces the kernel */
};

static struct window_capture *to_window(const struct capture *capture)
{
	return (struct window_capture *)capture;
}

static void *lookup(GHashTable *table, u32 key)
{
	return g_hash_table_lookup(table, GUINT_TO_POINTER(key));
}

static void insert(GHashTable *table, u32 key, const void *value)
{
	g_hash_table_insert(table, GUINT_TO_POINTER(key), (void *)value);
}

static void add_begin(struct window_capture *w, const struct window_begin_entry *begin)
{
	struct totals *totals = &w->capture.totals;

	w->window.instance = begin->instance;
	w->window.trigger = begin->trigger;
	w->window.provider = begin->provider;
	w->window.pid = begin->pid;
	w->window.from = begin->time;
	w->window.until = begin->time;
	w->window.realtime = begin->realtime;
	w->capture.window = &w->window;

	totals->origin = totals->last_window = begin->realtime;
	totals->value[TOTAL_WINDOWS] = 1;
	if (begin->trigger < ARRAY_SIZE(totals->windows_by_trigger))
		totals->windows_by_trigger[begin->trigger] = 1;
}

static bool add_source(struct window_capture *w, const struct source_entry *source)
{
	struct stream *stream;

	if (lookup(w->cpus, source->cpu))
		return false;
	stream = g_new(struct stream, 1);
	stream->offsets = g_array_new(false, false, sizeof(u64));
	stream->unit = (struct trace_unit){
		.cpu = source->cpu,
		.trctraceidr = source->trctraceidr,
		.trcconfigr = source->trcconfigr,
		.trcidr0 = source->trcidr0,
		.trcidr1 = source->trcidr1,
		.trcidr2 = source->trcidr2,
		.trcidr8 = source->trcidr8,
		.trcdevarch = source->trcdevarch,
	};
	insert(w->cpus, source->cpu, stream);
	return true;
}

static void add_file(struct window_capture *w, const struct file_entry *file)
{
	struct binary binary = { .path = (char *)file->path.text };
	struct file *added = g_new0(struct file, 1);

	build_id_set(&binary.build_id, file->build_id, file->build_id_size);
	if (!binary.build_id.size) {
		binary.size = file->size;
		binary.mtime = file->mtime;
	}
	added->binary = binary_copy(&binary);
	added->size = file->size;
	insert(w->files, file->id, added);
}

static bool add_binary(struct window_capture *w, const struct binary_entry *entry)
{
	g_autoptr(GBytes) handle = g_bytes_new(entry->handle, entry->handle_size);
	struct file *file = lookup(w->files, entry->file);

	if (!file || file->mapped || file->binary->origins)
		return false;
	for (size_t i = 0; i < entry->nr_segments; i++) {
		struct segment_entry segment = binary_entry_segment(entry, i);

		binary_add_placement(file->binary,
				     (struct placement){ segment.offset, segment.address,
							 segment.size });
	}
	binary_add_origin(file->binary, &(struct origin){
						.path = file->binary->path,
						.size = file->size,
						.device = makedev(entry->major, entry->minor),
						.stored_path = (char *)entry->path.text,
						.handle_type = (int)entry->handle_type,
						.handle = handle,
					});
	return true;
}

/* Returns the binary that mappings of the file @id refer to, or NULL if there is no such file. */
static const struct binary *mapped_binary(struct window_capture *w, u32 id)
{
	struct file *file = lookup(w->files, id);

	if (file && !file->mapped)
		file->mapped = spaces_binary(w->capture.spaces, file->binary);
	return file ? file->mapped : NULL;
}

/* Returns NULL for number 0, which stands for mappings that are not known. */
static struct space *find_or_add_space(struct window_capture *w, u32 number)
{
	if (number && !lookup(w->spaces, number))
		insert(w->spaces, number, spaces_add(w->capture.spaces, NULL, 0));
	return lookup(w->spaces, number);
}

static bool add_thread(struct window_capture *w, const struct thread_entry *entry)
{
	struct thread thread = { entry->tid, entry->pid, entry->comm };

	if (thread.tid == TID_UNKNOWN)
		return false;
	spaces_bind(w->capture.spaces, &thread, find_or_add_space(w, entry->space), entry->time);
	samples_name_thread(w->capture.samples, &thread, entry->time);
	return true;
}

static bool add_map(struct window_capture *w, const struct map_entry *map)
{
	struct space *space = find_or_add_space(w, map->space);
	struct region region = {
		.start = map->start,
		.end = map->end,
		.kind = map->file == PROFCOLLECT_MAP_NAMELESS ? REGION_NAMELESS : REGION_BINARY,
		.binary = mapped_binary(w, map->file),
		.offset = map->offset,
	};

	if (!space)
		return false;
	if (map->file == PROFCOLLECT_MAP_GONE)
		space_unmap(space, map->start, map->end, map->time);
	else if (region.kind == REGION_NAMELESS || region.binary)
		space_map(space, &region, map->time);
	else
		return false;
	return true;
}

static void add_loss(struct window_capture *w, const struct loss_entry *loss)
{
	u64 *lost = w->capture.totals.lost;

	g_array_append_vals(w->window.losses, loss, 1);
	if (loss_of_cause(loss->cause) < NR_LOSSES)
		lost[loss_of_cause(loss->cause)] += loss->count;
	if (loss->cause == PROFCOLLECT_LOSS_RING_FULL)
		lost[LOSS_RING_DROPPED_BYTES] =
			add_saturating(lost[LOSS_RING_DROPPED_BYTES], loss->bytes);
	if (loss->cause == PROFCOLLECT_LOSS_THINNED)
		lost[LOSS_THINNED_BYTES] = add_saturating(lost[LOSS_THINNED_BYTES], loss->bytes);
}

/* Returns false if the entry contradicts the window's earlier entries, or has an invalid ID. */
static bool add_entry(struct window_capture *w, u16 type, const union entry *entry)
{
	switch (type) {
	case PROFCOLLECT_RECORD_WINDOW_BEGIN:
		add_begin(w, &entry->begin);
		break;
	case PROFCOLLECT_RECORD_WINDOW_END:
		w->window.until = MAX(w->window.until, entry->end.time);
		break;
	case PROFCOLLECT_RECORD_SOURCES:
		return add_source(w, &entry->source);
	case PROFCOLLECT_RECORD_FILES:
		add_file(w, &entry->file);
		break;
	case PROFCOLLECT_RECORD_BINARIES:
		return add_binary(w, &entry->binary);
	case PROFCOLLECT_RECORD_THREADS:
		return add_thread(w, &entry->thread);
	case PROFCOLLECT_RECORD_MAPS:
		return add_map(w, &entry->map);
	case PROFCOLLECT_RECORD_LOSSES:
		add_loss(w, &entry->loss);
		break;
	case PROFCOLLECT_RECORD_TARGET:
		w->capture.target_pid = entry->target.pid;
		break;
	case PROFCOLLECT_RECORD_THREAD_EVENTS:
		g_array_append_vals(w->window.events, &entry->thread_event, 1);
		break;
	case PROFCOLLECT_RECORD_CLOCK:
		g_array_append_vals(w->window.clocks, &entry->clock, 1);
		break;
	case PROFCOLLECT_RECORD_TEXTS:
		w->texts = w->texts ?: window_texts_new();
		return w->capture.window && window_texts_add(w->texts, &entry->text);
	case PROFCOLLECT_RECORD_TEXT_CHANGES:
		return w->texts && window_texts_change(w->texts, &entry->text_change);
	}
	return true;
}

/* Saves only the record's offset. read_stream() reads the packets later. */
static bool add_trace(struct window_capture *w, struct record_iter *iter,
		      const struct record *record)
{
	struct trace_entry trace;
	struct stream *stream;

	if (!record_iter_peek_trace(iter, &trace))
		return false;
	stream = lookup(w->cpus, trace.cpu);
	if (!stream)
		return false;
	if (!stream->offsets->len)
		g_ptr_array_add(w->streams, stream);
	g_array_append_val(stream->offsets, record->offset);
	w->window.until = MAX(w->window.until, trace.until);
	w->capture.totals.value[TOTAL_TRACE_BYTES] += trace.size;
	return true;
}

bool window_capture_add(struct capture *capture, struct record_iter *iter,
			const struct record *record)
{
	struct window_capture *w = to_window(capture);
	struct entry_iter entries;
	union entry entry;

	w->window.number = record->window;
	if (record->type == PROFCOLLECT_RECORD_TRACE)
		return add_trace(w, iter, record);
	if (is_sampling_record(record->type))
		return samples_add_record(capture, w->file, iter, record, &w->window.until);

	record_iter_entries(iter, &entries);
	while (entry_iter_next(&entries, &entry))
		if (!add_entry(w, record->type, &entry))
			return false;
	return !entries.malformed;
}

static int compare_losses(const void *a, const void *b)
{
	return compare_u64(((const struct loss_entry *)a)->from,
			   ((const struct loss_entry *)b)->from);
}

/*
 * Returns the time that losses cover. Overlaps, as when two sinks are copied at
 * once, count once.
 */
static u64 untraced_time(const struct window *window)
{
	u64 covered = window->from, sum = 0;

	g_array_sort(window->losses, compare_losses);
	for (guint i = 0; i < window->losses->len; i++) {
		const struct loss_entry *loss =
			&g_array_index(window->losses, struct loss_entry, i);
		u64 from = MAX(loss->from, covered);
		u64 until = MIN(loss->until, window->until);

		if (loss->cause == PROFCOLLECT_LOSS_SAMPLES || from >= until)
			continue;
		sum += until - from;
		covered = until;
	}
	return sum;
}

static int compare_events(const void *a, const void *b)
{
	return compare_u64(((const struct thread_event_entry *)a)->time,
			   ((const struct thread_event_entry *)b)->time);
}

int window_capture_finish(struct capture *capture)
{
	struct window_capture *w = to_window(capture);

	g_array_sort(w->window.events, compare_events);
	w->window.traces_kernel = w->texts;
	if (w->texts)
		window_texts_map(w->texts, capture);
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
		struct entry_iter entries;
		struct record record;
		union entry entry;
		int err;

		record_iter_seek(iter, g_array_index(stream->offsets, u64, i));
		err = record_iter_next(iter, &record);
		if (err < 0)
			return err;
		if (!err || record.damaged_bytes || record.type != PROFCOLLECT_RECORD_TRACE ||
		    record.size < sizeof(struct profcollect_trace))
			return fail(ESTALE, "%s: the file changed while it was being read",
				    capture->path);

		record_iter_entries(iter, &entries);
		if (!entry_iter_next(&entries, &entry)) {
			totals->lost[LOSS_DAMAGED_RECORDS]++;
			chunk.gap = true;
			continue;
		}
		chunk.data = entry.trace.data;
		chunk.size = entry.trace.size;
		chunk.no_loss = entry.trace.no_loss && (!i || !chunk.gap);
		chunk.gap |= entry.trace.gap;
		chunk.from = entry.trace.from;
		chunk.until = entry.trace.until;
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

static void free_file(void *data)
{
	struct file *file = data;

	binary_free(file->binary);
	g_free(file);
}

static void free_window(struct capture *capture)
{
	struct window_capture *w = to_window(capture);

	window_texts_free(w->texts);
	g_hash_table_unref(w->spaces);
	g_hash_table_unref(w->files);
	g_hash_table_unref(w->cpus);
	g_ptr_array_unref(w->streams);
	g_array_unref(w->window.losses);
	g_array_unref(w->window.events);
	g_array_unref(w->window.clocks);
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
	w->window.losses = g_array_new(false, false, sizeof(struct loss_entry));
	w->window.events = g_array_new(false, false, sizeof(struct thread_event_entry));
	w->window.clocks = g_array_new(false, false, sizeof(struct clock_entry));
	w->file = input_file_get(file);
	w->streams = g_ptr_array_new();
	w->cpus = g_hash_table_new_full(NULL, NULL, NULL, free_stream);
	w->window.cpus = w->cpus;
	w->files = g_hash_table_new_full(NULL, NULL, NULL, free_file);
	w->spaces = g_hash_table_new(NULL, NULL);
	return &w->capture;
}
