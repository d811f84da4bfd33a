// SPDX-License-Identifier: GPL-2.0
/*
 * A task that is born during the window is described then. An older one is described
 * by the worker or, if it changes its mappings, execs or exits first, by itself:
 * each of those takes its mmap_lock while the old mappings are still there.
 */
#include <linux/binfmts.h>
#include <linux/file.h>
#include <linux/mm.h>
#include <linux/rculist.h>
#include <linux/sched/mm.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>
#include <trace/events/mmap_lock.h>
#include <trace/events/sched.h>
#include <trace/events/task.h>

#include "core/compat.h"
#include "tasks/filter.h"
#include "tasks/probes.h"
#include "tasks/spaces.h"
#include "tasks/tracker.h"
#include "tasks/veterans.h"

#define EXEC_BITS 6

/* The program that a task is leaving. If another task takes the slot, there is just no cut. */
struct departure {
	const struct task_struct *task;
	unsigned long start;
	unsigned long end;
};

struct pc_tracker {
	struct list_head link;
	bool samples;
	u64 since; /* nothing that it describes is older */
	u64 watching; /* every task born from now on is seen */
	struct pc_notes notes;
	struct pc_spaces spaces;
	struct pc_veterans veterans;
	struct departure departures[1 << EXEC_BITS];
	struct work_struct free_work;
};

/* A grace period is too long for the worker to leave the sinks alone. */
static struct workqueue_struct *reaper;

/*
 * There are two while a recording passes from one window to the next. They share the probes,
 * because taking the older of two probes off a tracepoint waits for a grace period. Only the
 * worker changes the list, and a tracker is freed only once no probe can be looking at it.
 */
static LIST_HEAD(trackers);

#define for_each_tracker(tracker) list_for_each_entry_lockless(tracker, &trackers, link)

static struct pc_file *executable_of(struct pc_tracker *tracker, struct mm_struct *mm)
{
	struct pc_file *known;
	struct file *file;

	scoped_guard(rcu)
		file = mm ? get_file_rcu(&mm->exe_file) : NULL;
	if (!file)
		return NULL;
	known = pc_files_get(&tracker->notes.files, file);
	if (!known)
		pc_notes_fail(&tracker->notes);
	fput(file);
	return known;
}

/* Only the worker reads another address space than its own, and only it may sleep. */
static void read_name(struct task_struct *task, struct mm_struct *mm, char *name, size_t size)
{
	unsigned long start = READ_ONCE(mm->arg_start);

	if (current->flags & PF_KTHREAD)
		access_process_vm(task, start, name, size, 0);
	else if (copy_from_user_nofault(name, (const void __user *)start, size))
		name[0] = '\0';
}

static void note_process(struct pc_tracker *tracker, struct task_struct *task, struct mm_struct *mm,
			 struct pc_file *executable, u64 time)
{
	size_t size = mm ? min_t(size_t, mm->arg_end - mm->arg_start, PROFCOLLECT_NAME_MAX - 1) : 0;
	struct pc_note *note;

	note = pc_note_new(&tracker->notes, PROFCOLLECT_RECORD_PROCESSES, time, executable,
			   size + 1);
	if (!note)
		return;
	note->process.pid = cpu_to_le32(task->tgid);
	scoped_guard(rcu)
		if (pid_alive(task))
			note->process.parent =
				cpu_to_le32(rcu_dereference(task->real_parent)->tgid);
	if (size)
		read_name(task, mm, note->process.name, size);
	pc_notes_add(&tracker->notes, note);
}

struct binding {
	struct task_struct *task;
	struct mm_struct *mm; /* NULL for a kernel thread */
	struct pc_space *space;
	const char *comm;
	u64 time;
	bool names_process;
	bool at_cut;
};

static void note_binding(struct pc_tracker *tracker, const struct binding *binding)
{
	struct pc_file *executable = executable_of(tracker, binding->mm);
	struct task_struct *task = binding->task;
	struct pc_note *note;

	if (tracker->samples && binding->names_process)
		note_process(tracker, task, binding->mm, executable, binding->time);
	note = pc_note_new(&tracker->notes, PROFCOLLECT_RECORD_THREADS, binding->time, executable,
			   0);
	if (!note)
		return;
	note->thread.tid = cpu_to_le32(task->pid);
	note->thread.pid = cpu_to_le32(task->tgid);
	note->thread.space = cpu_to_le32(pc_space_number(binding->space));
	strscpy(note->thread.comm, binding->comm ?: task->comm, sizeof(note->thread.comm));
	if (binding->at_cut)
		pc_notes_add_at_cut(&tracker->notes, note);
	else
		pc_notes_add(&tracker->notes, note);
}

/* NULL if the task is younger than the window. */
static struct pc_veteran *get_veteran(struct pc_tracker *tracker, struct task_struct *task)
{
	struct pc_veteran *veteran;

	if (task->start_boottime >= READ_ONCE(tracker->watching))
		return NULL;
	veteran = pc_veterans_get(&tracker->veterans, task);
	if (!veteran)
		pc_notes_fail(&tracker->notes);
	return veteran;
}

