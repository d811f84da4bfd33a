// SPDX-License-Identifier: GPL-2.0
#include "calls/run_order.h"

/* Enough for two copies of the default sinks. */
#define WAITING_BYTES_MAX (256 << 20)
/* How many runs of one CPU are searched for the predecessor of a run. */
#define SEARCH_LIMIT 1024
/* A sink can be copied between a crash and its signal. The signal may be this much later. */
#define KILL_DELAY_MAX (100 * NSEC_PER_MSEC)
#define SEVERAL_SOURCES GUINT_TO_POINTER(UINT32_MAX)

/* A run that waits, both among the runs of its source and among those of its thread there. */
struct waiting {
	struct run *run;
	struct thread_order *thread;
	struct lane *lane;
	GQueue *source;
	GList in_source;
	GList in_lane;
};

/* The waiting runs of one thread from one source. */
struct lane {
	u32 source;
	GQueue runs;
};

struct thread_order {
	u64 thread; /* must be first: it is the key */
	GPtrArray *lanes; /* none is empty */
	struct run_exit last; /* of the run that was passed on last */
	bool last_is_latest; /* that run is known to be later than all that came before it */

	struct thread_event_entry kill; /* its signal is 0 unless a signal has killed the thread */

	/* The runs that begin before this time have no known order. */
	u64 doubt_until;
	GHashTable *starts; /* for those runs: start address -> source plus 1, or SEVERAL_SOURCES */
};

struct run_order {
	run_fn fn;
	void *context;
	GPtrArray *sources; /* GQueue of struct waiting, indexed by source */
	GHashTable *threads; /* a set of struct thread_order */
	size_t waiting_bytes;
	u64 nr_doubts;
};

static void thread_order_free(void *data)
{
	struct thread_order *thread = data;

	g_clear_pointer(&thread->starts, g_hash_table_unref);
	g_ptr_array_unref(thread->lanes);
	g_free(thread);
}

struct run_order *run_order_new(run_fn fn, void *context)
{
	struct run_order *order = g_new0(struct run_order, 1);

	order->fn = fn;
	order->context = context;
	order->sources = g_ptr_array_new_with_free_func(g_free);
	order->threads =
		g_hash_table_new_full(g_int64_hash, g_int64_equal, thread_order_free, NULL);
	return order;
}

static size_t bytes_of(const struct run *run)
{
	return sizeof(struct waiting) + sizeof(*run) + run->nr_numbers * sizeof(*run->numbers) +
	       run->nr_stamps * sizeof(*run->stamps);
}

static void remove_run(struct run_order *order, struct waiting *waiting)
{
	order->waiting_bytes -= bytes_of(waiting->run);
	g_queue_unlink(waiting->source, &waiting->in_source);
	g_queue_unlink(&waiting->lane->runs, &waiting->in_lane);
	if (!waiting->lane->runs.length)
		g_ptr_array_remove(waiting->thread->lanes, waiting->lane);
	run_free(waiting->run);
	g_free(waiting);
}

void run_order_free(struct run_order *order)
{
	for (guint i = 0; i < order->sources->len; i++)
		while (!g_queue_is_empty(order->sources->pdata[i]))
			remove_run(order, g_queue_peek_head(order->sources->pdata[i]));
	g_hash_table_unref(order->threads);
	g_ptr_array_unref(order->sources);
	g_free(order);
}

static struct thread_order *get_thread(struct run_order *order, u64 key)
{
	struct thread_order *thread = g_hash_table_lookup(order->threads, &key);

	if (!thread) {
		thread = g_new0(struct thread_order, 1);
		thread->thread = key;
		thread->lanes = g_ptr_array_new_with_free_func(g_free);
		thread->last_is_latest = true;
		g_hash_table_add(order->threads, thread);
	}
	return thread;
}

static struct lane *get_lane(struct thread_order *thread, u32 source)
{
	struct lane *lane;

