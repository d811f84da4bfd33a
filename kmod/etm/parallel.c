// SPDX-License-Identifier: GPL-2.0
#include "core/own_work.h"
#include "etm/parallel.h"
#include "etm/sink.h"

static void copy_work(struct work_struct *work)
{
	struct pc_sink *sink = container_of(work, struct pc_sink, work);

	pc_own_work_mark();
	sink->ops->copy(sink, 0);
	pc_own_work_unmark();
}

void pc_parallel_copy(struct list_head *sinks)
{
	struct pc_sink *sink = list_first_entry_or_null(sinks, struct pc_sink, link);

	pc_own_work_mark();
	if (list_is_singular(sinks) && !sink->ops->per_cpu) {
		sink->ops->copy(sink, 0);
		return;
	}
	list_for_each_entry(sink, sinks, link) {
		INIT_WORK(&sink->work, copy_work);
		/* A busy CPU fills its sink within milliseconds, so the copy must not wait its turn. */
		if (sink->ops->per_cpu)
			queue_work_on(sink->cpu, system_highpri_wq, &sink->work);
		else
			queue_work(system_unbound_wq, &sink->work);
	}
	list_for_each_entry(sink, sinks, link)
		flush_work(&sink->work);
}

static void compress_work(struct work_struct *work)
{
	struct pc_sink *sink = container_of(work, struct pc_sink, work);

	pc_own_work_mark();
	sink->ops->compress(sink);
	pc_own_work_unmark();
}

/* The caller takes the first sink, so one sink needs no other task. */
void pc_parallel_compress(struct list_head *sinks)
{
	struct pc_sink *first = list_first_entry_or_null(sinks, struct pc_sink, link),
		       *sink = first;

	if (!first)
		return;
	list_for_each_entry_continue(sink, sinks, link) {
		INIT_WORK(&sink->work, compress_work);
		queue_work_node(cpu_to_node(sink->cpu), system_unbound_wq, &sink->work);
	}
	pc_own_work_mark();
	first->ops->compress(first);
	sink = first;
	list_for_each_entry_continue(sink, sinks, link)
		flush_work(&sink->work);
}
