// SPDX-License-Identifier: GPL-2.0
#include "calls/threads.h"

/* A thread whose trace is not decoded uses none of its events. It keeps only the latest. */
#define OLD_EVENTS_KEPT 64

struct thread_event {
	struct thread_event_entry entry;
	bool is_on_untraced_cpu;
};

struct followed_thread {
	u64 key; /* must be first; see struct run */
	struct call_stack stack;
	bool is_active; /* it has had a run or an event since threads_end_all() */
	struct run_exit exit; /* of its last run */
	bool is_in_kernel; /* during that run */
	u64 exit_after; /* a time no later than its last exit from user space */
	u64 nr_losses; /* at that exit */
	GQueue signals; /* struct thread_event, oldest first */
	GQueue switches;
};

struct threads {
	struct stack_context *shared;
	const struct trace_clock *clock;
	const GArray *tids;
	GHashTable *all; /* a set of struct followed_thread */
	GPtrArray *active;
	GStringChunk *names;
	GQueue kills; /* struct thread_event */
	GArray *lost_events; /* struct thread_event_entry, in order */
	u64 nr_losses; /* of trace, on any CPU */
};

static void forget_events(GQueue *events, guint kept)
{
	while (events->length > kept)
		g_free(g_queue_pop_head(events));
}

static void followed_thread_free(void *data)
{
	struct followed_thread *thread = data;

	forget_events(&thread->signals, 0);
	forget_events(&thread->switches, 0);
	call_stack_clear(&thread->stack);
	g_free(thread);
}

struct threads *threads_new(struct stack_context *shared, const struct trace_clock *clock,
			    const GArray *tids)
{
	struct threads *threads = g_new0(struct threads, 1);

	threads->shared = shared;
	threads->clock = clock;
	threads->tids = tids;
	threads->all =
		g_hash_table_new_full(g_int64_hash, g_int64_equal, followed_thread_free, NULL);
	threads->active = g_ptr_array_new();
	threads->names = g_string_chunk_new(1024);
	threads->lost_events = g_array_new(false, false, sizeof(struct thread_event_entry));
	return threads;
}

void threads_free(struct threads *threads)
{
	g_array_unref(threads->lost_events);
	forget_events(&threads->kills, 0);
	g_string_chunk_free(threads->names);
	g_ptr_array_unref(threads->active);
	g_hash_table_unref(threads->all);
	g_free(threads);
}

static struct followed_thread *get_thread(struct threads *threads, u64 key)
{
	struct followed_thread *thread = g_hash_table_lookup(threads->all, &key);

	if (!thread) {
		g_autofree char *cpu = g_strdup_printf("CPU %u", (u32)key);

		thread = g_new0(struct followed_thread, 1);
		thread->key = key;
		call_stack_init(&thread->stack, threads->shared);
		thread->stack.thread = (struct call_thread){
			.index = g_hash_table_size(threads->all),
			.tid = key < RUN_THREAD_OF_CPU ? key : 0,
			.name = key < RUN_THREAD_OF_CPU ?
					"" :
					g_string_chunk_insert(threads->names, cpu),
			.process_name = "",
		};
		g_hash_table_add(threads->all, thread);
	}
	if (!thread->is_active)
		g_ptr_array_add(threads->active, thread);
	thread->is_active = true;
	return thread;
}

/* An empty name leaves the thread with the name that it had. */
static void describe(struct threads *threads, struct followed_thread *followed, u32 pid,
		     const char *name, const char *process_name)
{
	struct call_thread *thread = &followed->stack.thread;

	name = *name && thread->tid ? name : thread->name;
	process_name = *process_name				   ? process_name :
		       *thread->process_name && pid == thread->pid ? thread->process_name :
								     name;
	if (pid == thread->pid && g_str_equal(name, thread->name) &&
	    g_str_equal(process_name, thread->process_name))
		return;
	/* The ID now belongs to another thread. */
	if (pid != thread->pid)
		call_stack_end(&followed->stack);
	stack_context_flush(threads->shared);
	thread->pid = pid;
	thread->name = g_string_chunk_insert_const(threads->names, name);
	thread->process_name = g_string_chunk_insert_const(threads->names, process_name);
	call_stack_forget_contexts(&followed->stack);
}

