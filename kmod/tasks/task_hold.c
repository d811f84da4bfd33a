// SPDX-License-Identifier: GPL-2.0
#include <linux/completion.h>
#include <linux/rcupdate.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/task_work.h>
#include <linux/wait_bit.h>

#include "core/lock_order.h"
#include "core/stats.h"
#include "tasks/task_hold.h"

#define HOLD_TIMEOUT (2 * HZ)

struct held_task {
	struct callback_head work;
	struct list_head link;
	struct completion released;
	u64 *release_time;
};

/*
 * Guards every list of held tasks, and the @link of each task. It is the innermost lock: see
 * core/lock_order.h.
 */
static DEFINE_SPINLOCK(hold_lock);
static atomic_t nr_held_tasks;

static void wait_for_release(struct callback_head *work)
{
	struct held_task *held = container_of(work, struct held_task, work);

	if (!wait_for_completion_killable_timeout(&held->released, HOLD_TIMEOUT))
		atomic64_inc(&pc_stats.hold_timeouts);
	scoped_guard(spinlock, &hold_lock)
		list_del(&held->link);
	kfree(held);
	if (atomic_dec_and_test(&nr_held_tasks))
		wake_up_var(&nr_held_tasks);
}

bool pc_task_hold_current(struct list_head *list, u64 *release_time)
{
	struct held_task *held;

	/*
	 * Never hold a task under ptrace. Its debugger could stop it before the task work runs, and
	 * so block the unloading of the module.
	 */
	if (!IS_ENABLED(HAVE_TASK_WORK_ADD) || current->ptrace)
		return false;
	held = kmalloc(sizeof(*held), GFP_NOWAIT | __GFP_NOWARN);
	if (!held)
		return false;
	init_task_work(&held->work, wait_for_release);
	init_completion(&held->released);
	held->release_time = release_time;
	if (task_work_add(current, &held->work, TWA_RESUME)) {
		kfree(held);
		return false;
	}
	atomic_inc(&nr_held_tasks);
	guard(spinlock)(&hold_lock);
	list_add_tail(&held->link, list);
	return true;
}

void pc_task_hold_release(struct list_head *list, u64 now)
{
	struct held_task *held, *next;

	guard(spinlock)(&hold_lock);
	list_for_each_entry_safe(held, next, list, link) {
		if (held->release_time)
			*held->release_time = now;
		list_del_init(&held->link);
		complete(&held->released);
	}
}

void pc_task_hold_init(void)
{
	pc_lock_set_class(&hold_lock, PC_LOCK_HOLD);
}

void pc_task_hold_uninit(void)
{
	wait_var_event(&nr_held_tasks, !atomic_read(&nr_held_tasks));
	/* The last task may not have returned from wait_for_release() yet. */
	synchronize_rcu_tasks();
}
