// SPDX-License-Identifier: GPL-2.0
#include "input/perf_data.h"

#include "input/branch_list.h"
#include "input/perf_aux.h"
#include "input/perf_kcore.h"
#include "input/perf_samples.h"
#include "input/perf_tasks.h"

/* The files in a directory that "perf record --kcore" has written. */
#define DATA_NAME "data"
#define KCORE_NAME "kcore_dir/kcore"

/*
 * Extents are grouped into enough streams to keep all threads busy, each large
 * enough to be worth starting.
 */
#define NR_STREAMS 32
#define STREAM_SIZE_MIN (256 << 10)

struct perf_capture {
	struct capture capture;
	struct input_file *file;
	struct perf_file *perf;
	struct perf_samples samples;
	struct perf_etm *etm;
	GArray *extents; /* struct trace_extent */
	/* Guint: the first extent of each stream, then the number of extents. */
	GArray *stream_starts;
};

struct scan {
	struct perf_capture *result;
	struct perf_file *perf;
	const char *kcore; /* may be NULL */
	struct perf_binaries *binaries;
	struct perf_tasks *tasks;
	struct perf_aux *aux;
	u64 first_time;
	u64 last_time;
	u64 lost_records;
};

static int scan_record(void *context, struct perf_record *record)
{
	struct scan *scan = context;

	if (record->type == PERF_RECORD_SAMPLE) {
		perf_samples_count(&scan->result->samples, scan->perf, record);
		return 0;
	}
	perf_tasks_add(scan->tasks, record);
	/* Records that the recorder synthesised have time 0. */
	if (record->type < PERF_RECORD_HEADER_ATTR && record->time) {
		scan->first_time = MIN(scan->first_time ?: UINT64_MAX, record->time);
		scan->last_time = MAX(scan->last_time, record->time);
	}
	switch (record->type) {
	case PERF_RECORD_AUXTRACE_INFO:
		return perf_etm_add_info(scan->result->etm, record);
	case PERF_RECORD_AUX_OUTPUT_HW_ID:
		return perf_etm_add_id(scan->result->etm, record);
	case PERF_RECORD_AUX:
		perf_aux_add_span(scan->aux, record);
		break;
	case PERF_RECORD_AUXTRACE:
		perf_aux_add_payload(scan->aux, record);
		break;
	case PERF_RECORD_HEADER_BUILD_ID:
		perf_binaries_add_build_id(scan->binaries, record->misc, &record->body);
		break;
	case PERF_RECORD_LOST:
		cursor_u64(&record->body); /* the event's ID */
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
			scan->result->capture.recorder_pid = g_ascii_strtoull(value, NULL, 10);
	}
	return err;
}

