// SPDX-License-Identifier: GPL-2.0
/*
 * Both tracepoints run with interrupts off, under locks that rule out allocating or waking the
 * worker. So each CPU has a lock-free queue of a fixed size, which the worker empties at each copy.
 */
#include <linux/percpu.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <linux/vmalloc.h>
#include <trace/events/sched.h>
#include <trace/events/signal.h>

#include "core/record.h"
#include "tasks/probes.h"
#include "tasks/target.h"
#include "tasks/thread_events.h"

/* Frequent events leave room for the rarer ones, which matter more. */
#define QUEUE_LENGTH 4096
#define LIMIT_FOR_HANDLERS (QUEUE_LENGTH - 64)
#define LIMIT_FOR_SWITCHES (QUEUE_LENGTH * 3 / 4)

struct queue {
	unsigned long head; /* written by the probes */
	unsigned long tail; /* written by the worker */
	atomic64_t first_drop; /* the time of the first event that did not fit, or 0 */
	struct profcollect_thread_event events[QUEUE_LENGTH];
};

static DEFINE_PER_CPU(struct queue *, queues);
static size_t nr_attached;

static void add_event(const struct task_struct *task, struct profcollect_thread_event event,
		      unsigned long limit)
{
	struct queue *queue = this_cpu_read(queues);
	u64 now = ktime_get_boot_fast_ns();

	/* Pairs with write_queue(): the worker has finished reading what we overwrite. */
	if (queue->head - smp_load_acquire(&queue->tail) >= limit) {
		atomic64_cmpxchg(&queue->first_drop, 0, now);
		return;
	}
	event.time = cpu_to_le64(now);
	event.tid = cpu_to_le32(task->pid);
	event.cpu = cpu_to_le16(smp_processor_id());
	queue->events[queue->head % QUEUE_LENGTH] = event;
	/* Pairs with write_queue(): the event is complete before the worker sees it. */
	smp_store_release(&queue->head, queue->head + 1);
}

static bool is_tracked(const struct task_struct *task)
{
	return task->mm && !(task->flags & PF_KTHREAD) && pc_target_includes(task);
}

/*
 * Returns the signal that is killing the current thread's process, or 0. When a process ends, each
 * thread is given SIGKILL. Only one thread of the process should report the real cause.
 */
static int fatal_signal(int signal)
{
	const struct signal_struct *shared = current->signal;

	if (shared->group_exec_task)
		return 0;
	if (!(shared->flags & SIGNAL_GROUP_EXIT))
		return sig_kernel_ignore(signal) || sig_kernel_stop(signal) ||
				       shared->flags & SIGNAL_UNKILLABLE ?
			       0 :
			       signal;
	/* A signal that dumps core has been reported by the thread that took it. */
	signal = shared->group_exit_code & 0x7f;
	return thread_group_leader(current) && signal && !sig_kernel_coredump(signal) ? signal : 0;
}

static void on_signal(void *data, int signal, struct kernel_siginfo *info,
		      struct k_sigaction *action)
{
	__sighandler_t handler = action->sa.sa_handler;
	struct profcollect_thread_event event = {
		.kind = handler == SIG_DFL ? PROFCOLLECT_THREAD_KILLED : PROFCOLLECT_THREAD_SIGNAL,
	};

	if (handler == SIG_IGN || !is_tracked(current))
		return;
	event.signal = handler == SIG_DFL ? fatal_signal(signal) : signal;
	event.address = cpu_to_le64(instruction_pointer(task_pt_regs(current)));
	event.handler = cpu_to_le64((__force unsigned long)handler);
	if (event.signal)
		add_event(current, event, handler == SIG_DFL ? QUEUE_LENGTH : LIMIT_FOR_HANDLERS);
}

static void add_switch(const struct task_struct *task, enum profcollect_thread_event_kind kind)
{
	if (is_tracked(task))
		add_event(task, (struct profcollect_thread_event){ .kind = kind },
			  LIMIT_FOR_SWITCHES);
}

static void on_switch(void *data, bool preempt, struct task_struct *previous,
		      struct task_struct *next, unsigned int previous_state)
{
	add_switch(previous, PROFCOLLECT_THREAD_OFF_CPU);
	add_switch(next, PROFCOLLECT_THREAD_ON_CPU);
}

static struct pc_probe probes[] = {
	PC_PROBE(signal_deliver, on_signal),
	PC_PROBE(sched_switch, on_switch), /* must be last: see pc_thread_events_start() */
};

static void free_queues(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		vfree(per_cpu(queues, cpu));
		per_cpu(queues, cpu) = NULL;
	}
}

int pc_thread_events_start(bool switches)
{
	size_t count = ARRAY_SIZE(probes) - !switches;
	int cpu, err = 0;

	for_each_possible_cpu(cpu) {
		per_cpu(queues, cpu) =
			__vmalloc(sizeof(struct queue), GFP_KERNEL | __GFP_ZERO | __GFP_NOWARN);
		if (!per_cpu(queues, cpu))
			err = -ENOMEM;
	}
	err = err ?: pc_probes_attach(probes, count);
	if (err)
		free_queues();
	else
		nr_attached = count;
	return err;
}

void pc_thread_events_stop(void)
{
	if (!nr_attached)
		return;
	pc_probes_detach(probes, nr_attached);
	nr_attached = 0;
	tracepoint_synchronize_unregister();
	free_queues();
}

static void write_queue(struct queue *queue, int cpu)
{
	unsigned long head = smp_load_acquire(&queue->head); /* see add_event() */
	struct profcollect_thread_event drop = {
		.time = cpu_to_le64(atomic64_xchg(&queue->first_drop, 0)),
		.cpu = cpu_to_le16(cpu),
		.kind = PROFCOLLECT_THREAD_EVENTS_LOST,
	};

	for (unsigned long at = queue->tail; at != head; at++)
		pc_record_add(PROFCOLLECT_RECORD_THREAD_EVENTS, &queue->events[at % QUEUE_LENGTH],
			      sizeof(drop));
	smp_store_release(&queue->tail, head); /* see add_event() */
	drop.until = cpu_to_le64(ktime_get_boottime_ns());
	if (drop.time)
		pc_record_add(PROFCOLLECT_RECORD_THREAD_EVENTS, &drop, sizeof(drop));
}

void pc_thread_events_write(void)
{
	int cpu;

	if (!nr_attached)
		return;
	for_each_possible_cpu(cpu)
		write_queue(per_cpu(queues, cpu), cpu);
}
