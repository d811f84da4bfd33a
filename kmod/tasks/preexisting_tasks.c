// SPDX-License-Identifier: GPL-2.0
#include <linux/hash.h>
#include <linux/sched/task.h>

#include "tasks/preexisting_tasks.h"

#define MAX_PROBE_LENGTH 256

struct pc_preexisting_task *pc_preexisting_tasks_get(struct pc_preexisting_tasks *tasks,
						     struct task_struct *task)
{
	u32 first = hash_ptr(task, PC_PREEXISTING_TASKS_BITS);

	for (u32 i = first; i < first + MAX_PROBE_LENGTH; i++) {
		struct pc_preexisting_task *slot = &tasks->slots[i % ARRAY_SIZE(tasks->slots)];
		struct task_struct *occupant = READ_ONCE(slot->task);

		if (!occupant)
			occupant = cmpxchg(&slot->task, NULL, task);
		if (!occupant) {
			get_task_struct(task);
			set_bit(slot - tasks->slots, tasks->occupied);
			llist_add(&slot->link, &tasks->unvisited);
		}
		if (!occupant || occupant == task)
			return slot;
	}
	return NULL;
}

void pc_preexisting_tasks_destroy(struct pc_preexisting_tasks *tasks)
{
	unsigned long i;

	for_each_set_bit(i, tasks->occupied, ARRAY_SIZE(tasks->slots))
		put_task_struct(tasks->slots[i].task);
}
