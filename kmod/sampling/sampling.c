// SPDX-License-Identifier: GPL-2.0
/* Samples call stacks with one in-kernel perf event on each CPU. */
#include <linux/perf_event.h>
#include <linux/vmalloc.h>
#include <net/netlink.h>

#include "core/record.h"
#include "core/stats.h"
#include "sampling/queue.h"
#include "sampling/sampling.h"
#include "sampling/symbols.h"
#include "tasks/target.h"
#include "uapi/profcollect_netlink.h"

#define WHY_NO_COUNTER "no-counter: neither cpu-cycles nor cpu-clock can be sampled"
#define WHY_NO_MEMORY "error: cannot allocate the sample buffers"

struct sampler {
	struct perf_event *counter;
	unsigned long copied; /* the queue position up to which samples have been set aside */
	struct pc_queue queue;
};

/* The state of the open provider. Only the worker uses it. */
static struct {
	enum profcollect_event event;
	u32 frequency;
	bool copy_stacks;
	size_t queue_size;
	u64 stored_at; /* the time of the last store */
	struct sampler **samplers; /* indexed by CPU; NULL for an offline CPU */
} session;

#define for_each_sampler(sampler)                              \
	for (unsigned int cpu_ = 0; cpu_ < nr_cpu_ids; cpu_++) \
		if (!((sampler) = session.samplers[cpu_])) {   \
		} else

/* Copies of stacks are large, so their queue holds the samples of about 50 ms. */
static size_t queue_size(const struct pc_provider_options *options)
{
	size_t size = options->copy_stacks ? options->frequency * PC_STACK_COPY_MAX_SIZE / 20 : 0;

	return roundup_pow_of_two(clamp_t(size_t, size, SZ_256K, SZ_4M));
}

static void on_overflow(struct perf_event *counter, struct perf_sample_data *data,
			struct pt_regs *regs)
{
	struct sampler *sampler = counter->overflow_handler_context;
	struct profcollect_sample *sample;

	if (is_idle_task(current) || !pc_target_includes(current))
		return;
	sample = pc_queue_reserve(&sampler->queue);
	if (!sample)
		return;
	*sample = (struct profcollect_sample){
		.time = cpu_to_le64(ktime_get_boot_fast_ns()),
		.period = cpu_to_le64(data->period),
		.pid = cpu_to_le32(current->tgid),
		.tid = cpu_to_le32(current->pid),
		.cpu = cpu_to_le32(smp_processor_id()),
	};
	pc_stack_walk(sample, regs, sampler->queue.has_copies);
	pc_queue_commit(&sampler->queue, sample);
}

static struct perf_event *create_counter(enum profcollect_event event, u32 frequency, int cpu,
					 struct sampler *sampler)
{
	bool cycles = event == PROFCOLLECT_EVENT_CPU_CYCLES;
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = cycles ? PERF_TYPE_HARDWARE : PERF_TYPE_SOFTWARE,
		.config = cycles ? PERF_COUNT_HW_CPU_CYCLES : PERF_COUNT_SW_CPU_CLOCK,
		.sample_freq = frequency,
		.freq = true,
		.disabled = true,
		.pinned = true,
		.exclude_guest = true,
	};

	return perf_event_create_kernel_counter(&attr, cpu, NULL, on_overflow, sampler);
}

/* Emulators and virtual machines do not reliably report their counters, so try to create one. */
static bool can_sample(enum profcollect_event event)
{
	struct perf_event *counter = create_counter(event, 1, cpumask_first(cpu_online_mask), NULL);

	/* Any user may read the state. The worker has the privilege that such a user lacks. */
	if (IS_ERR(counter))
		return PTR_ERR(counter) == -EACCES;
	perf_event_release_kernel(counter);
	return true;
}

static int sampling_check(const char **why)
{
	*why = WHY_NO_COUNTER;
	return can_sample(PROFCOLLECT_EVENT_CPU_CLOCK) ? 0 : -ENODEV;
}

static int sampling_put_status(struct sk_buff *skb)
{
	for (int event = 0; event < __PROFCOLLECT_EVENT_COUNT; event++)
		if (can_sample(event) && nla_put_u32(skb, PROFCOLLECT_A_EVENT, event))
			return -EMSGSIZE;
	return 0;
}

static void release_counters(void)
{
	struct sampler *sampler;

	for_each_sampler(sampler) {
		if (sampler->counter)
			perf_event_release_kernel(sampler->counter);
		sampler->counter = NULL;
	}
}

static int create_counters(void)
{
	int cpu;

	for_each_online_cpu(cpu) {
		struct sampler *sampler = session.samplers[cpu];
		struct perf_event *counter;

		counter = create_counter(session.event, session.frequency, cpu, sampler);
		if (IS_ERR(counter)) {
			release_counters();
			return PTR_ERR(counter);
		}
		sampler->counter = counter;
	}
	return 0;
}

