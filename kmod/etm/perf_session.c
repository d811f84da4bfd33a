// SPDX-License-Identifier: GPL-2.0
#include <asm/virt.h>
#include <linux/coresight-pmu.h>
#include <linux/iopoll.h>
#include <linux/module.h>
#include <linux/vmalloc.h>

#include "core/btf_check.h"
#include "etm/perf_session.h"
#include "etm/private.h"
#include "etm/reasons.h"

/* Bits of attr.config, as in /sys/bus/event_source/devices/cs_etm/format. */
#define ATTR_CONTEXT_ID_EL1 BIT(14)
#define ATTR_CONTEXT_ID_EL2 BIT(15)
#define ATTR_TIMESTAMPS BIT(28)

#define RELEASE_POLL_US 100
#define RELEASE_TIMEOUT_US USEC_PER_SEC

#define buffer_field(session, name, type) private_field((session)->buffer, perf_buffer_##name, type)
#define BUFFER_MEMBER(name) { #name, OFFSET_perf_buffer_##name }

/* The layout of PERF_RECORD_AUX. */
struct aux_record {
	struct perf_event_header header;
	u64 offset;
	u64 size;
	u64 flags;
};

int pc_perf_check_layout(void)
{
	static const struct pc_btf_member members[] = {
		BUFFER_MEMBER(refcount),       BUFFER_MEMBER(nr_pages),
		BUFFER_MEMBER(watermark),      BUFFER_MEMBER(event_list),
		BUFFER_MEMBER(aux_head),       BUFFER_MEMBER(aux_wakeup),
		BUFFER_MEMBER(aux_watermark),  BUFFER_MEMBER(aux_nr_pages),
		BUFFER_MEMBER(aux_mmap_count), BUFFER_MEMBER(aux_refcount),
		BUFFER_MEMBER(aux_priv),       BUFFER_MEMBER(user_page),
		BUFFER_MEMBER(data_pages),
	};

	return pc_btf_check_struct("perf_buffer", members, ARRAY_SIZE(members));
}

/* The bus of PMUs is not exported, but the PMU of any event leads to it. */
static const struct bus_type *find_pmu_bus(int cpu)
{
	static const struct bus_type *bus;
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.size = sizeof(attr),
		.disabled = true,
	};
	struct perf_event *event;

	if (bus)
		return bus;
	/* Use a CPU's event. A task's event would patch the scheduler and wait for a grace period. */
	event = perf_event_create_kernel_counter(&attr, cpu, NULL, NULL, NULL);
	if (IS_ERR(event))
		return ERR_CAST(event);
	bus = event->pmu->dev ? event->pmu->dev->bus : NULL;
	perf_event_release_kernel(event);
	return bus ?: ERR_PTR(-ENODEV);
}

/* The type of the cs_etm PMU is assigned each time that the CoreSight core is loaded. */
static int find_pmu_type(int cpu)
{
	const struct bus_type *bus = find_pmu_bus(cpu);
	struct device *dev __free(put_device) = NULL;

	if (IS_ERR(bus))
		return PTR_ERR(bus);
	dev = bus_find_device_by_name(bus, NULL, CORESIGHT_ETM_PMU_NAME);
	return dev ? ((struct pmu *)dev_get_drvdata(dev))->type : -ENODEV;
}

static struct perf_event *create_event(int cpu, struct coresight_device *sink,
				       const struct pc_unit_config *config)
{
	int type = find_pmu_type(cpu);
	struct perf_event_attr attr = {
		.type = type,
		.size = sizeof(attr),
		.config = is_kernel_in_hyp_mode() ? ATTR_CONTEXT_ID_EL2 : ATTR_CONTEXT_ID_EL1,
		.disabled = true,
		.pinned = true,
		.exclude_user = !config->user,
		.exclude_kernel = !config->kernel,
		.exclude_guest = true,
	};

	if (type < 0)
		return ERR_PTR(type);
	if (!sink->ea)
		return ERR_PTR(-ENODEV);
	/* Name the sink by its ID in the PMU's "sinks" directory. The default might be an ETR. */
	attr.config2 = (u32)(unsigned long)sink->ea->var;
	if (config->timestamps)
		attr.config |= ATTR_TIMESTAMPS;
	return perf_event_create_kernel_counter(&attr, cpu, NULL, NULL, NULL);
}

