// SPDX-License-Identifier: GPL-2.0
#include <linux/binfmts.h>
#include <linux/file.h>
#include <linux/mm_types.h>
#include <linux/random.h>
#include <linux/workqueue.h>
#include <trace/events/sched.h>
#include <trace/events/task.h>

#include "core/knobs.h"
#include "tasks/filter.h"
#include "tasks/probes.h"
#include "window/schedule.h"
#include "window/trigger.h"

/*
 * The one app launch that waits for filter_launch(). The probe that sets @executable may write
 * the other fields. Other renames are ignored until @executable is NULL again.
 */
static struct {
	struct file *executable;
	pid_t pid;
	int cpu;
} launch;

/* Called before the filter, so that most events do not pay for building a path. */
static bool pick_at_random(u64 percentage)
{
	return percentage && pc_knob(enabled) && get_random_u32_below(100) < percentage;
}

static void on_exec(void *unused, struct task_struct *task, pid_t old_tid,
		    struct linux_binprm *binprm)
{
	if (pick_at_random(pc_knob(exec_trace_freq)) && pc_filter_accepts_file(binprm->file))
		pc_schedule_exec();
}

static void filter_launch(struct work_struct *work)
{
	struct file *executable = launch.executable;
	pid_t pid = launch.pid;
	int cpu = launch.cpu;

	/* Free the slot before the task is released, because the task may rename itself again. */
	smp_store_release(&launch.executable, NULL);
	pc_schedule_applaunch(pid, cpu, pc_filter_accepts_file(executable));
	fput(executable);
}

static DECLARE_WORK(launch_work, filter_launch);

/*
 * May run under task_lock(), where d_path() is not safe, so a work item runs the filter. @task is
 * the current task or a thread of its process, so the mm cannot be freed.
 */
static void on_rename(void *unused, struct task_struct *task, const char *comm)
{
	struct mm_struct *mm = READ_ONCE(task->mm);
	struct file *executable;

	if (!thread_group_leader(task) || task->in_execve || (task->flags & PF_KTHREAD) || !mm ||
	    !pick_at_random(pc_knob(applaunch_trace_freq)))
		return;

	scoped_guard(rcu)
		executable = get_file_rcu(&mm->exe_file);
	if (!executable)
		return;
	if (cmpxchg(&launch.executable, NULL, executable)) {
		fput(executable);
		return;
	}
	launch.pid = task->tgid;
	launch.cpu = task_cpu(task);
	if (task == current)
		pc_schedule_hold_for_applaunch();
	queue_work(system_highpri_wq, &launch_work);
}

static struct pc_probe probes[] = {
	PC_PROBE(sched_process_exec, on_exec),
	PC_PROBE(task_rename, on_rename),
};

int pc_trigger_init(void)
{
	return pc_probes_attach(probes, ARRAY_SIZE(probes));
}

void pc_trigger_uninit(void)
{
	pc_probes_detach(probes, ARRAY_SIZE(probes));
	tracepoint_synchronize_unregister();
	flush_work(&launch_work);
}