static void bind_veteran(struct pc_tracker *tracker, struct pc_veteran *veteran,
			 struct mm_struct *mm, struct pc_space *space)
{
	if (veteran && !READ_ONCE(veteran->bound) && !xchg(&veteran->bound, true))
		note_binding(tracker, &(struct binding){ .task = veteran->task,
							 .mm = mm,
							 .space = space,
							 .time = tracker->since,
							 .names_process = true });
}

static struct pc_space *bind_current(struct pc_tracker *tracker)
{
	struct pc_space *space = pc_spaces_get(&tracker->spaces, current->mm);

	bind_veteran(tracker, get_veteran(tracker, current), current->mm, space);
	return space;
}

static bool has_user_memory(const struct task_struct *task)
{
	return task->mm && !(task->flags & PF_KTHREAD);
}

/* Others lock an address space only to read or move its pages. Exec has its own probes. */
static bool is_owner(const struct mm_struct *mm)
{
	return mm == current->mm && has_user_memory(current) && !current->in_execve;
}

static void on_locked(void *data, MMAP_LOCK_ARGS, bool write, bool success)
{
	struct pc_tracker *tracker;

	if (!success || !is_owner(mm))
		return;
	for_each_tracker(tracker) {
		struct pc_space *space = bind_current(tracker);

		if (space)
			pc_space_locked(&tracker->spaces, space, write);
	}
}

static void on_unlocking(void *data, MMAP_LOCK_ARGS, bool write)
{
	struct pc_tracker *tracker;

	if (!write || !is_owner(mm))
		return;
	for_each_tracker(tracker) {
		struct pc_space *space = bind_current(tracker);

		if (space)
			pc_space_changed(&tracker->spaces, space);
	}
}

static void note_fork(struct pc_tracker *tracker, struct task_struct *task, clone_flags_t flags)
{
	struct binding binding = {
		.task = task,
		.mm = task->mm,
		.time = ktime_get_boottime_ns(),
		.names_process = !(flags & CLONE_THREAD),
	};

	if (flags & CLONE_VM)
		binding.space = bind_current(tracker);
	else
		binding.space = pc_spaces_renew(&tracker->spaces, task->mm, binding.time);
	if (binding.space)
		pc_space_try_scan(&tracker->spaces, binding.space);
	note_binding(tracker, &binding);
}

static void on_fork(void *data, struct task_struct *task, clone_flags_t flags)
{
	struct pc_tracker *tracker;

	if (!has_user_memory(task) || !has_user_memory(current))
		return;
	for_each_tracker(tracker)
		note_fork(tracker, task, flags);
}

static struct departure *departure_of(struct pc_tracker *tracker, const struct task_struct *task)
{
	return &tracker->departures[hash_ptr(task, EXEC_BITS)];
}

static void before_exec(void *data, struct task_struct *task, struct linux_binprm *binprm)
{
	struct pc_tracker *tracker;

	if (!has_user_memory(task))
		return;
	for_each_tracker(tracker) {
		struct pc_space *space = bind_current(tracker);

		if (!space)
			continue;
		pc_space_try_scan(&tracker->spaces, space);
		*departure_of(tracker, task) =
			(struct departure){ task, task->mm->start_code, task->mm->end_code };
	}
}

/* Trace has no time in it, so only a cut tells apart two programs at one address in one thread. */
static bool needs_cut(struct pc_tracker *tracker, const struct linux_binprm *binprm)
{
	struct departure old = *departure_of(tracker, current);

	return !tracker->samples && old.task == current && old.start < current->mm->end_code &&
	       current->mm->start_code < old.end && pc_filter_accepts_file(binprm->file);
}

static void note_exec(struct pc_tracker *tracker, struct task_struct *task,
		      const struct linux_binprm *binprm)
{
	struct binding binding = {
		.task = task,
		.mm = task->mm,
		.time = ktime_get_boottime_ns(),
		.names_process = true,
		.at_cut = needs_cut(tracker, binprm),
	};
	struct pc_veteran *veteran = get_veteran(tracker, task);

	/* A thread that execs takes its leader's ID and age, and must not claim its past. */
	if (veteran)
		WRITE_ONCE(veteran->bound, true);
	binding.space = pc_spaces_renew(&tracker->spaces, task->mm, binding.time);
	if (binding.space)
		pc_space_try_scan(&tracker->spaces, binding.space);
	note_binding(tracker, &binding);
}

static void after_exec(void *data, struct task_struct *task, pid_t old_tid,
		       struct linux_binprm *binprm)
{
	struct pc_tracker *tracker;

	for_each_tracker(tracker)
		note_exec(tracker, task, binprm);
}

/* Runs under task_lock(). Only a thread of the same process can rename a task. */
static void on_rename(void *data, struct task_struct *task, const char *comm)
{
	struct pc_tracker *tracker;

	if (task->in_execve || !has_user_memory(task) || task->mm != current->mm)
		return;
	for_each_tracker(tracker)
		note_binding(tracker,
			     &(struct binding){ .task = task,
						.mm = task->mm,
						.space = bind_current(tracker),
						.comm = comm,
						.time = ktime_get_boottime_ns(),
						.names_process = thread_group_leader(task) });
}

