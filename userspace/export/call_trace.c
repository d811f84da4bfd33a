// SPDX-License-Identifier: GPL-2.0
/* There can be a line for every few instructions, so the lines are put together without printf(). */
#include "export/call_trace.h"

#include "export/slices.h"
#include "export/streamed.h"

#define BUFFER_SIZE (256 << 10)
#define TIME_WIDTH 15
#define TID_WIDTH 8
#define KIND_WIDTH 11
/* Deeper calls are not indented any further. */
#define INDENT_MAX 32
/* The room for all of a line but its two names. */
#define FIXED_SIZE_MAX 160

struct call_trace {
	struct streamed_exporter stream; /* must be first */
	struct call_consumer consumer;
	struct slicer slicer; /* has the span; makes the lines only if there is a least duration */
	GPtrArray *names; /* GString, by the index of a function */
	GString *buffer;
	struct call_event last_line;
	bool has_lines;
};

static const char kinds[][KIND_WIDTH + 1] = {
	[CALL_BEGIN] = " start     ",	      [CALL_ENTER] = " call      ",
	[CALL_RETURN] = " return    ",	      [CALL_TAIL] = " jump      ",
	[CALL_UNWIND] = " unwind    ",	      [CALL_SIGNAL] = " signal    ",
	[CALL_SIGNAL_RETURN] = " sigreturn ", [CALL_KILLED] = " killed    ",
	[CALL_PAUSE] = " pause     ",
};

static void free_name(void *name)
{
	if (name)
		g_string_free(name, true);
}

static const GString *name_of(struct call_trace *trace, const struct call_function *function)
{
	static const GString none = { "[unknown]", sizeof("[unknown]") - 1, 0 };

	if (!function)
		return &none;
	if (function->index >= trace->names->len)
		g_ptr_array_set_size(trace->names, (int)function->index + 1);
	if (!trace->names->pdata[function->index]) {
		g_autofree char *name = printable(function->name);

		trace->names->pdata[function->index] = g_string_new(name);
	}
	return trace->names->pdata[function->index];
}

/* Writes @value so that it ends before @end, with a point before its last @decimals digits. */
static inline char *put_digits(char *end, u64 value, int decimals)
{
	for (; decimals; value /= 10) {
		*--end = (char)('0' + value % 10);
		if (!--decimals)
			*--end = '.';
	}
	do
		*--end = (char)('0' + value % 10);
	while (value /= 10);
	return end;
}

static inline char *put_number(char *at, u64 value, int decimals, size_t width)
{
	char digits[32], *end = digits + sizeof(digits), *first;

	memset(digits, ' ', sizeof(digits));
	first = MIN(put_digits(end, value, decimals), end - width);
	return mempcpy(at, first, end - first);
}

static char *put_name(char *at, const GString *name)
{
	return mempcpy(at, name->str, name->len);
}

static char *put_details(struct call_trace *trace, char *at, const struct call_event *event,
			 const GString *from, const GString *to)
{
	switch (event->kind) {
	case CALL_SIGNAL:
	case CALL_KILLED:
		return put_name(stpcpy(stpcpy(at, event->signal), " in "), from);
	case CALL_PAUSE:
		at = stpcpy(put_name(at, to), " for ");
		return put_number(at, event->time - event->since, 9, 0);
	default:
		if (event->from)
			at = mempcpy(put_name(at, from), " -> ", 4);
		return put_name(at, to);
	}
}

static void flush(struct call_trace *trace)
{
	fwrite(trace->buffer->str, 1, trace->buffer->len, trace->stream.output.file);
	trace->buffer->len = 0;
	streamed_exporter_check(&trace->stream);
}