static void add_event(struct threads *threads, const struct capture *capture,
		      const struct thread_event_entry *entry)
{
	struct thread_event event = {
		*entry, !g_hash_table_contains(capture->window->cpus, GUINT_TO_POINTER(entry->cpu))
	};
	struct followed_thread *thread = get_thread(threads, entry->tid);
	GQueue *queue = &thread->switches;
	struct thread known;

	if (entry->kind == PROFCOLLECT_THREAD_SIGNAL)
		queue = &thread->signals;
	if (entry->kind == PROFCOLLECT_THREAD_KILLED)
		queue = &threads->kills;
	if (!thread->stack.thread.pid &&
	    spaces_thread(capture->spaces, entry->tid, entry->time, &known))
		describe(threads, thread, known.pid, known.comm, "");
	g_queue_push_tail(queue, g_memdup2(&event, sizeof(event)));
}

static bool is_chosen(const struct threads *threads, u64 tid)
{
	for (guint i = 0; threads->tids && i < threads->tids->len; i++)
		if (g_array_index(threads->tids, u32, i) == tid)
			return true;
	return !threads->tids;
}

static bool is_wanted(const struct threads *threads, const struct capture *capture,
		      const struct exclusions *exclusions, const struct thread_event_entry *entry)
{
	struct thread thread;

	if (entry->kind > PROFCOLLECT_THREAD_ON_CPU || !is_chosen(threads, entry->tid) ||
	    (entry->kind <= PROFCOLLECT_THREAD_KILLED && !entry->signal))
		return false;
	return entry->kind != PROFCOLLECT_THREAD_KILLED ||
	       !spaces_thread(capture->spaces, entry->tid, entry->time, &thread) ||
	       !thread_is_excluded(exclusions, capture, &thread);
}

void threads_begin_window(struct threads *threads, const struct capture *capture,
			  const struct exclusions *exclusions)
{
	const GArray *events = capture->window->events;

	for (guint i = 0; i < threads->active->len; i++) {
		struct followed_thread *thread = threads->active->pdata[i];

		forget_events(&thread->signals, OLD_EVENTS_KEPT);
		forget_events(&thread->switches, OLD_EVENTS_KEPT);
	}
	for (guint i = 0; i < events->len; i++) {
		const struct thread_event_entry *entry =
			&g_array_index(events, struct thread_event_entry, i);

		if (entry->kind == PROFCOLLECT_THREAD_EVENTS_LOST)
			g_array_append_vals(threads->lost_events, entry, 1);
		else if (is_wanted(threads, capture, exclusions, entry))
			add_event(threads, capture, entry);
	}
}

static bool is_timed(const struct threads *threads)
{
	return threads->shared->span.axis == AXIS_NANOSECONDS;
}

static bool may_lack_events(const struct threads *threads, u64 from, u64 until)
{
	for (guint i = threads->lost_events->len; i--;) {
		const struct thread_event_entry *lost =
			&g_array_index(threads->lost_events, struct thread_event_entry, i);

		if (lost->until < from)
			break;
		if (lost->time < until)
			return true;
	}
	return false;
}

/*
 * Returns whether the oldest context switch belongs to a pause that ends at @until. Timestamps from a
 * separate counter can be wrong by milliseconds. So an interval off the CPU is placed by its midpoint,
 * and not by its start.
 */
static bool switch_is_due(const struct followed_thread *thread, u64 until)
{
	const GList *oldest = thread->switches.head;
	const struct thread_event *event = oldest->data;
	const struct thread_event *next = oldest->next ? oldest->next->data : NULL;

	if (event->entry.kind != PROFCOLLECT_THREAD_OFF_CPU)
		return event->entry.time < until;
	return next && event->entry.time / 2 + next->entry.time / 2 < until;
}

