// SPDX-License-Identifier: GPL-2.0
#include <linux/sched/signal.h>
#include <linux/vmalloc.h>
#include <trace/events/task.h>

#include "tasks/probes.h"
#include "tasks/target.h"

static pid_t target_pid;
unsigned long *pc_target_members;

pid_t pc_target_pid(void)
{
	return target_pid;
}

static void on_fork(void *unused, struct task_struct *task, clone_flags_t flags)
{
	unsigned long *bitmap = READ_ONCE(pc_target_members);

	if (!bitmap || (flags & CLONE_THREAD))
		return;
	clear_bit(task->tgid, bitmap);
	/* Pairs with add_descendants(): if we have undone its work, we see the parent's bit. */
	smp_mb__after_atomic();
	if (test_bit(current->tgid, bitmap))
		set_bit(task->tgid, bitmap);
}

static struct pc_probe probe = PC_PROBE(task_newtask, on_fork);

/* One pass is enough, because a process comes after its ancestors in the list. */
static void add_descendants(pid_t pid)
{
	struct task_struct *process;

	guard(rcu)();
	for_each_process(process) {
		if (process->tgid == pid ||
		    test_bit(rcu_dereference(process->real_parent)->tgid, pc_target_members)) {
			set_bit(process->tgid, pc_target_members);
			smp_mb__after_atomic();
		}
	}
}

int pc_target_set(pid_t pid)
{
	unsigned long *bitmap = vzalloc(BITS_TO_BYTES(PID_MAX_LIMIT));
	int err = bitmap ? pc_probes_attach(&probe, 1) : -ENOMEM;

	if (err) {
		vfree(bitmap);
		return err;
	}
	/* The probes must not see the bitmap before it has been zeroed. */
	smp_store_release(&pc_target_members, bitmap);
	target_pid = pid;
	add_descendants(pid);
	return 0;
}

void pc_target_clear(void)
{
	unsigned long *bitmap = xchg(&pc_target_members, NULL);

	if (!bitmap)
		return;
	target_pid = 0;
	pc_probes_detach(&probe, 1);
	tracepoint_synchronize_unregister();
	vfree(bitmap);
}
