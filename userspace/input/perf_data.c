// SPDX-License-Identifier: GPL-2.0
#include "input/perf_data.h"

#include "input/branch_list.h"
#include "input/perf_aux.h"
#include "input/perf_tasks.h"

/* Blocks decode alone. Enough streams to keep all threads busy, each worth starting. */
#define NR_STREAMS 32
#define STREAM_SIZE_MIN (256 << 10)

struct recording {
	struct capture capture;
	struct input_file *file;
	struct perf_etm *etm;
	GArray *extents;
	GArray *bounds; /* guint: the first block of each stream, then the number of blocks */
};

struct scan {
	struct recording *recording;
	struct perf_file *perf;
	struct perf_binaries *binaries;
	struct perf_tasks *tasks;
	struct perf_aux *aux;
	u64 first_time;
	u64 last_time;
	u64 lost_records;
};

static int take_record(void *context, struct perf_record *record)
{
	struct scan *scan = context;

	perf_tasks_add(scan->tasks, record);
	/* What the recorder makes up has time 0. */
	if (record->type < PERF_RECORD_HEADER_ATTR && record->time) {
		scan->first_time = MIN(scan->first_time ?: UINT64_MAX, record->time);
		scan->last_time = MAX(scan->last_time, record->time);
	}
	switch (record->type) {
	case PERF_RECORD_AUXTRACE_INFO:
		return perf_etm_add_info(scan->recording->etm, record);
	case PERF_RECORD_AUX_OUTPUT_HW_ID:
		return perf_etm_add_id(scan->recording->etm, record);
	case PERF_RECORD_AUX:
		perf_aux_add_span(scan->aux, record);
		break;
	case PERF_RECORD_AUXTRACE:
		perf_aux_add_copy(scan->aux, record);
		break;
	case PERF_RECORD_HEADER_BUILD_ID:
		perf_binaries_add_build_id(scan->binaries, record->misc, &record->body);
		break;
	case PERF_RECORD_LOST:
		cursor_u64(&record->body); /* the event */
		scan->lost_records = add_saturating(scan->lost_records, cursor_u64(&record->body));
		break;
	}
	return 0;
}

static int read_meta(struct scan *scan)
{
	g_autofree u8 *buffer = NULL;
	struct cursor c;
	int err = perf_file_feature(scan->perf, FEATURE_SIMPLEPERF_META, &buffer, &c);

	while (!err && c.left) {
		const char *key = cursor_string(&c), *value = cursor_string(&c);

		if (g_str_equal(key, "recording_process"))
			scan->recording->capture.recorder_pid = g_ascii_strtoull(value, NULL, 10);
	}
	return err;
}

static void report_damage(struct scan *scan, const struct perf_walk *walk)
{
	const struct perf_file *perf = scan->perf;
	u64 *lost = scan->recording->capture.totals.lost;
	bool in_batches = !perf->simpleperf && perf->nr_timed_events;

	if (perf->truncated) {
		pr_warn("%s: truncated or unfinished, so build IDs may be missing; the rest was read",
			perf->file->path);
		lost[LOSS_TRUNCATED]++;
	} else if (walk->damage) {
		pr_warn("%s: damaged at byte %" PRIu64 "; only what comes before was read",
			perf->file->path, walk->damage);
		lost[LOSS_DAMAGED_RECORDS]++;
	}
	if (in_batches && (walk->damage || perf->data_truncated))
		perf_tasks_truncate(scan->tasks);

	lost[LOSS_UNRECORDED_MAPS] = scan->lost_records;
	if (scan->lost_records)
		pr_warn("%s: the kernel lost %" PRIu64
			" records, so later trace in older mappings is left out; record with a larger -m",
			perf->file->path, scan->lost_records);
}

static void divide_into_streams(struct recording *r)
{
	u64 share = MAX(r->capture.totals.value[TOTAL_TRACE_BYTES] / NR_STREAMS, STREAM_SIZE_MIN);
	u64 size = share;

	for (guint i = 0; i < r->extents->len; i++) {
		if (size >= share) {
			g_array_append_val(r->bounds, i);
			size = 0;
		}
		size = add_saturating(size, g_array_index(r->extents, struct trace_extent, i).size);
	}
	r->capture.nr_streams = r->bounds->len;
	g_array_append_val(r->bounds, r->extents->len);
}

