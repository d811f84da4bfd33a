// SPDX-License-Identifier: GPL-2.0
/*
 * To describe a task is to queue its THREADS entry and the MAPS entries of its address space.
 *
 * A task that is created during the window is described at its fork. A preexisting task is
 * described by the worker, unless it first changes its mappings, execs or exits. In each of those
 * cases the task reaches one of our probes while its old mappings still exist, and describes
 * itself.
 */
#include <linux/binfmts.h>
#include <linux/file.h>
#include <linux/mm.h>
#include <linux/rculist.h>
#include <linux/sched/mm.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>
#include <trace/events/mmap.h>
#include <trace/events/mmap_lock.h>
#include <trace/events/sched.h>
#include <trace/events/task.h>

#include "tasks/filter.h"
#include "tasks/preexisting_tasks.h"
#include "tasks/probes.h"
#include "tasks/spaces.h"
#include "tasks/target.h"
#include "tasks/tracker.h"

#define PRE_EXEC_TEXT_BITS 6

/*
 * The text range of the program that a task is replacing by exec. These are kept in a small hash
 * table with no chaining. If another task overwrites the slot, the exec gets no exec cut.
 */
struct pre_exec_text {
	const struct task_struct *task;
	unsigned long start;
	unsigned long end;
};

struct pc_tracker {
	struct list_head link;
	bool for_samples;
	u64 started_at; /* the time given to whatever existed before the window */
	u64 attached_at; /* the probes see every task created after this time */
	struct pc_entry_queue queue;
	struct pc_spaces spaces;
	struct pc_preexisting_tasks preexisting_tasks;
	struct pre_exec_text pre_exec_texts[1 << PRE_EXEC_TEXT_BITS];
	struct work_struct free_work;
};

/*
 * Frees stopped trackers. That takes a grace period, and a sink could overflow if the worker waited
 * for so long.
 */
static struct workqueue_struct *free_wq;

/*
 * The running trackers. There are two while a recording passes from one window to the next. They
 * share the probes, because removing the older of two probes from a tracepoint waits for a grace
 * period. Only the worker changes the list. A tracker is freed only once no probe can be using it.
 */
static LIST_HEAD(trackers);

#define for_each_tracker(tracker) list_for_each_entry_lockless(tracker, &trackers, link)

/* Allocates an entry whose name is written only if the filter accepts the executable of @mm. */
static struct pc_queued_entry *alloc_named(struct pc_tracker *tracker,
					   enum profcollect_record_type type, u64 time,
					   struct mm_struct *mm, size_t extra)
{
	struct pc_queued_entry *entry;
	struct file *executable;

	scoped_guard(rcu)
		executable = mm ? get_file_rcu(&mm->exe_file) : NULL;
	entry = pc_entry_queue_alloc(&tracker->queue, type, time, executable, extra);
	if (executable)
		fput(executable);
	return entry;
}

/*
 * Reads the start of the command line. The worker reads another task's memory, and may sleep. A
 * probe reads the memory of the current task, or of its new child. Neither may fault: the page
 * could belong to a FUSE daemon that never answers.
 */
static void read_name(struct task_struct *task, struct mm_struct *mm, char *name, size_t size)
{
	unsigned long start = READ_ONCE(mm->arg_start);

	if (current->flags & PF_KTHREAD)
		access_process_vm(task, start, name, size, FOLL_NOFAULT);
	else if (copy_from_user_nofault(name, (const void __user *)start, size))
		name[0] = '\0';
}

static void queue_process(struct pc_tracker *tracker, struct task_struct *task,
			  struct mm_struct *mm, u64 time)
{
	size_t size = mm ? min_t(size_t, mm->arg_end - mm->arg_start, PROFCOLLECT_NAME_MAX - 1) : 0;
	struct pc_queued_entry *entry;

