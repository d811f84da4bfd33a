/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Marks the module's own copying in the trace, with PROFCOLLECT_OWN_WORK_ID in place of the thread
 * ID. Otherwise that work would be the hottest code in every profile of the kernel. A context switch
 * removes the mark, so long work has to renew it.
 */
#ifndef KMOD_CORE_OWN_WORK_H
#define KMOD_CORE_OWN_WORK_H

#include <linux/sched.h>

#include "core/unit_pause.h"
#include "uapi/profcollect_record.h"

struct pc_long_work {
	bool defers_preemption;
	bool paused;
};

#ifdef HAVE_ETM
/* The kernel is being traced. etm/etm.c sets this. */
extern bool pc_own_work_is_traced;

static inline void pc_own_work_set_id(u32 id)
{
	if (!READ_ONCE(pc_own_work_is_traced))
		return;
	/* At EL2 this name means CONTEXTIDR_EL2, as it does in a context switch. */
	write_sysreg(id, contextidr_el1);
	isb();
}

/*
 * Begins long work that cannot renew the mark. If the kernel is traced, defers preemption, and pauses
 * the trace unit if it can: the trace of this work would make more of the same work.
 */
static inline struct pc_long_work pc_long_work_begin(void)
{
	/* With PREEMPT_RT, the work may take locks that sleep. */
	if (IS_ENABLED(CONFIG_PREEMPT_RT) || !READ_ONCE(pc_own_work_is_traced))
		return (struct pc_long_work){};
	preempt_disable();
	pc_own_work_set_id(PROFCOLLECT_OWN_WORK_ID);
	return (struct pc_long_work){ .defers_preemption = true, .paused = pc_unit_pause() };
}

static inline void pc_long_work_end(struct pc_long_work work)
{
	if (work.paused)
		pc_unit_resume();
	if (work.defers_preemption)
		preempt_enable();
}
#else
static inline struct pc_long_work pc_long_work_begin(void)
{
	return (struct pc_long_work){};
}

static inline void pc_long_work_end(struct pc_long_work work)
{
}

static inline void pc_own_work_set_id(u32 id)
{
}
#endif

static inline void pc_own_work_mark(void)
{
	pc_own_work_set_id(PROFCOLLECT_OWN_WORK_ID);
}

static inline void pc_own_work_unmark(void)
{
	pc_own_work_set_id(task_pid_nr(current));
}

#endif /* KMOD_CORE_OWN_WORK_H */