static void on_switch(void *data, bool preempt, struct task_struct *previous,
		      struct task_struct *next, unsigned int previous_state)
{
	struct pc_tracker *tracker;

	if (!has_user_memory(next))
		return;
	for_each_tracker(tracker)
		get_veteran(tracker, next);
}

static void note_running(void *tracker)
{
	if (has_user_memory(current))
		get_veteran(tracker, current);
}

static struct pc_probe probes[] = {
	PC_PROBE(mmap_lock_released, on_unlocking),
	PC_PROBE(mmap_lock_acquire_returned, on_locked),
	PC_PROBE(sched_process_exec, after_exec),
	PC_PROBE(sched_prepare_exec, before_exec),
	PC_PROBE(task_newtask, on_fork),
	PC_PROBE(task_rename, on_rename),
	PC_PROBE(sched_switch, on_switch), /* last, since samples do without it */
};

static size_t nr_probes(const struct pc_tracker *tracker)
{
	return ARRAY_SIZE(probes) - tracker->samples;
}

/* Returns false if it should be visited again. */
static bool visit(struct pc_tracker *tracker, struct pc_veteran *veteran)
{
	struct mm_struct *mm = get_task_mm(veteran->task);
	struct pc_space *space;
	bool done = false;

	if (!mm) {
		if (veteran->task->flags & PF_KTHREAD)
			bind_veteran(tracker, veteran, NULL, NULL);
		return true;
	}
	/* Half-way through exec it may have new memory, at an address that we know as another's. */
	if (!veteran->task->in_execve) {
		space = pc_spaces_get(&tracker->spaces, mm);
		done = !space || pc_space_try_scan(&tracker->spaces, space);
		if (done)
			bind_veteran(tracker, veteran, mm, space);
	}
	mmput_async(mm);
	return done;
}

void pc_tracker_write(struct pc_tracker *tracker)
{
	struct llist_node *unvisited = llist_del_all(&tracker->veterans.unvisited);
	struct pc_veteran *veteran, *next;

	llist_for_each_entry_safe(veteran, next, unvisited, link) {
		if (!visit(tracker, veteran))
			llist_add(&veteran->link, &tracker->veterans.unvisited);
		if (pc_notes_pile_up(&tracker->notes))
			pc_notes_write(&tracker->notes);
	}
	pc_notes_write(&tracker->notes);
}

void pc_tracker_ran(struct pc_tracker *tracker, pid_t tid)
{
	struct task_struct *task;

	guard(rcu)();
	task = pid_task(find_pid_ns(tid, &init_pid_ns), PIDTYPE_PID);
	if (!task)
		return;
	/* A kernel thread is named only after its birth, so it is described like an old task. */
	if (task->flags & PF_KTHREAD)
		pc_veterans_get(&tracker->veterans, task);
	else
		get_veteran(tracker, task);
}

struct pc_notes *pc_tracker_notes(struct pc_tracker *tracker)
{
	return &tracker->notes;
}

static void free_tracker(struct work_struct *work)
{
	struct pc_tracker *tracker = container_of(work, struct pc_tracker, free_work);

	tracepoint_synchronize_unregister();
	pc_veterans_clear(&tracker->veterans);
	pc_spaces_clear(&tracker->spaces);
	pc_notes_clear(&tracker->notes);
	vfree(tracker);
}

struct pc_tracker *pc_tracker_start(enum profcollect_provider provider, void (*wake_worker)(void))
{
	struct pc_tracker *tracker =
		__vmalloc(sizeof(*tracker), GFP_KERNEL | __GFP_ZERO | __GFP_NOWARN);

	if (!tracker)
		return NULL;
	tracker->samples = provider == PROFCOLLECT_PROVIDER_SAMPLING;
	tracker->since = ktime_get_boottime_ns();
	tracker->watching = U64_MAX;
	pc_notes_init(&tracker->notes, wake_worker);
	pc_spaces_init(&tracker->spaces, &tracker->notes, tracker->since);
	INIT_WORK(&tracker->free_work, free_tracker);

	if (list_empty(&trackers) && pc_probes_attach(probes, nr_probes(tracker))) {
		vfree(tracker);
		return NULL;
	}
	list_add_tail_rcu(&tracker->link, &trackers);
	/* The probes of a task that is younger than "watching" must find the tracker. */
	smp_mb();
	WRITE_ONCE(tracker->watching, ktime_get_boottime_ns());
	if (!tracker->samples)
		on_each_cpu(note_running, tracker, true);
	return tracker;
}

void pc_tracker_stop(struct pc_tracker *tracker)
{
	list_del_rcu(&tracker->link);
	if (list_empty(&trackers))
		pc_probes_detach(probes, nr_probes(tracker));
	pc_notes_cut(&tracker->notes, ktime_get_boottime_ns());
	queue_work(reaper, &tracker->free_work);
}

int pc_tracker_init(void)
{
	reaper = alloc_workqueue(KBUILD_MODNAME "-reaper", WQ_UNBOUND, 0);
	return reaper ? 0 : -ENOMEM;
}

void pc_tracker_uninit(void)
{
	destroy_workqueue(reaper);
}
