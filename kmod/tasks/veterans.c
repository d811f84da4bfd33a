// SPDX-License-Identifier: GPL-2.0
#include <linux/hash.h>
#include <linux/sched/task.h>

#include "tasks/veterans.h"

#define MOST_TRIES 256

struct pc_veteran *pc_veterans_get(struct pc_veterans *veterans, struct task_struct *task)
{
	u32 first = hash_ptr(task, PC_VETERAN_BITS);

	for (u32 i = first; i < first + MOST_TRIES; i++) {
		struct pc_veteran *slot = &veterans->slots[i % ARRAY_SIZE(veterans->slots)];
		struct task_struct *owner = READ_ONCE(slot->task);

		if (!owner)
			owner = cmpxchg(&slot->task, NULL, task);
		if (!owner) {
			get_task_struct(task);
			llist_add(&slot->link, &veterans->unvisited);
		}
		if (!owner || owner == task)
			return slot;
	}
	return NULL;
}

void pc_veterans_clear(struct pc_veterans *veterans)
{
	for (size_t i = 0; i < ARRAY_SIZE(veterans->slots); i++)
		if (veterans->slots[i].task)
			put_task_struct(veterans->slots[i].task);
}