static int scan_file(struct scan *scan)
{
	struct perf_walk walk = { .fn = take_record, .context = scan };
	struct recording *r = scan->recording;
	struct perf_file *perf = scan->perf;
	int err;

	err = read_meta(scan) ?: perf_binaries_read_features(scan->binaries);
	err = err ?: perf_records_walk(perf, perf->features[FEATURE_SIMPLEPERF_INIT_MAP], &walk);
	if (!err && walk.damage)
		return fail(EINVAL, "%s: its first mappings are damaged", r->file->path);
	err = err ?: perf_records_walk(perf, perf->data, &walk);
	if (err)
		return err;
	report_damage(scan, &walk);
	err = perf_etm_finish(r->etm);
	if (err)
		return err;

	if (perf->nr_timed_events == perf->nr_events)
		r->capture.totals.value[TOTAL_DURATION_NS] = scan->last_time - scan->first_time;
	/* Linux perf compresses records, and never trace. */
	perf_aux_blocks(scan->aux, perf, r->etm, perf->simpleperf && walk.compressed, r->extents);
	divide_into_streams(r);
	perf_tasks_replay(scan->tasks, r->capture.spaces);
	return spaces_finish(r->capture.spaces, r->file->path);
}

static int read_stream(const struct capture *capture, size_t stream, chunk_fn fn, void *context,
		       struct totals *totals)
{
	const struct recording *r = (const struct recording *)capture;
	const guint *bounds = &g_array_index(r->bounds, guint, stream);

	return trace_extents_read(r->file,
				  &g_array_index(r->extents, struct trace_extent, bounds[0]),
				  bounds[1] - bounds[0], fn, context, totals);
}

static void free_recording(struct capture *capture)
{
	struct recording *r = (struct recording *)capture;

	g_array_unref(r->bounds);
	g_array_unref(r->extents);
	perf_etm_free(r->etm);
	spaces_free(capture->spaces);
	input_file_put(r->file);
	g_free(r);
}

static int read_trace(struct perf_file *perf, const struct input_reader *reader)
{
	struct recording *r = g_new0(struct recording, 1);
	struct scan scan = { .recording = r, .perf = perf };
	int err;

	r->file = input_file_get(perf->file);
	r->etm = perf_etm_new(r->file->path);
	r->extents = g_array_new(false, false, sizeof(struct trace_extent));
	r->bounds = g_array_new(false, false, sizeof(guint));
	r->capture.path = r->file->path;
	r->capture.spaces = spaces_new();
	r->capture.read_stream = read_stream;
	r->capture.free = free_recording;

	scan.binaries = perf_binaries_new(perf);
	scan.tasks = perf_tasks_new(scan.binaries);
	scan.aux = perf_aux_new(&r->capture.totals);
	err = scan_file(&scan);
	perf_aux_free(scan.aux);
	perf_tasks_free(scan.tasks);
	perf_binaries_free(scan.binaries);
	if (err) {
		free_recording(&r->capture);
		return err;
	}
	return reader->capture(reader->context, &r->capture);
}

static int read_branch_list(const struct perf_file *perf, const struct input_reader *reader)
{
	g_autofree u8 *buffer = NULL;
	struct profile *profile;
	struct cursor list;
	int err = perf_file_feature(perf, FEATURE_SIMPLEPERF_BRANCH_LIST, &buffer, &list);

	err = err ?: branch_list_parse(perf->file->path, list.at, list.left, &profile);
	return err ?: reader->profile(reader->context, profile);
}

int perf_data_read(struct input_file *file, const struct input_reader *reader)
{
	g_autoptr(perf_file_t) perf = NULL;
	int err = perf_file_open(file, &perf);

	if (err)
		return err;
	if (perf->features[FEATURE_SIMPLEPERF_BRANCH_LIST].size)
		return read_branch_list(perf, reader);
	return read_trace(perf, reader);
}