/*
 * Accounts for the time from the thread's last exit until it resumes at @until. Returns whether the
 * thread was on a CPU that was not traced in that time.
 */
static bool pause_until(struct threads *threads, struct followed_thread *thread, u64 until)
{
	struct call_stack *stack = &thread->stack;
	u32 place = PLACE_KERNEL, whole = 0; /* the label of all that time, if it has only one */
	struct thread_event *event;
	bool strayed = false;

	if (thread->exit.end == RUN_SWITCHED_OUT)
		whole = PLACE_OFF_CPU;
	else if (may_lack_events(threads, stack->time, until))
		whole = PLACE_KERNEL_OR_OFF_CPU;

	while ((event = g_queue_peek_head(&thread->switches))) {
		/* A thread that resumes is on a CPU in any case. */
		if (place != PLACE_OFF_CPU && !switch_is_due(thread, until))
			break;
		if (!whole)
			call_stack_pause(stack, place, MIN(event->entry.time, until));
		place = event->entry.kind == PROFCOLLECT_THREAD_OFF_CPU ? PLACE_OFF_CPU :
									  PLACE_KERNEL;
		strayed |= event->is_on_untraced_cpu;
		g_free(g_queue_pop_head(&thread->switches));
	}
	call_stack_pause(stack, whole ?: place, until);
	return strayed;
}

/* Removes the signal whose handler @run starts, and returns its number, or 0. */
static u8 take_signal(struct followed_thread *thread, const struct run *run)
{
	struct thread_event *event;

	/* The trace of an older signal's handler has been lost. */
	while ((event = g_queue_peek_head(&thread->signals)) &&
	       event->entry.time < thread->exit_after)
		g_free(g_queue_pop_head(&thread->signals));
	for (GList *each = thread->signals.head; each; each = each->next) {
		u8 signal;

		event = each->data;
		signal = event->entry.signal;
		if (event->entry.time >= run->until)
			break;
		/* Bit 0 of a handler's address marks Thumb code. */
		if ((event->entry.handler & ~1ULL) != run->start_address)
			continue;
		g_queue_delete_link(&thread->signals, each);
		g_free(event);
		return signal;
	}
	return 0;
}

/* For a @run that starts at a known address. Unless @is_next, @exit may not be the thread's last. */
static void resume(struct followed_thread *thread, const struct run *run, struct run_exit exit,
		   bool is_next)
{
	u8 signal;

	if (is_next && run_exit_leads_to(&exit, run->start_address))
		return;
	/* After rt_sigreturn() the thread resumes where the signal came, or takes the next signal. */
	if (is_next && exit.end == RUN_SYSTEM_CALL &&
	    call_stack_leave_signal(&thread->stack, &exit) &&
	    run_exit_leads_to(&exit, run->start_address))
		return;
	signal = take_signal(thread, run);
	if (!signal || !is_next || !run_exit_is_exception(&exit))
		call_stack_end(&thread->stack);
	if (signal)
		call_stack_enter_signal(&thread->stack, signal, &exit);
}

/* Brings the stack from the end of the thread's last run to the start of @run. */
static void join(struct followed_thread *thread, const struct run *run, bool is_next)
{
	bool follows = is_next && run_follows(run, &thread->exit);
	struct call_stack *stack = &thread->stack;
	struct run_exit exit = thread->exit;

	if (run->start == RUN_LEAVES_KERNEL)
		is_next = follows && call_stack_leave_kernel(stack, &exit);
	if (run->start == RUN_RESUMES || run->start == RUN_LEAVES_KERNEL)
		resume(thread, run, exit, is_next);
	else if (!follows)
		call_stack_end(stack);
	else if (run->start == RUN_ENTERS_KERNEL)
		call_stack_enter_kernel(stack, &exit);
	else if (run->start == RUN_SWITCHED_IN)
		call_stack_switch_in(stack);
}

