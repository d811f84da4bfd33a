/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The target of a recording: one process and its descendants. While a target is set, the tracker
 * and the sampler ignore every other task.
 */
#ifndef KMOD_TASKS_TARGET_H
#define KMOD_TASKS_TARGET_H

#include <linux/sched.h>

/*
 * Makes the process @pid of the initial PID namespace the target, with the descendants that it has
 * now or gets later. A descendant stays one after its parent has exited. The caller
 * serialises this and the next function, and calls them only while no window is running.
 */
int pc_target_set(pid_t pid);
/* Does nothing if no target is set. */
void pc_target_clear(void);

/* Returns the @pid of pc_target_set(), or 0 if no target is set. */
pid_t pc_target_pid(void);

/*
 * A bit for each process ID, or NULL if no target is set. The bitmap takes 512 KiB however many
 * processes the target creates. An exit leaves its bit set, until a fork reuses the ID.
 */
extern unsigned long *pc_target_members;

/*
 * Returns whether @task belongs to the target, or no target is set. Call this from the worker, a
 * probe or an interrupt, even an NMI.
 */
static inline bool pc_target_includes(const struct task_struct *task)
{
	const unsigned long *bitmap = READ_ONCE(pc_target_members);

	return !bitmap || test_bit(task->tgid, bitmap);
}

#endif /* KMOD_TASKS_TARGET_H */