	entry = alloc_named(tracker, PROFCOLLECT_RECORD_PROCESSES, time, mm, size + 1);
	if (!entry)
		return;
	entry->process.pid = cpu_to_le32(task->tgid);
	scoped_guard(rcu)
		if (pid_alive(task))
			entry->process.parent =
				cpu_to_le32(rcu_dereference(task->real_parent)->tgid);
	if (size)
		read_name(task, mm, entry->process.name, size);
	pc_entry_queue_add(&tracker->queue, entry, PC_ENTRY_NOW);
}

/* The arguments of queue_thread(). */
struct thread_state {
	struct task_struct *task;
	struct mm_struct *mm; /* NULL for a kernel thread */
	struct pc_space *space;
	const char *comm; /* NULL for task->comm */
	u64 time;
	bool with_process_entry;
	bool at_exec_cut;
};

static void queue_thread(struct pc_tracker *tracker, const struct thread_state *thread)
{
	struct task_struct *task = thread->task;
	struct pc_queued_entry *entry;

	if (tracker->for_samples && thread->with_process_entry)
		queue_process(tracker, task, thread->mm, thread->time);
	entry = alloc_named(tracker, PROFCOLLECT_RECORD_THREADS, thread->time, thread->mm, 0);
	if (!entry)
		return;
	entry->thread.tid = cpu_to_le32(task->pid);
	entry->thread.pid = cpu_to_le32(task->tgid);
	entry->thread.space = cpu_to_le32(pc_space_number(thread->space));
	strscpy(entry->thread.comm, thread->comm ?: task->comm, sizeof(entry->thread.comm));
	pc_entry_queue_add(&tracker->queue, entry,
			   thread->at_exec_cut ? PC_ENTRY_AT_EXEC_CUT : PC_ENTRY_NOW);
}

static bool is_preexisting(const struct pc_tracker *tracker, const struct task_struct *task)
{
	return task->start_boottime < READ_ONCE(tracker->attached_at);
}

/* Adds @task to the preexisting tasks. Returns NULL if it is not one, or if the set is full. */
static struct pc_preexisting_task *get_preexisting(struct pc_tracker *tracker,
						   struct task_struct *task)
{
	struct pc_preexisting_task *preexisting;

	if (!is_preexisting(tracker, task))
		return NULL;
	preexisting = pc_preexisting_tasks_get(&tracker->preexisting_tasks, task);
	if (!preexisting)
		pc_entry_queue_fail(&tracker->queue);
	return preexisting;
}

static void describe_preexisting(struct pc_tracker *tracker,
				 struct pc_preexisting_task *preexisting, struct mm_struct *mm,
				 struct pc_space *space)
{
	if (preexisting && !READ_ONCE(preexisting->described) &&
	    !xchg(&preexisting->described, true))
		queue_thread(tracker, &(struct thread_state){ .task = preexisting->task,
							      .mm = mm,
							      .space = space,
							      .time = tracker->started_at,
							      .with_process_entry = true });
}

static noinline void describe_preexisting_current(struct pc_tracker *tracker,
						  struct pc_space *space)
{
	describe_preexisting(tracker, get_preexisting(tracker, current), current->mm, space);
}

/* Queues the THREADS entry of a preexisting current task, once. Returns the task's space. */
static __always_inline struct pc_space *describe_current(struct pc_tracker *tracker)
{
	struct pc_space *space = pc_spaces_get(&tracker->spaces, current->mm);

	if (is_preexisting(tracker, current))
		describe_preexisting_current(tracker, space);
	return space;
}

static bool has_user_memory(const struct task_struct *task)
{
	return task->mm && !(task->flags & PF_KTHREAD);
}

static __always_inline bool is_tracked(const struct task_struct *task)
{
	return has_user_memory(task) && pc_target_includes(task);
}

static void before_exec(void *data, struct task_struct *task, struct linux_binprm *binprm);