static void report_kill(struct threads *threads)
{
	g_autofree struct thread_event *event = g_queue_pop_head(&threads->kills);
	struct followed_thread *thread = get_thread(threads, event->entry.tid);

	/* If the end of the thread's trace is missing, the stack is not where it was killed. */
	if (thread->is_in_kernel ? thread->exit.end == RUN_CUT_OFF :
				   !run_exit_leads_to(&thread->exit, event->entry.address))
		call_stack_end(&thread->stack);
	if (is_timed(threads))
		thread->stack.time = MAX(thread->stack.time, event->entry.time);
	call_stack_kill(&thread->stack, event->entry.signal);
}

/* The other threads of a dying process run a little longer. The fatal signal comes after them. */
static void report_kills_before(struct threads *threads, const struct run *run, u64 time)
{
	const struct thread_event *event;

	while ((event = g_queue_peek_head(&threads->kills)) && event->entry.time < time &&
	       get_thread(threads, event->entry.tid)->stack.thread.pid != run->pid)
		report_kill(threads);
}

static void follow(const struct threads *threads, struct call_stack *stack, const struct run *run)
{
	const u32 *steps = sequences_expand(&threads->shared->effects.steps->sequences,
					    run->numbers, run->nr_steps);
	size_t done = 0;

	for (size_t i = 0; is_timed(threads) && i < run->nr_stamps; i++) {
		const struct stamp *stamp = &run->stamps[i];

		call_stack_follow(stack, steps + done, stamp->position - done,
				  trace_clock_time(threads->clock, stamp->ticks), run->is_counted);
		done = stamp->position;
	}
	if (done < run->nr_steps)
		call_stack_follow(stack, steps + done, run->nr_steps - done, 0, run->is_counted);
}

void threads_take_run(struct threads *threads, const struct run *run, bool is_next)
{
	u64 start = is_timed(threads) ? trace_clock_time(threads->clock, run->earliest) : run->from;
	struct followed_thread *thread;

	threads->nr_losses += run->after_loss;
	if (!is_chosen(threads, run->thread))
		return;
	report_kills_before(threads, run, start);
	thread = get_thread(threads, run->thread);
	describe(threads, thread, run->pid, run->thread_name, run->process_name);
	effects_update(&threads->shared->effects);

	/* A thread may have run in trace that was lost, and then stopped at the same address. */
	is_next &= run_is_seamless(run) || thread->nr_losses == threads->nr_losses;
	if (is_timed(threads) && !run_is_seamless(run)) {
		if (!is_next || thread->exit.end == RUN_CUT_OFF || thread->exit.end == RUN_RETURNED)
			call_stack_end(&thread->stack);
		is_next &= !pause_until(threads, thread, start);
	}
	join(thread, run, is_next);
	follow(threads, &thread->stack, run);
	thread->exit = run->exit;
	thread->is_in_kernel = run->is_in_kernel;
	/* The kernel records a signal after the thread has left user space, but not in its last run. */
	if (!run->is_in_kernel)
		thread->exit_after = run->from;
	thread->nr_losses = threads->nr_losses;
}

void threads_end_all(struct threads *threads)
{
	for (guint i = 0; i < threads->active->len; i++) {
		struct followed_thread *thread = threads->active->pdata[i];

		forget_events(&thread->signals, 0);
		forget_events(&thread->switches, 0);
	}
	while (threads->kills.length)
		report_kill(threads);
	for (guint i = 0; i < threads->active->len; i++) {
		struct followed_thread *thread = threads->active->pdata[i];

		call_stack_end(&thread->stack);
		call_stack_forget_contexts(&thread->stack);
		thread->is_active = false;
		thread->exit = (struct run_exit){};
		thread->exit_after = 0;
		/* The next trace may be from an earlier time. */
		if (is_timed(threads))
			thread->stack.time = 0;
	}
	g_ptr_array_set_size(threads->active, 0);
	g_array_set_size(threads->lost_events, 0);
}

void threads_forget_contexts(struct threads *threads)
{
	for (guint i = 0; i < threads->active->len; i++)
		call_stack_forget_contexts(
			&((struct followed_thread *)threads->active->pdata[i])->stack);
}
