// SPDX-License-Identifier: GPL-2.0
/*
 * Each CPU's records reach the file in batches, so a child's records can come
 * before its fork. The records are therefore collected first, and then replayed in
 * order of time. Exits are ignored, because a thread's trace can follow its exit.
 *
 * A record that the kernel lost may have replaced any mapping. Every user mapping
 * that was made before the end of the loss is therefore ambiguous from the start
 * of the loss.
 */
#include "input/perf_tasks.h"

enum event_type { EVENT_FORK, EVENT_EXEC, EVENT_NAME, EVENT_MAP, EVENT_LOSS, EVENT_LOSS_END };

struct event {
	u64 time;
	enum event_type type;
	u32 pid;
	u32 tid;
	union {
		struct {
			u32 pid;
			u32 tid;
		} parent;
		const char *comm;
		struct perf_mapping mapping;
	};
};

struct perf_tasks {
	struct perf_binaries *binaries;
	bool omits_kernel;
	GArray *events;
	GStringChunk *names;
	GHashTable *last_times; /* CPU -> the time of its last record */
	u64 newest; /* the latest time of any record so far */
	u64 newest_last_round; /* @newest at the last PERF_RECORD_FINISHED_ROUND */
	u64 complete_until; /* no record from before this time is still to come */

	/* While replaying: */
	struct spaces *spaces;
	struct samples *samples;
	GHashTable *processes; /* pid -> struct space */
	GHashTable *threads; /* tid -> struct thread */
	GHashTable *changed_spaces; /* the spaces that were made or changed since the last loss */
	unsigned int nr_open_losses; /* losses that have begun and not ended */
};

struct perf_tasks *perf_tasks_new(struct perf_binaries *binaries, bool omit_kernel)
{
	struct perf_tasks *tasks = g_new0(struct perf_tasks, 1);

	tasks->binaries = binaries;
	tasks->omits_kernel = omit_kernel;
	tasks->events = g_array_new(false, false, sizeof(struct event));
	tasks->names = g_string_chunk_new(1024);
	tasks->last_times = g_hash_table_new(NULL, NULL);
	tasks->processes = g_hash_table_new(NULL, NULL);
	tasks->threads = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	tasks->changed_spaces = g_hash_table_new(NULL, NULL);
	return tasks;
}

void perf_tasks_free(struct perf_tasks *tasks)
{
	g_hash_table_unref(tasks->changed_spaces);
	g_hash_table_unref(tasks->threads);
	g_hash_table_unref(tasks->processes);
	g_hash_table_unref(tasks->last_times);
	g_string_chunk_free(tasks->names);
	g_array_unref(tasks->events);
	g_free(tasks);
}

/* Adds the start of a loss that began after time @last_good, and no later than @latest. */
static void begin_loss(struct perf_tasks *tasks, u64 last_good, u64 latest)
{
	struct event event = { .time = last_good < latest ? last_good + 1 : latest,
			       .type = EVENT_LOSS };

	g_array_append_val(tasks->events, event);
}

/* The three parse functions return whether the event has to be replayed. */
static bool parse_fork(struct perf_record *record, struct event *event)
{
	event->type = EVENT_FORK;
	event->pid = cursor_u32(&record->body);
	event->parent.pid = cursor_u32(&record->body);
	event->tid = cursor_u32(&record->body);
	event->parent.tid = cursor_u32(&record->body);
	/*
	 * perf synthesises forks with this flag for existing threads. A COMM record
	 * follows each.
	 */
	return !(record->misc & PERF_RECORD_MISC_FORK_EXEC);
}

static bool parse_comm(struct perf_tasks *tasks, struct perf_record *record, struct event *event)
{
	event->type = record->misc & PERF_RECORD_MISC_COMM_EXEC ? EVENT_EXEC : EVENT_NAME;
	event->pid = cursor_u32(&record->body);
	event->tid = cursor_u32(&record->body);
	event->comm = g_string_chunk_insert_const(tasks->names, cursor_string(&record->body));
	return true;
}

static bool parse_mmap(struct perf_tasks *tasks, struct perf_record *record, struct event *event)
{
	u16 mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;

	if (mode != PERF_RECORD_MISC_KERNEL && mode != PERF_RECORD_MISC_USER)
		return false;
	event->type = EVENT_MAP;
	event->pid = cursor_u32(&record->body);
	event->tid = cursor_u32(&record->body);
	perf_binaries_add_mapping(tasks->binaries, record, &event->mapping);
	/* With kptr_restrict, the kernel and its modules all seem to be at 0. */
	if (event->mapping.kernel)
		return event->mapping.start >= BIT(63);
	/* A data mapping that predates the trace replaces no code, so it can be ignored. */
	return event->mapping.path || record->time;
}

