// SPDX-License-Identifier: GPL-2.0
#include "analysis/sql_calls.h"

#include "export/boxes.h"
#include "symbols/functions.h"
#include "symbols/named_contexts.h"

static void add_call(struct slicer *slicer, const struct slice *slice, u64 end,
		     const struct call_event *closing)
{
	struct sql_writer *writer = ((struct sql_calls *)slicer)->writer;
	const struct call_function *function = slice->function;
	const struct call_thread *thread = closing->thread;

	sql_insert(writer, CALLS, "nooottttnnntn", slice->id, slice->parent_id, (u64)thread->tid,
		   (u64)thread->pid, *thread->name ? thread->name : NULL, function->name,
		   function->binary ? function->binary->path : NULL,
		   slice->caller ? slice->caller->name : NULL, (u64)slice->depth, slice->start,
		   end - slice->start,
		   slicer->span.axis == AXIS_NANOSECONDS ? "ns" : "instructions",
		   (u64)slice->is_whole);
	slicer->consumer.err = writer->err;
}

void sql_calls_init(struct sql_calls *calls, struct sql_writer *writer)
{
	slicer_init(&calls->slicer);
	calls->slicer.close = add_call;
	calls->writer = writer;
}

/* Where a node of the boxes lies. */
struct position {
	u32 process;
	u32 depth;
};

/* Frees @named. The rows' IDs follow @last_id, which is then advanced. */
static void add_stacks(struct sql_writer *writer, struct named_stacks *named, u64 *last_id)
{
	struct stacks *boxes = boxes_new(named, false);
	g_autofree struct position *positions = g_new0(struct position, boxes->nodes->len);
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	g_autofree u64 *totals = stacks_inclusive(boxes);
	bool is_trace = named->counts_instructions;

	for (guint i = 0; i < boxes->sites->len; i++)
		g_ptr_array_add(names, demangle(((struct site *)boxes->sites->pdata[i])->name));
	for (u32 i = STACKS_ROOT + 1; i < boxes->nodes->len; i++) {
		const struct node *node = stacks_node(boxes, i);
		const struct site *site = stacks_site(boxes, i), *process;
		struct position caller = positions[node->parent];
		u64 own = stacks_weights(boxes, i)[WEIGHT_SAMPLES];

		positions[i] =
			(struct position){ caller.process ?: i, caller.depth + !!caller.process };
		if (!caller.process)
			continue;
		process = stacks_site(boxes, caller.process);
		sql_insert(
			writer, STACKS, "nototttnnnnnn", *last_id + i,
			caller.depth ? *last_id + node->parent : 0, process->name, process->number,
			names->pdata[node->site], site->binary ? site->binary->path : NULL,
			caller.depth ? names->pdata[stacks_node(boxes, node->parent)->site] : NULL,
			(u64)caller.depth, site->number, is_trace ? 0 : own,
			is_trace ? 0 : totals[i], is_trace ? own : 0, is_trace ? totals[i] : 0);
	}
	*last_id += boxes->nodes->len;
	stacks_free(boxes);
	named_stacks_free(named);
}

void sql_add_stacks(struct sql_writer *writer, const struct profile *profile, struct images *images)
{
	u64 last_id = 0;

	if (stacks_total(profile->stacks, WEIGHT_SAMPLES))
		add_stacks(writer, named_stacks_new(profile->stacks, images), &last_id);
	if (profile->contexts)
		add_stacks(writer, named_contexts_new(profile->contexts, images), &last_id);
}