static void report_damage(struct scan *scan, const struct perf_walk *walk)
{
	const struct perf_file *perf = scan->perf;
	u64 *lost = scan->result->capture.totals.lost;
	bool in_batches = !perf->simpleperf && perf->nr_timed_events;

	if (perf->truncated) {
		pr_warn("%s: truncated or unfinished, so build IDs may be missing; the rest was read",
			perf->file->path);
		lost[LOSS_TRUNCATED]++;
	} else if (walk->damage) {
		pr_warn("%s: damaged at byte %" PRIu64 "; only the records before that were read",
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

static void divide_into_streams(struct perf_capture *p)
{
	u64 share = MAX(p->capture.totals.value[TOTAL_TRACE_BYTES] / NR_STREAMS, STREAM_SIZE_MIN);
	u64 size = share;

	for (guint i = 0; i < p->extents->len; i++) {
		if (size >= share) {
			g_array_append_val(p->stream_starts, i);
			size = 0;
		}
		size = add_saturating(size, g_array_index(p->extents, struct trace_extent, i).size);
	}
	p->capture.nr_streams = p->stream_starts->len;
	g_array_append_val(p->stream_starts, p->extents->len);
}

static void join_streams(struct capture *capture)
{
	struct perf_capture *p = (struct perf_capture *)capture;
	const struct trace_extent *extents = (struct trace_extent *)p->extents->data;

	g_array_set_size(p->stream_starts, 0);
	for (guint i = 0; i < p->extents->len; i++)
		if (!i || extents[i].cpu != extents[i - 1].cpu)
			g_array_append_val(p->stream_starts, i);
	capture->nr_streams = p->stream_starts->len;
	g_array_append_val(p->stream_starts, p->extents->len);
}

static int read_samples(const struct capture *capture, sample_fn fn, void *context)
{
	const struct perf_capture *p = (const struct perf_capture *)capture;

	return perf_samples_read(&p->samples, p->perf, capture->samples, fn, context);
}

static void name_kernel_functions(const struct scan *scan, struct samples *samples)
{
	g_autofree char *dir = scan->kcore ? g_path_get_dirname(scan->kcore) : g_strdup("/proc");
	g_autofree char *kallsyms = g_build_filename(dir, "kallsyms", NULL);
	u64 address;
	const char *symbol = perf_binaries_kernel_symbol(scan->binaries, &address);

	if (symbol || scan->kcore)
		perf_samples_name_kernel(samples, kallsyms, scan->kcore ? NULL : symbol, address);
}

static int finish_samples(struct scan *scan)
{
	struct perf_capture *p = scan->result;
	u64 *value = p->capture.totals.value;

	if (p->samples.nr_skipped)
		pr_warn("%s: only its first kind of event is read, so %" PRIu64
			" samples are left out",
			p->file->path, p->samples.nr_skipped);
	p->capture.samples = samples_new(perf_samples_weight(&p->samples), read_samples);
	value[TOTAL_SAMPLES] = p->samples.count;
	value[TOTAL_TRACE_BYTES] = p->samples.bytes;
	if (p->samples.event.sample_type & PERF_SAMPLE_TIME)
		value[TOTAL_DURATION_NS] = p->samples.last_time - p->samples.first_time;
	name_kernel_functions(scan, p->capture.samples);
	perf_tasks_replay(scan->tasks, p->capture.spaces, p->capture.samples);
	return spaces_finish(p->capture.spaces, p->file->path);
}

static int scan_file(struct scan *scan)
{
	struct perf_walk walk = { .fn = scan_record, .context = scan };
	struct perf_capture *p = scan->result;
	struct perf_file *perf = scan->perf;
	int err;

	err = read_meta(scan) ?: perf_binaries_read_features(scan->binaries);
	err = err ?: perf_records_walk(perf, perf->features[FEATURE_SIMPLEPERF_INIT_MAP], &walk);
	if (!err && walk.damage)
		return fail(EINVAL, "%s: the section of initial mappings is damaged",
			    p->file->path);
	err = err ?: perf_records_walk(perf, perf->data, &walk);
	if (err)
		return err;
	report_damage(scan, &walk);
	if (p->samples.count && !perf_etm_is_present(p->etm))
		return finish_samples(scan);
	err = perf_etm_finish(p->etm);
	if (err)
		return err;

	if (perf->nr_timed_events == perf->events->len)
		p->capture.totals.value[TOTAL_DURATION_NS] = scan->last_time - scan->first_time;
	/* Linux perf compresses records, and never trace. */
	perf_aux_find_extents(scan->aux, perf, p->etm, perf->simpleperf && walk.compressed,
			      p->extents);
	divide_into_streams(p);
	perf_tasks_replay(scan->tasks, p->capture.spaces, NULL);
	if (scan->kcore)
		err = perf_kcore_map(scan->kcore, p->capture.spaces);
	return err ?: spaces_finish(p->capture.spaces, p->file->path);
}

static int read_stream(const struct capture *capture, size_t stream, chunk_fn fn, void *context,
		       struct totals *totals)
{
	const struct perf_capture *p = (const struct perf_capture *)capture;
	const guint *bounds = &g_array_index(p->stream_starts, guint, stream);

	return trace_extents_read(p->file,
				  &g_array_index(p->extents, struct trace_extent, bounds[0]),
				  bounds[1] - bounds[0], fn, context, totals);
}

static void free_perf_capture(struct capture *capture)
{
	struct perf_capture *p = (struct perf_capture *)capture;

	g_array_unref(p->stream_starts);
	g_array_unref(p->extents);
	perf_etm_free(p->etm);
	samples_free(capture->samples);
	perf_file_free(p->perf);
	spaces_free(capture->spaces);
	input_file_put(p->file);
	g_free(p);
}

/* Takes ownership of @perf. */
static int read_capture(struct perf_file *perf, const char *kcore,
			const struct input_reader *reader)
{
	struct perf_capture *p = g_new0(struct perf_capture, 1);
	struct scan scan = { .result = p, .perf = perf, .kcore = kcore };
	int err;

	p->file = input_file_get(perf->file);
	p->perf = perf;
	p->etm = perf_etm_new(p->file->path);
	p->extents = g_array_new(false, false, sizeof(struct trace_extent));
	p->stream_starts = g_array_new(false, false, sizeof(guint));
	p->capture.path = p->file->path;
	p->capture.spaces = spaces_new();
	p->capture.read_stream = read_stream;
	p->capture.join_streams = join_streams;
	p->capture.free = free_perf_capture;

	scan.binaries = perf_binaries_new(perf);
	scan.tasks = perf_tasks_new(scan.binaries, kcore);
	scan.aux = perf_aux_new(&p->capture.totals);
	err = scan_file(&scan);
	perf_aux_free(scan.aux);
	perf_tasks_free(scan.tasks);
	perf_binaries_free(scan.binaries);
	if (err) {
		free_perf_capture(&p->capture);
		return err;
	}
	return reader->capture(reader->context, &p->capture);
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
	return read_capture(g_steal_pointer(&perf), NULL, reader);
}

bool perf_data_is_directory(const char *dir)
{
	g_autofree char *kcore = g_build_filename(dir, KCORE_NAME, NULL);

	return g_file_test(kcore, G_FILE_TEST_EXISTS);
}

int perf_data_read_directory(const char *dir, const struct input_reader *reader)
{
	g_autofree char *data = g_build_filename(dir, DATA_NAME, NULL);
	g_autofree char *kcore = g_build_filename(dir, KCORE_NAME, NULL);
	g_autoptr(input_file_t) file = NULL;
	g_autoptr(perf_file_t) perf = NULL;
	int err = input_file_open(data, &file) ?: perf_file_open(file, &perf);

	return err ?: read_capture(g_steal_pointer(&perf), kcore, reader);
}