/* The current task holds its own mmap_lock. With @begins_change, it has just taken it to write. */
static noinline void note_lock(struct pc_tracker *tracker, bool begins_change)
{
	struct pc_space *space;

	/*
	 * exec has probes of its own. BPF's stack walker tries mmap_lock even in an NMI or under a
	 * runqueue lock, where we can neither allocate nor take our locks.
	 */
	if (!is_tracked(current) || current->in_execve ||
	    (!begins_change && (!in_task() || irqs_disabled())))
		return;
	space = describe_current(tracker);
	if (space)
		pc_space_locked(&tracker->spaces, space, begins_change);
}

/* Tasks lock another address space than their own only to read or move its pages. */
static void on_locked(void *data, MMAP_LOCK_ARGS, bool write, bool success)
{
	struct pc_tracker *tracker;

	if (success && mmap_lock_prepares_exec(mm, write))
		before_exec(data, current, NULL);
	if (!success || mm != current->mm)
		return;
	/* munmap() downgrades its write lock, and the tracepoint reports that as a read lock. */
	for_each_tracker(tracker)
		if (write || !pc_spaces_end_change(&tracker->spaces, mm))
			note_lock(tracker, write);
}

static void on_free_area(void *data, unsigned long address, struct vm_unmapped_area_info *info)
{
	struct pc_tracker *tracker;

	/* This does nothing for a task that on_locked() has ignored. */
	for_each_tracker(tracker)
		pc_spaces_place(&tracker->spaces, address, info->length);
}

static void on_unlocking(void *data, MMAP_LOCK_ARGS, bool write)
{
	struct pc_tracker *tracker;

	if (!write || mm != current->mm)
		return;
	for_each_tracker(tracker)
		if (!pc_spaces_end_change(&tracker->spaces, mm))
			note_lock(tracker, false);
}

static void describe_fork(struct pc_tracker *tracker, struct task_struct *task, clone_flags_t flags)
{
	struct thread_state thread = {
		.task = task,
		.mm = task->mm,
		.time = ktime_get_boottime_ns(),
		.with_process_entry = !(flags & CLONE_THREAD),
	};

	if (flags & CLONE_VM)
		thread.space = describe_current(tracker);
	else
		thread.space = pc_spaces_renew(&tracker->spaces, task->mm, thread.time);
	if (thread.space)
		pc_space_try_scan(&tracker->spaces, thread.space);
	queue_thread(tracker, &thread);
}

/* A task outside the target may have been given the ID of a thread that was inside it. */
static void describe_unrelated_fork(struct pc_tracker *tracker, struct task_struct *task)
{
	struct thread_state thread = { .task = task, .comm = "", .time = ktime_get_boottime_ns() };

	if (!tracker->for_samples)
		queue_thread(tracker, &thread);
}

static void on_fork(void *data, struct task_struct *task, clone_flags_t flags)
{
	struct pc_tracker *tracker;

	if (!has_user_memory(task) || !has_user_memory(current))
		return;
	for_each_tracker(tracker) {
		if (pc_target_includes(current))
			describe_fork(tracker, task, flags);
		else
			describe_unrelated_fork(tracker, task);
	}
}

static struct pre_exec_text *pre_exec_text_of(struct pc_tracker *tracker,
					      const struct task_struct *task)
{
	return &tracker->pre_exec_texts[hash_ptr(task, PRE_EXEC_TEXT_BITS)];
}

static void before_exec(void *data, struct task_struct *task, struct linux_binprm *binprm)
{
	struct pc_tracker *tracker;

	if (!is_tracked(task))
		return;
	for_each_tracker(tracker) {
		struct pc_space *space = describe_current(tracker);

		if (!space)
			continue;
		pc_space_try_scan(&tracker->spaces, space);
		*pre_exec_text_of(tracker, task) =
			(struct pre_exec_text){ task, task->mm->start_code, task->mm->end_code };
	}
}

/*
 * Trace is known only to lie between two copies. If the new program overlaps the addresses of the
 * old one, only an exec cut can tell which of the two the thread was running.
 */