void perf_tasks_add(struct perf_tasks *tasks, struct perf_record *record)
{
	void *cpu = GUINT_TO_POINTER(record->cpu);
	struct event event = { .time = record->time, .mapping = {} };
	bool needed = false;

	switch (record->type) {
	case PERF_RECORD_FORK:
		needed = parse_fork(record, &event);
		break;
	case PERF_RECORD_COMM:
		needed = parse_comm(tasks, record, &event);
		break;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		needed = parse_mmap(tasks, record, &event);
		break;
	case PERF_RECORD_LOST:
		begin_loss(tasks, GPOINTER_TO_SIZE(g_hash_table_lookup(tasks->last_times, cpu)),
			   record->time);
		event.type = EVENT_LOSS_END;
		needed = true;
		break;
	case PERF_RECORD_FINISHED_ROUND:
		tasks->complete_until = tasks->newest_last_round;
		tasks->newest_last_round = tasks->newest;
		break;
	}
	if (needed && !record->body.overrun)
		g_array_append_val(tasks->events, event);
	if (record->type < PERF_RECORD_HEADER_ATTR) {
		g_hash_table_insert(tasks->last_times, cpu, GSIZE_TO_POINTER(record->time));
		tasks->newest = MAX(tasks->newest, record->time);
	}
}

void perf_tasks_truncate(struct perf_tasks *tasks)
{
	begin_loss(tasks, tasks->complete_until, UINT64_MAX);
}

static struct space *new_process(struct perf_tasks *tasks, const struct event *event,
				 struct space *parent)
{
	struct space *space = spaces_add(tasks->spaces, parent, event->time);

	g_hash_table_insert(tasks->processes, GUINT_TO_POINTER(event->pid), space);
	g_hash_table_add(tasks->changed_spaces, space);
	return space;
}

static struct space *find_or_add_process(struct perf_tasks *tasks, const struct event *event)
{
	return g_hash_table_lookup(tasks->processes, GUINT_TO_POINTER(event->pid)) ?:
		       new_process(tasks, event, NULL);
}

static void bind_thread(struct perf_tasks *tasks, const struct event *event, const char *comm)
{
	struct thread thread = { event->tid, event->pid, comm };

	if (thread.tid == TID_UNKNOWN)
		return;
	spaces_bind(tasks->spaces, &thread, find_or_add_process(tasks, event), event->time);
	samples_name_thread(tasks->samples, &thread, event->time);
	g_hash_table_insert(tasks->threads, GUINT_TO_POINTER(thread.tid),
			    g_memdup2(&thread, sizeof(thread)));
}

static void replay_fork(struct perf_tasks *tasks, const struct event *event)
{
	const struct thread *parent =
		g_hash_table_lookup(tasks->threads, GUINT_TO_POINTER(event->parent.tid));

	if (event->pid != event->parent.pid)
		new_process(tasks, event,
			    g_hash_table_lookup(tasks->processes,
						GUINT_TO_POINTER(event->parent.pid)));
	bind_thread(tasks, event, parent ? parent->comm : "");
}

static void replay_map(struct perf_tasks *tasks, const struct event *event)
{
	const struct perf_mapping *mapping = &event->mapping;
	const struct thread *thread =
		g_hash_table_lookup(tasks->threads, GUINT_TO_POINTER(event->tid));
	struct space *space;
	struct region region;

	if (mapping->kernel) {
		space = spaces_kernel(tasks->spaces);
		/* No record names the idle thread, which runs only kernel code. */
		if (!g_hash_table_contains(tasks->threads, GUINT_TO_POINTER(0)))
			bind_thread(tasks, &(struct event){}, "swapper");
		if (tasks->omits_kernel)
			return;
	} else {
		space = find_or_add_process(tasks, event);
		g_hash_table_add(tasks->changed_spaces, space);
		if (!thread || thread->pid != event->pid)
			bind_thread(tasks, event, "");
	}
	if (!mapping->path) {
		space_unmap(space, mapping->start, mapping->end, event->time);
		return;
	}
	region = perf_binaries_resolve(tasks->binaries, mapping, tasks->spaces);
	if (tasks->nr_open_losses && !mapping->kernel)
		region.kind = REGION_AMBIGUOUS;
	space_map(space, &region, event->time);
}

static gboolean mark_ambiguous(void *space, void *unused, void *event)
{
	static const struct region user = { 0, BIT(63), REGION_AMBIGUOUS, NULL, 0 };

	space_map(space, &user, ((const struct event *)event)->time);
	return true;
}

static int compare_events(const void *a, const void *b)
{
	return compare_u64(((const struct event *)a)->time, ((const struct event *)b)->time);
}

void perf_tasks_replay(struct perf_tasks *tasks, struct spaces *spaces, struct samples *samples)
{
	tasks->samples = samples;
	tasks->spaces = spaces;
	g_array_sort(tasks->events, compare_events);
	for (guint i = 0; i < tasks->events->len; i++) {
		struct event *event = &g_array_index(tasks->events, struct event, i);

		switch (event->type) {
		case EVENT_FORK:
			replay_fork(tasks, event);
			break;
		case EVENT_EXEC:
			new_process(tasks, event, NULL);
			bind_thread(tasks, event, event->comm);
			break;
		case EVENT_NAME:
			bind_thread(tasks, event, event->comm);
			break;
		case EVENT_MAP:
			replay_map(tasks, event);
			break;
		case EVENT_LOSS:
			tasks->nr_open_losses++;
			g_hash_table_foreach_remove(tasks->changed_spaces, mark_ambiguous, event);
			break;
		case EVENT_LOSS_END:
			tasks->nr_open_losses--;
			break;
		}
	}
}