	for (guint i = 0; i < thread->lanes->len; i++)
		if (((struct lane *)thread->lanes->pdata[i])->source == source)
			return thread->lanes->pdata[i];
	lane = g_new0(struct lane, 1);
	lane->source = source;
	g_ptr_array_add(thread->lanes, lane);
	return lane;
}

static void note_start(struct thread_order *thread, const struct run *run)
{
	void *address = GSIZE_TO_POINTER(run->start_address);
	void *source = GUINT_TO_POINTER(run->exit.source + 1);
	void *known = g_hash_table_lookup(thread->starts, address);

	if (run->start == RUN_RESUMES || run->start == RUN_SWITCHED_IN)
		g_hash_table_insert(thread->starts, address,
				    !known || known == source ? source : SEVERAL_SOURCES);
}

void run_order_add(struct run_order *order, struct run *run)
{
	struct waiting *waiting = g_new0(struct waiting, 1);

	while (order->sources->len <= run->exit.source)
		g_ptr_array_add(order->sources, g_new0(GQueue, 1));
	waiting->run = run;
	waiting->thread = get_thread(order, run->thread);
	waiting->lane = get_lane(waiting->thread, run->exit.source);
	waiting->source = order->sources->pdata[run->exit.source];
	waiting->in_source.data = waiting->in_lane.data = waiting;
	g_queue_push_tail_link(waiting->source, &waiting->in_source);
	g_queue_push_tail_link(&waiting->lane->runs, &waiting->in_lane);
	order->waiting_bytes += bytes_of(run);
	if (waiting->thread->starts)
		note_start(waiting->thread, run);
}

void run_order_add_kill(struct run_order *order, const struct thread_event_entry *kill)
{
	get_thread(order, kill->tid)->kill = *kill;
}

static struct waiting *head_of(const struct thread_order *thread, guint lane)
{
	return ((struct lane *)thread->lanes->pdata[lane])->runs.head->data;
}

static bool follows_last(const struct waiting *head)
{
	return run_follows(head->run, &head->thread->last);
}

static bool could_end_in_kill(const struct waiting *waiting)
{
	const struct thread_event_entry *kill = &waiting->thread->kill;
	const struct run *run = waiting->run;

	return kill->signal && !waiting->in_lane.next && kill->time >= run->from &&
	       kill->time <= add_saturating(run->until, KILL_DELAY_MAX) &&
	       run_exit_leads_to(&run->exit, kill->address);
}

/*
 * Returns false for the run that a fatal signal has ended, which must come after all others. A thread
 * can change CPUs between a fault and its signal, so the signal's CPU only decides between candidates.
 */
static bool precedes_kill(const struct waiting *waiting)
{
	const struct thread_order *thread = waiting->thread;

	if (!could_end_in_kill(waiting))
		return true;
	for (guint i = 0; i < thread->lanes->len; i++) {
		const struct waiting *tail = head_of(thread, i)->lane->runs.tail->data;

		if (tail->run->cpu == thread->kill.cpu && could_end_in_kill(tail))
			return tail != waiting;
	}
	return false;
}

/* Whether no waiting run of another source could be the one that leads to @head. */
static bool lacks_predecessor(const struct waiting *head)
{
	const GPtrArray *lanes = head->thread->lanes;

	for (guint i = 0; i < lanes->len; i++) {
		const struct lane *lane = lanes->pdata[i];
		unsigned int searched = 0;

		for (GList *each = lane->runs.head; each && lane != head->lane; each = each->next) {
			const struct run *run = ((struct waiting *)each->data)->run;

			if (run->earliest >= head->run->latest)
				break;
			if (++searched > SEARCH_LIMIT || run_follows(head->run, &run->exit))
				return false;
		}
	}
	return true;
}

/* Counts the heads of the lanes that begin before @time and pass @test, and finds one of them. */
static unsigned int count_heads(const struct thread_order *thread, u64 time,
				bool (*test)(const struct waiting *head), struct waiting **found)
{
	unsigned int count = 0;

	for (guint i = 0; i < thread->lanes->len; i++) {
		struct waiting *head = head_of(thread, i);

		if (head->run->earliest >= time || (test && !test(head)))
			continue;
		*found = head;
		count++;
	}
	return count;
}

