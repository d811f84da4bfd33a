// SPDX-License-Identifier: GPL-2.0
#include <linux/completion.h>
#include <linux/rcupdate.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/task_work.h>
#include <linux/wait_bit.h>

#include "core/stats.h"
#include "tasks/hold.h"

#define LONGEST_HOLD (2 * HZ)

struct hold {
	struct callback_head work;
	struct list_head link;
	struct completion released;
	u64 *stamp;
};

static DEFINE_SPINLOCK(hold_lock); /* guards every queue; innermost */
static atomic_t holders;

static void wait_for_release(struct callback_head *work)
{
	struct hold *hold = container_of(work, struct hold, work);

	if (!wait_for_completion_killable_timeout(&hold->released, LONGEST_HOLD))
		atomic64_inc(&pc_stats.hold_timeouts);
	scoped_guard(spinlock, &hold_lock)
		list_del(&hold->link);
	kfree(hold);
	if (atomic_dec_and_test(&holders))
		wake_up_var(&holders);
}

bool pc_hold_current(struct list_head *queue, u64 *stamp)
{
	struct hold *hold;

	/* A debugger can stop the task short of its task work for ever, and unloading with it. */
	if (!IS_ENABLED(HAVE_TASK_WORK_ADD) || current->ptrace)
		return false;
	hold = kmalloc(sizeof(*hold), GFP_NOWAIT | __GFP_NOWARN);
	if (!hold)
		return false;
	init_task_work(&hold->work, wait_for_release);
	init_completion(&hold->released);
	hold->stamp = stamp;
	if (task_work_add(current, &hold->work, TWA_RESUME)) {
		kfree(hold);
		return false;
	}
	atomic_inc(&holders);
	guard(spinlock)(&hold_lock);
	list_add_tail(&hold->link, queue);
	return true;
}

void pc_hold_release(struct list_head *queue, u64 now)
{
	struct hold *hold, *next;

	guard(spinlock)(&hold_lock);
	list_for_each_entry_safe(hold, next, queue, link) {
		if (hold->stamp)
			*hold->stamp = now;
		list_del_init(&hold->link);
		complete(&hold->released);
	}
}

void pc_hold_uninit(void)
{
	wait_var_event(&holders, !atomic_read(&holders));
	/* The last holder has yet to return from our text. */
	synchronize_rcu_tasks();
}