static void free_buffer(struct pc_perf_session *session)
{
	kvfree(session->aux_pages);
	vfree(session->aux);
	free_page((unsigned long)session->records);
	free_page((unsigned long)session->control);
	kfree(session->buffer);
}

static int alloc_buffer(struct pc_perf_session *session, int cpu)
{
	size_t nr_pages = session->size >> PAGE_SHIFT;

	/* Rather leave this CPU out than have vzalloc_node() call the OOM killer. */
	if (nr_pages > si_mem_available() / 2)
		return -ENOMEM;
	session->buffer = kzalloc(OFFSET_perf_buffer_data_pages + sizeof(void *), GFP_KERNEL);
	session->control = (void *)get_zeroed_page(GFP_KERNEL);
	session->records = (void *)get_zeroed_page(GFP_KERNEL);
	session->aux = vzalloc_node(session->size, cpu_to_node(cpu));
	session->aux_pages = kvcalloc(nr_pages, sizeof(void *), GFP_KERNEL | __GFP_NOWARN);
	if (!session->buffer || !session->control || !session->records || !session->aux ||
	    !session->aux_pages)
		return -ENOMEM;
	for (size_t i = 0; i < nr_pages; i++)
		session->aux_pages[i] = page_address(vmalloc_to_page(session->aux + i * PAGE_SIZE));
	return 0;
}

/* Does what rb_alloc(), rb_alloc_aux() and perf_mmap() would. Every other field starts as zero. */
static void attach_buffer(struct pc_perf_session *session)
{
	/* We never drop these references, so perf never frees the buffer. */
	refcount_set(&buffer_field(session, refcount, refcount_t), 1);
	refcount_set(&buffer_field(session, aux_refcount, refcount_t), 1);
	/* Later kernels have a refcount_t here, which wraps an atomic_t. */
	atomic_set(&buffer_field(session, aux_mmap_count, atomic_t), 1);
	INIT_LIST_HEAD(&buffer_field(session, event_list, struct list_head));

	buffer_field(session, user_page, void *) = session->control;
	buffer_field(session, nr_pages, int) = 1;
	buffer_field(session, watermark, long) = PAGE_SIZE;
	*(void **)((void *)session->buffer + OFFSET_perf_buffer_data_pages) = session->records;

	buffer_field(session, aux_nr_pages, int) = session->size >> PAGE_SHIFT;
	/* The driver stops the sink at the next watermark, which keeps it within one half. */
	buffer_field(session, aux_watermark, long) = session->size / 2;
	buffer_field(session, aux_priv, void *) = session->driver_data;
	/* Perf reads this pointer under RCU, but does not declare it __rcu. */
	smp_store_release(&session->event->rb, session->buffer);
}

bool pc_perf_session_is_stopped(const struct pc_perf_session *session)
{
	const struct perf_event *event = session->event;

	return READ_ONCE(event->state) != PERF_EVENT_STATE_ACTIVE || READ_ONCE(event->hw.state);
}

static int enable_on_this_cpu(void *data)
{
	struct pc_perf_session *session = data;

	perf_event_enable(session->event);
	return pc_perf_session_is_stopped(session) ? -EBUSY : 0;
}

/*
 * The ETM driver leaves thread IDs out of the trace if the task that starts the event is in a PID
 * namespace. From another CPU, perf_event_enable() would start it in an IPI, on top of any task.
 */
static int enable(struct pc_perf_session *session)
{
	return smp_call_on_cpu(session->event->cpu, enable_on_this_cpu, session, false);
}

int pc_perf_session_restart(struct pc_perf_session *session)
{
	/* Depending on the kernel, a stopped event may still count as enabled. */
	perf_event_disable(session->event);
	return enable(session);
}

/* Returns 0 for a driver that cannot be unloaded. */
static int count_users(struct module *driver)
{
#ifdef CONFIG_MODULE_UNLOAD
	if (driver)
		return module_refcount(driver);
#endif
	return 0;
}

/*
 * free_aux() schedules a work item that releases each driver on the path, ending with the sink's
 * @driver. The item frees itself, so it cannot be flushed. If another user takes a reference in the
 * meantime, the count may not fall, and the wait times out.
 */