static bool needs_exec_cut(struct pc_tracker *tracker, const struct linux_binprm *binprm)
{
	struct pre_exec_text old = *pre_exec_text_of(tracker, current);

	return !tracker->for_samples && old.task == current && old.start < current->mm->end_code &&
	       current->mm->start_code < old.end && pc_filter_accepts_file(binprm->file);
}

static void describe_exec(struct pc_tracker *tracker, struct task_struct *task,
			  const struct linux_binprm *binprm)
{
	struct thread_state thread = {
		.task = task,
		.mm = task->mm,
		.time = ktime_get_boottime_ns(),
		.with_process_entry = true,
		.at_exec_cut = needs_exec_cut(tracker, binprm),
	};
	struct pc_preexisting_task *preexisting = get_preexisting(tracker, task);

	/*
	 * A thread that execs takes over the ID and the start time of its group leader. It must not
	 * be described as if it had had the new address space since the window began.
	 */
	if (preexisting)
		WRITE_ONCE(preexisting->described, true);
	thread.space = pc_spaces_renew(&tracker->spaces, task->mm, thread.time);
	if (thread.space)
		pc_space_try_scan(&tracker->spaces, thread.space);
	queue_thread(tracker, &thread);
}

static void after_exec(void *data, struct task_struct *task, pid_t old_tid,
		       struct linux_binprm *binprm)
{
	struct pc_tracker *tracker;

	if (!is_tracked(task))
		return;
	for_each_tracker(tracker)
		describe_exec(tracker, task, binprm);
}

/* May run under task_lock(). Only a thread of the same process can rename a task. */
static void on_rename(void *data, struct task_struct *task, const char *comm)
{
	struct pc_tracker *tracker;

	if (task->in_execve || !is_tracked(task) || task->mm != current->mm)
		return;
	for_each_tracker(tracker)
		queue_thread(tracker, &(struct thread_state){ .task = task,
							      .mm = current->mm,
							      .space = describe_current(tracker),
							      .comm = comm,
							      .time = ktime_get_boottime_ns(),
							      .with_process_entry =
								      thread_group_leader(task) });
}

static void on_switch(void *data, bool preempt, struct task_struct *previous,
		      struct task_struct *next, unsigned int previous_state)
{
	struct pc_tracker *tracker;

	if (!is_tracked(next))
		return;
	for_each_tracker(tracker)
		get_preexisting(tracker, next);
}

static void add_running_task(void *tracker)
{
	if (is_tracked(current))
		get_preexisting(tracker, current);
}

static struct pc_probe probes[] = {
	PC_PROBE(mmap_lock_released, on_unlocking),
	PC_PROBE(vm_unmapped_area, on_free_area),
	PC_PROBE(mmap_lock_acquire_returned, on_locked),
	PC_PROBE(sched_process_exec, after_exec),
#ifdef HAVE_SCHED_PREPARE_EXEC
	PC_PROBE(sched_prepare_exec, before_exec),
#endif
	PC_PROBE(task_newtask, on_fork),
	PC_PROBE(task_rename, on_rename),
	PC_PROBE(sched_switch, on_switch), /* must be last: see nr_probes() */
};

/* A tracker for samples does not need sched_switch. */
static size_t nr_probes(const struct pc_tracker *tracker)
{
	return ARRAY_SIZE(probes) - tracker->for_samples;
}

/* Describes a preexisting task from the worker. Returns false if that must be retried later. */
static bool visit(struct pc_tracker *tracker, struct pc_preexisting_task *preexisting)
{
	struct mm_struct *mm = get_task_mm(preexisting->task);
	struct pc_space *space;
	bool done = false;

	if (!mm) {
		if (preexisting->task->flags & PF_KTHREAD)
			describe_preexisting(tracker, preexisting, NULL, NULL);
		return true;
	}
	/*
	 * During exec, the task may already have a new mm_struct, at an address that we still know
	 * as the space of a dead process.
	 */
	if (!preexisting->task->in_execve) {
		space = pc_spaces_get(&tracker->spaces, mm);
		done = !space || pc_space_try_scan(&tracker->spaces, space);
		if (done)
			describe_preexisting(tracker, preexisting, mm, space);
	}
	mmput_async(mm);
	return done;
}

