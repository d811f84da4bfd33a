// SPDX-License-Identifier: GPL-2.0
#include "tracer.h"

#include <time.h>

#include "qemu.h"

#define ATOMS_PER_TIMESTAMP 256
#define RUNS_PER_OVERFLOW 200

static unsigned int level_of(const struct tracer *t, uint64_t address)
{
	return address >> 63 ? t->config.kernel_el : 0;
}

static bool is_prohibited(const struct tracer *t, uint64_t address)
{
	return t->prohibited.levels >> level_of(t, address) & 1;
}

static struct context context_at(const struct tracer *t, uint64_t address, uint32_t thread)
{
	const struct tracer_config *config = &t->config;
	/* At EL2, the kernel's writes to CONTEXTIDR_EL1 are redirected to CONTEXTIDR_EL2. */
	bool el2 = config->kernel_el == 2;
	bool has_vmid = config->vmid_size && config->vmid_is_thread && !t->prohibited.vmid;

	return (struct context){
		.el = level_of(t, address),
		.context_id = config->context_id_size && !el2 ? thread : 0,
		.context_id_size = config->context_id_size,
		.vmid = has_vmid && el2 ? thread : 0,
		.vmid_size = config->vmid_size,
	};
}

/*
 * The driver makes an ETE use the count of the generic timer, which runs at 62.5 MHz. The ETMs
 * share a counter of 25 MHz with another origin, as on a chip with its own timestamp generator.
 */
static uint64_t timestamp_now(const struct tracer *t)
{
	struct timespec now;

	if (t->config.ete)
		return qemu_guest_nanoseconds() / 16;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (now.tv_sec * 1000000000ull + now.tv_nsec) / 40;
}

static void put_timestamp(struct tracer *t)
{
	if (t->config.timestamps)
		packets_timestamp(&t->packets, timestamp_now(t));
}

static void put_context(struct tracer *t, uint64_t address, uint32_t thread)
{
	t->context = context_at(t, address, thread);
	packets_address_with_context(&t->packets, address, &t->context);
}

static bool context_changes(const struct tracer *t, uint64_t address, uint32_t thread)
{
	struct context now = context_at(t, address, thread);

	return now.el != t->context.el || now.context_id != t->context.context_id ||
	       now.vmid != t->context.vmid;
}

static void put_destination(struct tracer *t, uint64_t address, uint32_t thread)
{
	if (context_changes(t, address, thread))
		put_context(t, address, thread);
	else
		packets_address(&t->packets, address);
}

/* A branch's target is written late, because an exception at the target carries the address. */
static void put_target(struct tracer *t)
{
	if (t->target_pending)
		packets_address(&t->packets, t->target);
	t->target_pending = false;
}

static bool sync_is_due(const struct tracer *t)
{
	return !t->synced ||
	       (t->config.sync_period && t->packets.since_sync >= t->config.sync_period);
}

static void trace_on(struct tracer *t, uint64_t address, uint32_t thread)
{
	bool sync = sync_is_due(t);

	if (sync)
		packets_sync(&t->packets, !t->config.ete);
	packets_trace_on(&t->packets);
	/* An ETE need not repeat a context that has not changed. */
	if (t->config.ete && !sync)
		put_destination(t, address, thread);
	else
		put_context(t, address, thread);
	put_timestamp(t);
	t->synced = true;
	t->on = true;
	t->at_target = false;
}

void tracer_off(struct tracer *t)
{
	put_target(t);
	packets_flush_atoms(&t->packets);
	t->on = false;
}

static void overflow(struct tracer *t)
{
	tracer_off(t);
	packets_overflow(&t->packets);
	t->synced = false;
	t->runs_to_lose = RUNS_PER_OVERFLOW;
}

static void put_waypoint(struct tracer *t, const struct run *run)
{
	bool taken = run->waypoint != WAYPOINT_NOT_TAKEN;

	packets_atom(&t->packets, taken);
	t->atoms++;

	if (is_prohibited(t, run->next)) {
		tracer_off(t);
	} else if (run->waypoint == WAYPOINT_EXCEPTION_RETURN) {
		put_destination(t, run->next, run->thread);
		if (!t->config.ete)
			packets_exception_return(&t->packets);
		put_timestamp(t);
	} else if (context_changes(t, run->next, run->thread)) {
		put_context(t, run->next, run->thread);
		put_timestamp(t);
	} else {
		t->at_target = taken;
		t->target = run->next;
		t->target_pending = run->waypoint == WAYPOINT_INDIRECT ||
				    (taken && t->config.branch_broadcast);
	}
}

static void put_periodic(struct tracer *t, const struct run *run)
{
	if (t->config.overflow_period && !(t->atoms % t->config.overflow_period)) {
		overflow(t);
	} else if (sync_is_due(t)) {
		put_target(t);
		packets_sync(&t->packets, !t->config.ete);
		put_context(t, run->next, run->thread);
		put_timestamp(t);
	} else if (t->config.timestamp_event && !(t->atoms % ATOMS_PER_TIMESTAMP)) {
		put_target(t);
		put_timestamp(t);
	}
}

void tracer_run(struct tracer *t, const struct run *run)
{
	uint64_t first;

	if (is_prohibited(t, run->start)) {
		tracer_off(t);
		return;
	}
	first = view_execute(&t->view, run->start, run->end, level_of(t, run->start));
	if (t->runs_to_lose) {
		t->runs_to_lose--;
		return;
	}
	/* Tracing can start at any instruction, but can end only at a P0 element. */
	if (t->on && t->at_waypoint && first != run->start)
		tracer_off(t);
	if (!t->on && first == run->end)
		return;
	if (!t->on)
		trace_on(t, first, run->thread);

	put_target(t);
	t->at_target = false;
	t->at_waypoint = run->waypoint != WAYPOINT_NONE;
	if (t->at_waypoint) {
		put_waypoint(t, run);
		if (t->on)
			put_periodic(t, run);
	}
}

void tracer_exception(struct tracer *t, const struct exception *exception)
{
	uint64_t address = exception->return_address;

	if (t->runs_to_lose)
		return;
	if (is_prohibited(t, address) ||
	    ((!t->on || t->at_waypoint) &&
	     !view_includes(&t->view, address, level_of(t, address)))) {
		tracer_off(t);
		return;
	}
	if (!t->on)
		trace_on(t, address, exception->thread);

	packets_exception(&t->packets, exception->type, address, t->at_target);
	/* The vector's address is written even if ViewInst excludes the kernel. */
	if (is_prohibited(t, exception->vector))
		t->on = false;
	else
		put_destination(t, exception->vector, exception->thread);
	put_timestamp(t);
	t->target_pending = false;
	t->at_target = false;
	t->at_waypoint = true;
}

void tracer_flush(struct tracer *t)
{
	put_target(t);
	packets_flush_atoms(&t->packets);
	if (t->synced)
		put_timestamp(t);
}
