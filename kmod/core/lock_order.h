/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The order of the module's locks. A task that holds one of these may take only those below it:
 *
 *   1. recording_lock          window/recording.c
 *   2. the worker              window/schedule.c
 *   3. mmap_lock               the kernel's
 *   4. ring_lock               core/ring.c
 *   5. task_lock()             the kernel's
 *   6. schedule_lock           window/schedule.c
 *   7. pc_spaces.lock          tasks/spaces.h
 *   8. pc_space.lock           tasks/spaces.c
 *   9. pc_files.lock           tasks/files.h
 *  10. pc_entry_queue.lock     tasks/entry_queue.h
 *  11. hold_lock               tasks/task_hold.c
 *
 * The worker counts as a lock: its work items hold it, and waiting for a work item takes it. So
 * the worker must never take recording_lock. The locks from task_lock() down are spinlocks, and
 * no interrupt handler takes one. text/texts.c has activation_lock and then texts_lock, between the
 * worker and ring_lock.
 */
#ifndef KMOD_CORE_LOCK_ORDER_H
#define KMOD_CORE_LOCK_ORDER_H

#include <linux/lockdep.h>
#include <linux/workqueue.h>

/* The module's own locks, in the order above. */
enum pc_lock {
	PC_LOCK_RECORDING,
	PC_LOCK_RING,
	PC_LOCK_SCHEDULE, /* the first spinlock */
	PC_LOCK_SPACES,
	PC_LOCK_SPACE,
	PC_LOCK_FILES,
	PC_LOCK_ENTRY_QUEUE,
	PC_LOCK_HOLD,
	PC_NR_LOCKS,
};

#ifdef CONFIG_LOCKDEP
extern struct lock_class_key pc_lock_keys[PC_NR_LOCKS];
extern const char *const pc_lock_names[PC_NR_LOCKS];

/* Gives an initialised mutex or spinlock its place in the order, before its first use. */
#define pc_lock_set_class(lock, which) \
	lockdep_set_class_and_name(lock, &pc_lock_keys[which], pc_lock_names[which])

/*
 * Takes a lock of each class in order, so that lockdep reports an inversion the first time that
 * it happens, even if the correct nesting has never run. Called from the module's init function.
 */
void pc_lock_order_teach_lockdep(struct workqueue_struct *worker);
#else
#define pc_lock_set_class(lock, which) ((void)(lock))

static inline void pc_lock_order_teach_lockdep(struct workqueue_struct *worker)
{
}
#endif

#endif /* KMOD_CORE_LOCK_ORDER_H */
