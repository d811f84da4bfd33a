// SPDX-License-Identifier: GPL-2.0
#include "export/slices.h"

struct thread_slices {
	GArray *open; /* struct slice, outermost first */
	guint nr_passed_on; /* the outermost ones */
	guint base; /* the index of the slice at depth 0: 1 if there is one for unknown callers */
};

static void thread_slices_free(void *data)
{
	struct thread_slices *thread = data;

	if (thread)
		g_array_unref(thread->open);
	g_free(thread);
}

static struct thread_slices *get_thread(struct slicer *slicer, u32 index)
{
	struct thread_slices *thread;

	if (index >= slicer->threads->len)
		g_ptr_array_set_size(slicer->threads, (int)index + 1);
	thread = slicer->threads->pdata[index];
	if (!thread) {
		thread = slicer->threads->pdata[index] = g_new0(struct thread_slices, 1);
		thread->open = g_array_new(false, false, sizeof(struct slice));
	}
	return thread;
}

static struct slice *slice_at(const struct thread_slices *thread, guint index)
{
	return &g_array_index(thread->open, struct slice, index);
}

static void open_slice(struct slicer *slicer, struct thread_slices *thread,
		       const struct call_event *event, const struct call_function *function,
		       u64 start, bool is_whole)
{
	guint depth = thread->open->len;
	struct slice slice = {
		.opening = *event,
		.function = function,
		.caller = depth ? slice_at(thread, depth - 1)->function : NULL,
		.depth = depth,
		.start = MAX(start, slicer->span.from),
		.is_whole = is_whole && start >= slicer->span.from,
	};

	g_array_append_val(thread->open, slice);
}

/* The slices around a wanted slice are at least as long, so they are wanted too. */
static void pass_on_open_slices(struct slicer *slicer, struct thread_slices *thread)
{
	for (; thread->nr_passed_on < thread->open->len; thread->nr_passed_on++) {
		struct slice *slice = slice_at(thread, thread->nr_passed_on);

		slice->id = ++slicer->nr_slices;
		slice->parent_id = thread->nr_passed_on ? slice[-1].id : 0;
		if (slicer->open)
			slicer->open(slicer, slice);
	}
}

/* Closes all but the @kept outermost slices. */
static void close_slices(struct slicer *slicer, struct thread_slices *thread, guint kept,
			 const struct call_event *event)
{
	const struct call_span *span = &slicer->span;
	u64 end = MIN(event->time, span->until);

	while (thread->open->len > kept) {
		guint index = thread->open->len - 1;
		struct slice *slice = slice_at(thread, index);

		if (slice->start < span->until && end >= slice->start &&
		    end - slice->start >= span->min_duration)
			pass_on_open_slices(slicer, thread);
		slice->is_whole &= event->kind != CALL_END && event->time <= span->until;
		if (index < thread->nr_passed_on)
			slicer->close(slicer, slice, end, event);
		thread->nr_passed_on = MIN(thread->nr_passed_on, index);
		g_array_set_size(thread->open, index);
	}
}

/* A call through a stub is one slice, which is named after the function that the stub leads to. */
static void replace_slice(struct slicer *slicer, struct thread_slices *thread,
			  const struct call_event *event)
{
	guint index = thread->base + event->depth;
	struct slice *slice = slice_at(thread, index);

	if (!slice->function->is_stub || index < thread->nr_passed_on) {
		close_slices(slicer, thread, index, event);
		open_slice(slicer, thread, event, event->to, event->time, true);
	} else if (event->to->binary) {
		slice->function = slice->opening.to = event->to;
	}
}

static void take_event(struct slicer *slicer, const struct call_event *event)
{
	struct thread_slices *thread = get_thread(slicer, event->thread->index);
	guint kept = thread->base + event->depth + 1;

	switch (event->kind) {
	case CALL_BEGIN:
		thread->base = !!event->from;
		if (event->from)
			open_slice(slicer, thread, event, event->from, event->time, false);
		open_slice(slicer, thread, event, event->to, event->time, !event->from);
		break;
	case CALL_END:
		close_slices(slicer, thread, 0, event);
		break;
	case CALL_ENTER:
	case CALL_SIGNAL:
		open_slice(slicer, thread, event, event->to, event->time, true);
		break;
	case CALL_TAIL:
		replace_slice(slicer, thread, event);
		break;
	case CALL_PAUSE:
		open_slice(slicer, thread, event, event->to, event->since, true);
		close_slices(slicer, thread, kept, event);
		break;
	case CALL_KILLED:
		break;
	default:
		if (thread->open->len > kept) {
			close_slices(slicer, thread, kept, event);
			break;
		}
		/* The thread has returned to a caller that was not known. */
		close_slices(slicer, thread, thread->base, event);
		open_slice(slicer, thread, event, event->to, event->time, false);
	}
}

static void take(struct call_consumer *consumer, const struct call_event *events, size_t nr_events)
{
	for (size_t i = 0; i < nr_events; i++)
		take_event((struct slicer *)consumer, &events[i]);
}

static void begin(struct call_consumer *consumer, const struct call_span *span)
{
	((struct slicer *)consumer)->span = *span;
}

void slicer_init(struct slicer *slicer)
{
	*slicer = (struct slicer){
		.consumer = { begin, take, 0 },
		.threads = g_ptr_array_new_with_free_func(thread_slices_free),
	};
}

void slicer_clear(struct slicer *slicer)
{
	g_ptr_array_unref(slicer->threads);
}
