/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Marks the module's own copying in the trace, with PROFCOLLECT_OWN_WORK_ID in place of the thread
 * ID. Otherwise that work would be the hottest code in every profile of the kernel. A context switch
 * removes the mark, so long work has to renew it.
 */
#ifndef KMOD_CORE_OWN_WORK_H
#define KMOD_CORE_OWN_WORK_H

#include <linux/sched.h>

#include "uapi/profcollect_record.h"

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

/* With PREEMPT_RT, the work may take locks that sleep. */
static inline bool pc_own_work_defers_preemption(void)
{
	return !IS_ENABLED(CONFIG_PREEMPT_RT) && READ_ONCE(pc_own_work_is_traced);
}
#else
static inline bool pc_own_work_defers_preemption(void)
{
	return false;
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