void pc_tracker_write(struct pc_tracker *tracker)
{
	struct llist_node *unvisited = llist_del_all(&tracker->preexisting_tasks.unvisited);
	struct pc_preexisting_task *preexisting, *next;

	llist_for_each_entry_safe(preexisting, next, unvisited, link) {
		if (!visit(tracker, preexisting))
			llist_add(&preexisting->link, &tracker->preexisting_tasks.unvisited);
		if (pc_entry_queue_is_long(&tracker->queue))
			pc_entry_queue_write(&tracker->queue);
	}
	pc_entry_queue_write(&tracker->queue);
}

void pc_tracker_note_copy(struct pc_tracker *tracker, u64 time)
{
	WRITE_ONCE(tracker->spaces.copied_at, time);
}

void pc_tracker_add_sampled_task(struct pc_tracker *tracker, pid_t tid)
{
	struct task_struct *task;

	guard(rcu)();
	task = pid_task(find_pid_ns(tid, &init_pid_ns), PIDTYPE_PID);
	if (!task)
		return;
	/* A kernel thread gets its name only after its fork, so always treat it as preexisting. */
	if (task->flags & PF_KTHREAD)
		pc_preexisting_tasks_get(&tracker->preexisting_tasks, task);
	else
		get_preexisting(tracker, task);
}

struct pc_entry_queue *pc_tracker_queue(struct pc_tracker *tracker)
{
	return &tracker->queue;
}

static void free_tracker(struct work_struct *work)
{
	struct pc_tracker *tracker = container_of(work, struct pc_tracker, free_work);

	tracepoint_synchronize_unregister();
	pc_preexisting_tasks_destroy(&tracker->preexisting_tasks);
	pc_spaces_destroy(&tracker->spaces);
	pc_entry_queue_destroy(&tracker->queue);
	vfree(tracker);
}

struct pc_tracker *pc_tracker_start(enum profcollect_provider provider, void (*wake_worker)(void))
{
	struct pc_tracker *tracker =
		__vmalloc(sizeof(*tracker), GFP_KERNEL | __GFP_ZERO | __GFP_NOWARN);

	if (!tracker)
		return NULL;
	tracker->for_samples = provider == PROFCOLLECT_PROVIDER_SAMPLING;
	tracker->started_at = ktime_get_boottime_ns();
	tracker->attached_at = U64_MAX;
	pc_entry_queue_init(&tracker->queue, wake_worker);
	pc_spaces_init(&tracker->spaces, &tracker->queue, tracker->started_at,
		       tracker->for_samples);
	INIT_WORK(&tracker->free_work, free_tracker);

	if (list_empty(&trackers) && pc_probes_attach(probes, nr_probes(tracker))) {
		vfree(tracker);
		return NULL;
	}
	list_add_tail_rcu(&tracker->link, &trackers);
	/*
	 * Publish the tracker before reading the clock: the probes must find the tracker for every
	 * task that is created after @attached_at.
	 */
	smp_mb();
	WRITE_ONCE(tracker->attached_at, ktime_get_boottime_ns());
	/* sched_switch does not report the tasks that are already running. */
	if (!tracker->for_samples)
		on_each_cpu(add_running_task, tracker, true);
	return tracker;
}

void pc_tracker_stop(struct pc_tracker *tracker)
{
	list_del_rcu(&tracker->link);
	if (list_empty(&trackers))
		pc_probes_detach(probes, nr_probes(tracker));
	pc_entry_queue_exec_cut(&tracker->queue, ktime_get_boottime_ns());
	queue_work(free_wq, &tracker->free_work);
}

int pc_tracker_init(void)
{
	free_wq = alloc_workqueue(KBUILD_MODNAME "-free", WQ_UNBOUND, 0);
	return free_wq ? 0 : -ENOMEM;
}

void pc_tracker_uninit(void)
{
	destroy_workqueue(free_wq);
}