static void sampling_close(void)
{
	struct sampler *sampler;

	release_counters();
	for_each_sampler(sampler)
		vfree(sampler);
	kfree(session.samplers);
	pc_symbols_reset();
}

static int sampling_open(const struct pc_provider_options *options, const char **why)
{
	int cpu, err = -ENOMEM;

	*why = WHY_NO_MEMORY;
	session.frequency = options->frequency;
	session.copy_stacks = options->copy_stacks;
	session.queue_size = queue_size(options);
	session.samplers = kcalloc(nr_cpu_ids, sizeof(*session.samplers), GFP_KERNEL);
	if (!session.samplers)
		return err;
	for_each_online_cpu(cpu) {
		size_t size = sizeof(struct sampler) + session.queue_size +
			      pc_sample_max_size(session.copy_stacks);

		session.samplers[cpu] = vzalloc_node(size, cpu_to_node(cpu));
		if (!session.samplers[cpu])
			goto close;
		session.samplers[cpu]->queue.size = session.queue_size;
		session.samplers[cpu]->queue.has_copies = session.copy_stacks;
	}
	for (session.event = 0; session.event < __PROFCOLLECT_EVENT_COUNT; session.event++)
		if (!create_counters())
			return 0;
	*why = WHY_NO_COUNTER;
	err = -ENODEV;
close:
	sampling_close();
	return err;
}

static int sampling_start(const char **why)
{
	struct sampler *sampler;

	session.stored_at = ktime_get_boottime_ns();
	for_each_sampler(sampler)
		perf_event_enable(sampler->counter);
	return 0;
}

static void sampling_describe(void)
{
	struct profcollect_sampling entry = {
		.event = cpu_to_le32(session.event),
		.frequency = cpu_to_le32(session.frequency),
	};

	pc_record_add(PROFCOLLECT_RECORD_SAMPLING, &entry, sizeof(entry));
	pc_symbols_reset();
}

static u64 sampling_poll(void)
{
	size_t deepest = pc_sample_max_size(session.copy_stacks) - PC_SAMPLE_MAX_SIZE / 2;
	struct sampler *sampler;

	for_each_sampler(sampler)
		if (pc_queue_head(&sampler->queue) - sampler->queue.tail > session.queue_size / 4)
			return 0;
	/*
	 * A queue is at most a quarter full. Poll again before samples with the deepest user stacks
	 * could fill another half of it.
	 */
	return div_u64((u64)NSEC_PER_SEC * (session.queue_size / 2 / deepest), session.frequency);
}

static void sampling_copy(u64 exec_cut, bool last)
{
	struct sampler *sampler;

	for_each_sampler(sampler) {
		if (last)
			perf_event_disable(sampler->counter);
		sampler->copied = pc_queue_head(&sampler->queue);
	}
}

static void store_samples(struct sampler *sampler, u64 now)
{
	u32 dropped = atomic_xchg(&sampler->queue.dropped, 0);
	const struct profcollect_sample *sample;
	u64 count = 0;

	pc_queue_for_each(sample, &sampler->queue, sampler->copied) {
		pc_record_add(session.copy_stacks ? PROFCOLLECT_RECORD_STACK_SAMPLES :
						    PROFCOLLECT_RECORD_SAMPLES,
			      sample, pc_queue_sample_size(&sampler->queue, sample));
		count++;
	}
	pc_queue_release(&sampler->queue, sampler->copied);
	atomic64_add(count, &pc_stats.samples);
	if (dropped)
		pc_record_loss(PROFCOLLECT_LOSS_SAMPLES, session.stored_at, now, 0, dropped);
}

static int sampling_store(struct pc_tracker *tracker, const char **why)
{
	const struct profcollect_sample *sample;
	u64 now = ktime_get_boottime_ns();
	struct sampler *sampler;
	__le32 tid = 0;

	for_each_sampler(sampler) {
		pc_queue_for_each(sample, &sampler->queue, sampler->copied) {
			if (sample->tid != tid)
				pc_tracker_add_sampled_task(tracker, le32_to_cpu(sample->tid));
			tid = sample->tid;
			pc_symbols_write(sample);
		}
	}
	pc_tracker_write(tracker);
	for_each_sampler(sampler)
		store_samples(sampler, now);
	session.stored_at = now;
	return 0;
}

const struct pc_provider pc_sampling_provider = {
	.id = PROFCOLLECT_PROVIDER_SAMPLING,
	.check = sampling_check,
	.put_status = sampling_put_status,
	.open = sampling_open,
	.start = sampling_start,
	.describe = sampling_describe,
	.poll = sampling_poll,
	.copy = sampling_copy,
	.store = sampling_store,
	.close = sampling_close,
};