/* Returns the thread's next run, or NULL if that is not known. @first is the first to end. */
static struct waiting *find_next(struct waiting *first)
{
	const struct thread_order *thread = first->thread;
	u64 time = first->run->latest;
	struct waiting *next = first;
	unsigned int count = 0;

	if (count_heads(thread, time, NULL, &next) <= 1)
		return first;
	if (thread->last_is_latest)
		count = count_heads(thread, time, follows_last, &next);
	count = count ?: count_heads(thread, time, lacks_predecessor, &next);
	return count == 1 && precedes_kill(next) ? next : NULL;
}

static void begin_doubt(struct run_order *order, struct thread_order *thread, u64 until)
{
	order->nr_doubts++;
	thread->doubt_until = until;
	thread->starts = g_hash_table_new(NULL, NULL);
	for (guint i = 0; i < thread->lanes->len; i++)
		for (GList *each = &head_of(thread, i)->in_lane; each; each = each->next)
			note_start(thread, ((struct waiting *)each->data)->run);
}

static bool has_last_source(const struct waiting *head)
{
	return head->lane->source == head->thread->last.source;
}

static bool lane_precedes_kill(const struct waiting *head)
{
	return precedes_kill(head->lane->runs.tail->data);
}

static bool goes_on_in_last_source(const struct waiting *head)
{
	return has_last_source(head) && lane_precedes_kill(head);
}

/*
 * Takes the doubtful runs one source at a time. Two runs of one source still belong together if the
 * thread cannot have resumed at that address anywhere else.
 */
static struct waiting *find_doubtful(struct thread_order *thread, bool *is_next)
{
	struct waiting *next = NULL;

	if (!count_heads(thread, thread->doubt_until, goes_on_in_last_source, &next) &&
	    !count_heads(thread, thread->doubt_until, lane_precedes_kill, &next) &&
	    !count_heads(thread, thread->doubt_until, NULL, &next))
		return NULL;
	*is_next =
		has_last_source(next) &&
		(run_is_seamless(next->run) ||
		 g_hash_table_lookup(thread->starts, GSIZE_TO_POINTER(next->run->start_address)) !=
			 SEVERAL_SOURCES);
	return next;
}

static int pass_on_next(struct run_order *order, struct waiting *first, bool is_forced)
{
	struct thread_order *thread = first->thread;
	bool is_next = false;
	struct waiting *next = thread->starts ? find_doubtful(thread, &is_next) : NULL;
	int err;

	if (!next) {
		g_clear_pointer(&thread->starts, g_hash_table_unref);
		next = find_next(first);
		is_next = thread->last_is_latest && !is_forced;
	}
	if (!next) {
		begin_doubt(order, thread, first->run->latest);
		next = find_doubtful(thread, &is_next) ?: first;
	}
	order->nr_doubts += is_forced && !run_is_seamless(next->run);
	thread->last = next->run->exit;
	thread->last_is_latest = !thread->starts;
	err = order->fn(order->context, next->run, is_next || run_is_seamless(next->run));
	remove_run(order, next);
	if (!thread->lanes->len)
		g_clear_pointer(&thread->starts, g_hash_table_unref);
	return err;
}

static struct waiting *first_to_end(const struct run_order *order)
{
	struct waiting *first = NULL;

	for (guint i = 0; i < order->sources->len; i++) {
		struct waiting *head = g_queue_peek_head(order->sources->pdata[i]);

		if (head && (!first || head->run->latest < first->run->latest))
			first = head;
	}
	return first;
}

int run_order_release(struct run_order *order, u64 frontier)
{
	struct waiting *first;
	int err = 0;

	while ((first = first_to_end(order))) {
		bool is_early = first->run->latest > frontier;

		if (is_early && order->waiting_bytes <= WAITING_BYTES_MAX)
			break;
		err = pass_on_next(order, first, is_early) ?: err;
	}
	return err;
}

u64 run_order_nr_doubts(const struct run_order *order)
{
	return order->nr_doubts;
}
