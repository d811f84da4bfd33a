// SPDX-License-Identifier: GPL-2.0
/* Built only with CONFIG_LOCKDEP. Lockdep orders classes, so temporary locks can teach it. */
#include <linux/mm.h>
#include <linux/mutex.h>
#include <linux/sched/task.h>

#include "core/lock_order.h"

struct lock_class_key pc_lock_keys[PC_NR_LOCKS];

const char *const pc_lock_names[PC_NR_LOCKS] = {
	[PC_LOCK_RECORDING] = "recording_lock",
	[PC_LOCK_RING] = "ring_lock",
	[PC_LOCK_SCHEDULE] = "schedule_lock",
	[PC_LOCK_SPACES] = "pc_spaces.lock",
	[PC_LOCK_SPACE] = "pc_space.lock",
	[PC_LOCK_FILES] = "pc_files.lock",
	[PC_LOCK_ENTRY_QUEUE] = "pc_entry_queue.lock",
	[PC_LOCK_HOLD] = "hold_lock",
};

struct teach_work {
	struct work_struct work;
	struct mm_struct *mm;
};

static void take_spinlocks_from(enum pc_lock first)
{
	spinlock_t lock;

	spin_lock_init(&lock);
	pc_lock_set_class(&lock, first);
	guard(spinlock)(&lock);
	if (first + 1 < PC_NR_LOCKS)
		take_spinlocks_from(first + 1);
}

static void take_locks_below_worker(struct work_struct *work)
{
	struct mm_struct *mm = container_of(work, struct teach_work, work)->mm;
	struct mutex ring_lock;

	mutex_init(&ring_lock);
	pc_lock_set_class(&ring_lock, PC_LOCK_RING);

	mmap_read_lock(mm);
	mutex_lock(&ring_lock);
	task_lock(current);
	take_spinlocks_from(PC_LOCK_SCHEDULE);
	task_unlock(current);
	mutex_unlock(&ring_lock);
	mmap_read_unlock(mm);
}

void pc_lock_order_teach_lockdep(struct workqueue_struct *worker)
{
	/* mm_alloc() is not exported, so borrow the mm of the process that loads the module. */
	struct teach_work teach = { .mm = current->mm };
	struct mutex recording_lock;

	mutex_init(&recording_lock);
	pc_lock_set_class(&recording_lock, PC_LOCK_RECORDING);
	INIT_WORK_ONSTACK(&teach.work, take_locks_below_worker);

	mutex_lock(&recording_lock);
	queue_work(worker, &teach.work);
	flush_workqueue(worker);
	mutex_unlock(&recording_lock);
	destroy_work_on_stack(&teach.work);
}