static void wait_for_release(struct module *driver, int users_before)
{
	int users;

	read_poll_timeout(count_users, users, users < users_before, RELEASE_POLL_US,
			  RELEASE_TIMEOUT_US, false, driver);
}

void pc_perf_session_close(struct pc_perf_session *session)
{
	int users = count_users(session->sink_driver);
	struct perf_event *event = session->event;

	perf_event_disable(event);
	/* Otherwise perf would detach, and then free, a buffer that it never attached. */
	WRITE_ONCE(event->rb, NULL);
	if (session->driver_data)
		event->pmu->free_aux(session->driver_data);
	/* This waits for the event's irq_work, the last user of the buffer. */
	perf_event_release_kernel(event);
	free_buffer(session);
	if (session->driver_data && users)
		wait_for_release(session->sink_driver, users);
}

int pc_perf_session_open(struct pc_perf_session *session, int cpu, struct coresight_device *sink,
			 const struct pc_unit_config *config, size_t size, const char **why)
{
	struct perf_event *event = create_event(cpu, sink, config);
	int err;

	if (IS_ERR(event)) {
		/* Perf lets a CPU have only one event of this PMU. */
		*why = event == ERR_PTR(-EBUSY) ? pc_why_busy :
						  "error: cannot create a cs_etm event";
		return PTR_ERR(event);
	}
	*session = (struct pc_perf_session){
		.event = event,
		.sink_driver = sink->dev.parent->driver->owner,
		.size = size,
	};
	err = alloc_buffer(session, cpu);
	if (err)
		goto close;
	session->driver_data =
		event->pmu->setup_aux(event, session->aux_pages, size >> PAGE_SHIFT, false);
	if (!session->driver_data) {
		/*
		 * The driver gives no reason. With a sink that is known to exist, this is the
		 * likely one.
		 */
		err = -ENOMEM;
		goto close;
	}
	attach_buffer(session);
	err = enable(session);
	if (err)
		goto close;
	return 0;

close:
	pc_perf_session_close(session);
	return err;
}

void pc_perf_session_flip(struct pc_perf_session *session, bool resume)
{
	long *head = &buffer_field(session, aux_head, long);
	struct perf_event *event = session->event;
	u64 next_half;
	bool active;

	/* Perf changes a CPU's events only on that CPU, with interrupts off. */
	guard(irqsave)();
	active = event->state == PERF_EVENT_STATE_ACTIVE;
	if (active)
		event->pmu->stop(event, PERF_EF_UPDATE);

	/* After the sink has filled one half and gone on into the other, neither half is free. */
	next_half = round_up(*head, session->size / 2);
	if (next_half - session->control->aux_tail < session->size) {
		*head = next_half;
		buffer_field(session, aux_wakeup, long) = next_half;
	}
	session->aux_end = *head;
	session->records_end = session->control->data_head;
	if (active && resume)
		event->pmu->start(event, PERF_EF_RELOAD);
}

/* A record may wrap around the end of the page, but only between two of its 8-byte words. */
static void read_record(const struct pc_perf_session *session, u64 at, struct aux_record *record)
{
	for (size_t i = 0; i < sizeof(*record); i += sizeof(u64))
		memcpy((void *)record + i, session->records + (at + i) % PAGE_SIZE, sizeof(u64));
}

bool pc_perf_session_next_extent(struct pc_perf_session *session, struct pc_perf_extent *extent)
{
	struct perf_event_mmap_page *control = session->control;

	while (control->data_tail < session->records_end) {
		struct aux_record record;
		size_t offset;

		read_record(session, control->data_tail, &record);
		if (WARN_ON_ONCE(!record.header.size))
			break;
		/* Perf may reuse the record's space once it sees the new tail. */
		smp_store_release(&control->data_tail, control->data_tail + record.header.size);
		if (record.header.type != PERF_RECORD_AUX)
			continue;
		/* The TRBE driver never lets an extent wrap around the end of the AUX area. */
		offset = record.offset & (session->size - 1);
		extent->data = session->aux + offset;
		extent->size = min_t(u64, record.size, session->size - offset);
		extent->filled = record.flags & (PERF_AUX_FLAG_COLLISION | PERF_AUX_FLAG_TRUNCATED);
		return true;
	}
	/* Orders our reads of the trace before the sink's next writes to that space. */
	smp_store_release(&control->aux_tail, session->aux_end);
	return false;
}
