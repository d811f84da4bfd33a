// SPDX-License-Identifier: GPL-2.0
#include "export/perfetto_calls.h"

#include "export/perfetto_file.h"
#include "export/slices.h"
#include "export/streamed.h"

/* Perfetto's web page runs out of memory at around this many slices. */
#define MANY_SLICES 10000000
#define INSTRUCTION_AXIS "No timestamps: a nanosecond stands for one instruction of the thread"

struct track {
	u64 id; /* 0 until the track has been described */
	struct call_thread described;
};

struct perfetto_calls {
	struct streamed_exporter stream; /* must be first */
	struct call_consumer consumer;
	struct slicer slicer;
	struct perfetto_file file;
	GArray *tracks; /* by the index of a thread */
	GArray *name_ids; /* u64, by the index of a function; 0 until the name has been written */
};

static void *element_at(GArray *array, guint index)
{
	if (index >= array->len)
		g_array_set_size(array, index + 1);
	return array->data + (size_t)index * g_array_get_element_size(array);
}

static u64 track_of(struct perfetto_calls *calls, const struct call_thread *thread)
{
	struct track *track = element_at(calls->tracks, thread->index);

	if (track->id && thread->pid == track->described.pid &&
	    thread->name == track->described.name &&
	    thread->process_name == track->described.process_name)
		return track->id;
	track->described = *thread;
	track->id = thread->tid ? perfetto_thread_track(&calls->file, thread, true) :
				  perfetto_named_track(&calls->file, thread->name);
	return track->id;
}

static u64 name_id(struct perfetto_calls *calls, const struct call_function *function)
{
	u64 *id = element_at(calls->name_ids, function->index);
	g_autofree char *valid = NULL;
	Perfetto__InternedString string;

	if (*id)
		return *id;
	valid = g_utf8_make_valid(function->name, -1);
	string = perfetto_string(&calls->file, valid, strlen(valid));
	perfetto_intern(&calls->file, event_names, &string);
	*id = string.iid;
	return *id;
}

static void open_slice(struct slicer *slicer, const struct slice *slice)
{
	struct perfetto_calls *calls = container_of(slicer, struct perfetto_calls, slicer);
	Perfetto__TrackEvent event = PERFETTO__TRACK_EVENT__INIT;
	Perfetto__Packet packet = PERFETTO__PACKET__INIT;

	event.type = SLICE_BEGIN;
	event.track_uuid = track_of(calls, slice->opening.thread);
	event.has_name_iid = true;
	event.name_iid = name_id(calls, slice->function);
	packet.has_timestamp = true;
	packet.timestamp = slice->start;
	packet.track_event = &event;
	perfetto_put_packet(&calls->file, &packet);
}

static void close_slice(struct slicer *slicer, const struct slice *slice, u64 end,
			const struct call_event *closing)
{
	struct perfetto_calls *calls = container_of(slicer, struct perfetto_calls, slicer);

	perfetto_put_event(&calls->file, track_of(calls, closing->thread), SLICE_END, end, NULL);
}

static void take(struct call_consumer *consumer, const struct call_event *events, size_t nr_events)
{
	struct perfetto_calls *calls = container_of(consumer, struct perfetto_calls, consumer);
	const struct call_span *span = &calls->slicer.span;

	calls->slicer.consumer.take(&calls->slicer.consumer, events, nr_events);
	for (const struct call_event *event = events; event < events + nr_events; event++) {
		g_autofree char *name = NULL;

		if (event->kind != CALL_KILLED || event->time < span->from ||
		    event->time >= span->until)
			continue;
		name = g_strconcat("Killed by ", event->signal, NULL);
		perfetto_put_event(&calls->file,
				   perfetto_named_track(&calls->file, "Fatal signals"), INSTANT,
				   event->time, name);
	}
	streamed_exporter_check(&calls->stream);
}

static void begin(struct call_consumer *consumer, const struct call_span *span)
{
	container_of(consumer, struct perfetto_calls, consumer)->slicer.span = *span;
}

static void describe_axis(struct perfetto_calls *calls)
{
	const struct call_span *span = &calls->slicer.span;

	if (span->axis == AXIS_INSTRUCTIONS) {
		pr_warn("the trace has no timestamps, so the time axis counts each thread's instructions; for real times, use 'record --timestamps'");
		perfetto_put_event(&calls->file,
				   perfetto_named_track(&calls->file, INSTRUCTION_AXIS), INSTANT,
				   span->from, INSTRUCTION_AXIS);
	} else if (!span->from && span->until == UINT64_MAX) {
		perfetto_put_timeline(&calls->file, &calls->stream.timeline);
	}
}

static int finish(struct exporter *exporter, int err)
{
	struct perfetto_calls *calls = (struct perfetto_calls *)exporter;
	u64 nr_slices = calls->slicer.nr_slices;

	if (!err && nr_slices)
		describe_axis(calls);
	if (!err && nr_slices > MANY_SLICES)
		pr_warn("Perfetto may be unable to open %" PRIu64
			" slices; choose fewer with --min-duration, --thread, --from and --until",
			nr_slices);
	err = streamed_exporter_finish(&calls->stream, !nr_slices, err);
	g_array_unref(calls->name_ids);
	g_array_unref(calls->tracks);
	perfetto_file_clear(&calls->file);
	slicer_clear(&calls->slicer);
	g_free(calls);
	return err;
}

int perfetto_calls_open(const struct format *format, const struct export_options *options,
			const char *path, struct exporter **exporter)
{
	struct perfetto_calls *calls = g_new0(struct perfetto_calls, 1);
	int err = streamed_exporter_open(&calls->stream, format, options, path);

	if (err) {
		g_free(calls);
		return err;
	}
	calls->consumer = (struct call_consumer){ begin, take, 0 };
	calls->stream.exporter.calls = &calls->consumer;
	calls->stream.exporter.finish = finish;
	slicer_init(&calls->slicer);
	calls->slicer.open = open_slice;
	calls->slicer.close = close_slice;
	calls->file.out = calls->stream.output.file;
	calls->tracks = g_array_new(false, true, sizeof(struct track));
	calls->name_ids = g_array_new(false, true, sizeof(u64));
	*exporter = &calls->stream.exporter;
	return 0;
}