static void put_line(struct call_trace *trace, const struct call_event *event)
{
	const GString *from = name_of(trace, event->from), *to = name_of(trace, event->to);
	bool is_return = event->kind == CALL_RETURN || event->kind == CALL_SIGNAL_RETURN ||
			 event->kind == CALL_UNWIND;
	size_t needed = FIXED_SIZE_MAX + from->len + to->len;
	GString *buffer = trace->buffer;
	char *at;

	if (buffer->len + needed > buffer->allocated_len) {
		flush(trace);
		g_string_truncate(g_string_set_size(buffer, needed), 0);
	}
	at = put_number(buffer->str + buffer->len, event->time,
			trace->slicer.span.axis == AXIS_NANOSECONDS ? 9 : 0, TIME_WIDTH);
	at = put_number(at, event->thread->tid, 0, TID_WIDTH);
	at = mempcpy(at,
		     event->kind == CALL_BEGIN && event->from ? " gap       " : kinds[event->kind],
		     KIND_WIDTH);
	/* A return lines up with its call. */
	memset(at, ' ', INDENT_MAX);
	at += MIN(event->depth + (is_return || event->kind == CALL_PAUSE), INDENT_MAX);
	at = put_details(trace, at, event, from, to);
	*at++ = '\n';
	buffer->len = at - buffer->str;
	trace->has_lines = true;
}

static void put_line_in_span(struct call_trace *trace, const struct call_event *event)
{
	const struct call_span *span = &trace->slicer.span;

	if (event->kind != CALL_END && event->time >= span->from && event->time < span->until)
		put_line(trace, event);
}

/* One event can open or close several slices, but gets one line. */
static void put_line_once(struct call_trace *trace, const struct call_event *event)
{
	const struct call_event *last = &trace->last_line;

	if (event->kind != last->kind || event->time != last->time || event->depth != last->depth ||
	    event->thread != last->thread || event->to != last->to)
		put_line_in_span(trace, event);
	trace->last_line = *event;
}

static void open_slice(struct slicer *slicer, const struct slice *slice)
{
	put_line_once(container_of(slicer, struct call_trace, slicer), &slice->opening);
}

static void close_slice(struct slicer *slicer, const struct slice *slice, u64 end,
			const struct call_event *closing)
{
	put_line_once(container_of(slicer, struct call_trace, slicer), closing);
}

static void take(struct call_consumer *consumer, const struct call_event *events, size_t nr_events)
{
	struct call_trace *trace = container_of(consumer, struct call_trace, consumer);
	struct call_consumer *slicer = &trace->slicer.consumer;

	for (const struct call_event *event = events; event < events + nr_events; event++) {
		if (trace->slicer.span.min_duration && event->kind != CALL_KILLED)
			slicer->take(slicer, event, 1);
		else
			put_line_in_span(trace, event);
	}
}

static void begin(struct call_consumer *consumer, const struct call_span *span)
{
	struct call_trace *trace = container_of(consumer, struct call_trace, consumer);

	trace->slicer.span = *span;
	g_string_append(
		trace->buffer,
		span->axis == AXIS_NANOSECONDS ?
			"# Times are seconds of CLOCK_BOOTTIME.\n" :
			"# The trace has no timestamps, so times count each thread's instructions.\n");
	g_string_append_printf(trace->buffer, "#%*s%*s event\n", TIME_WIDTH - 1, "time", TID_WIDTH,
			       "thread");
}

static int finish(struct exporter *exporter, int err)
{
	struct call_trace *trace = (struct call_trace *)exporter;

	if (trace->has_lines && !trace->consumer.err)
		flush(trace);
	err = streamed_exporter_finish(&trace->stream, !trace->has_lines,
				       err ?: trace->consumer.err);
	slicer_clear(&trace->slicer);
	g_string_free(trace->buffer, true);
	g_ptr_array_unref(trace->names);
	g_free(trace);
	return err;
}

int call_trace_open(const struct format *format, const struct export_options *options,
		    const char *path, struct exporter **exporter)
{
	struct call_trace *trace = g_new0(struct call_trace, 1);
	int err = streamed_exporter_open(&trace->stream, format, options, path);

	if (err) {
		g_free(trace);
		return err;
	}
	trace->consumer = (struct call_consumer){ begin, take, 0 };
	trace->stream.exporter.calls = &trace->consumer;
	trace->stream.exporter.finish = finish;
	slicer_init(&trace->slicer);
	trace->slicer.open = open_slice;
	trace->slicer.close = close_slice;
	trace->names = g_ptr_array_new_with_free_func(free_name);
	trace->buffer = g_string_sized_new(BUFFER_SIZE - 1);
	*exporter = &trace->stream.exporter;
	return 0;
}
