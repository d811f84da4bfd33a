// SPDX-License-Identifier: GPL-2.0
/*
 * Only the next block shows how a block ended, so each block is traced and counted one block late.
 *
 * QEMU takes interrupts between blocks. QEMU leaves a block early for a fault, or to run an
 * instruction again from a new translation. In both cases, execution resumes inside the block.
 */
#include "cpu.h"

#include "qemu.h"

#define VECTOR_SIZE 0x80
#define VECTOR_TABLE_SIZE 0x800

enum vector { VECTOR_SYNCHRONOUS, VECTOR_IRQ, VECTOR_FIQ, VECTOR_SYSTEM_ERROR };

/*
 * The last two tables that the kernel wrote to VBAR_EL1. With its mitigations off, Linux gives all
 * CPUs the same table. But KASLR still turns on KPTI, which has a second table for user space.
 */
static uint64_t vector_tables[2];

static uint64_t vector_table(unsigned int index)
{
	return __atomic_load_n(&vector_tables[index], __ATOMIC_RELAXED);
}

static void remember_vector_table(uint64_t table)
{
	if (table == vector_table(0) || table == vector_table(1))
		return;
	__atomic_store_n(&vector_tables[1], vector_table(0), __ATOMIC_RELAXED);
	__atomic_store_n(&vector_tables[0], table, __ATOMIC_RELAXED);
}

bool is_vector(uint64_t address)
{
	uint64_t table = address & -VECTOR_TABLE_SIZE;

	return table && !(address % VECTOR_SIZE) &&
	       (table == vector_table(0) || table == vector_table(1));
}

static bool contains(const struct step *step, uint64_t address)
{
	return address >= step->start && address < block_end(step->block, step->start);
}

/* Whether QEMU left the open block early at @next, as opposed to the block branching to @next. */
static bool left_early(const struct cpu *cpu, uint64_t next, bool synchronous)
{
	if (!contains(&cpu->open, next) || cpu->reached_branch)
		return false;
	/*
	 * With --steady-clock, QEMU leaves a block at an access to a device. A return cannot lead into
	 * the middle of a block, because a call would have ended the block there.
	 */
	if (cpu->open.block.returns && next != cpu->open.start)
		return true;
	return synchronous || cpu->open.block.last < LAST_INDIRECT;
}

static enum waypoint waypoint_to(const struct step *step, uint64_t next)
{
	switch (step->block.last) {
	case LAST_CONDITIONAL:
		return next == block_end(step->block, step->start) ? WAYPOINT_NOT_TAKEN :
								     WAYPOINT_DIRECT;
	case LAST_DIRECT:
		return WAYPOINT_DIRECT;
	case LAST_INDIRECT:
		return WAYPOINT_INDIRECT;
	case LAST_EXCEPTION_RETURN:
		return WAYPOINT_EXCEPTION_RETURN;
	default:
		return WAYPOINT_NONE;
	}
}

static void count(volatile struct cpu_counters *counters, const struct run *run)
{
	if (run->start >> 63) {
		counters->kernel += (run->end - run->start) / 4;
		counters->kernel_taken_branches += run->waypoint != WAYPOINT_NONE &&
						   run->next != run->end;
	} else {
		counters->user += (run->end - run->start) / 4;
	}
}

static void retire(struct cpu *cpu, uint64_t next, bool is_partial)
{
	const struct step *open = &cpu->open;
	struct run run = {
		.start = open->start,
		.end = is_partial ? next : block_end(open->block, open->start),
		.next = next,
		.waypoint = is_partial ? WAYPOINT_NONE : waypoint_to(open, next),
		.thread = cpu->thread,
	};

	cpu->reached_branch = false;
	if (cpu->counters)
		count(cpu->counters, &run);

	if (!cpu->was_tracing)
		return;
	if (run.end != run.start)
		etm_run(cpu->etm, &run);
	/* QEMU emulates the firmware, which can restart a CPU at any address without a branch. */
	if (run.waypoint == WAYPOINT_NONE && next != run.end)
		etm_discontinuity(cpu->etm);
}

static void advance(struct cpu *cpu, const struct step *next)
{
	retire(cpu, next->start, left_early(cpu, next->start, false));
	cpu->open = *next;
}

/* The kernel reads ESR_EL1 too late, so the type is inferred from the faulting instruction. */
static enum exception_type synchronous_type(const struct step *step, uint64_t elr, bool is_partial)
{
	enum last_instruction last = step->block.last;

	if (!is_partial)
		return last == LAST_CALL ? EXCEPTION_CALL : EXCEPTION_INSTRUCTION_FAULT;
	if (elr + 4 != block_end(step->block, step->start) || last == LAST_MEMORY)
		return EXCEPTION_DATA_FAULT;
	return last == LAST_BREAKPOINT ? EXCEPTION_INSTRUCTION_DEBUG : EXCEPTION_TRAP;
}

static void take_exception(struct cpu *cpu, uint64_t elr)
{
	static const enum exception_type types[] = {
		[VECTOR_IRQ] = EXCEPTION_IRQ,
		[VECTOR_FIQ] = EXCEPTION_FIQ,
		[VECTOR_SYSTEM_ERROR] = EXCEPTION_SYSTEM_ERROR,
	};
	enum vector vector = cpu->entry[0].start / VECTOR_SIZE % 4;
	bool is_partial = left_early(cpu, elr, vector == VECTOR_SYNCHRONOUS);
	struct exception exception = {
		.type = vector == VECTOR_SYNCHRONOUS ?
				synchronous_type(&cpu->open, elr, is_partial) :
				types[vector],
		.return_address = elr,
		.vector = cpu->entry[0].start,
		.thread = cpu->thread,
	};

	retire(cpu, elr, is_partial);
	if (cpu->was_tracing)
		etm_exception(cpu->etm, &exception);

	cpu->open = cpu->entry[0];
	for (unsigned int i = 1; i < cpu->nr_entry; i++)
		advance(cpu, &cpu->entry[i]);
	cpu->nr_entry = 0;
}

static void read_exposed_register(struct cpu *cpu, union block block)
{
	uint64_t value = 0;

	if (block.exposed_in != REGISTER_ZERO)
		value = qemu_read_register(cpu->index, block.exposed_in);

	if (block.exposes == EXPOSES_CONTEXTIDR)
		cpu->thread = value;
	else if (block.exposes == EXPOSES_VBAR)
		remember_vector_table(value);
	else if (cpu->nr_entry)
		take_exception(cpu, value);
}

/*
 * Returns the address of @block. Reading the PC from QEMU is slow, so after a direct branch the
 * offset in the page is used to choose between the previous block's two successors.
 */
static uint64_t block_address(const struct cpu *cpu, union block block)
{
	const struct step *latest = &cpu->latest;
	uint64_t end = block_end(latest->block, latest->start);
	uint64_t target = block_target(latest->block, latest->start);

	if (cpu->following && block_is_direct(latest->block) && !block.is_vector &&
	    (end ^ target) & PAGE_OFFSET_MASK) {
		if ((target & PAGE_OFFSET_MASK) == block.offset)
			return target;
		if ((end & PAGE_OFFSET_MASK) == block.offset)
			return end;
	}
	return qemu_read_register(cpu->index, REGISTER_PC);
}

static void follow(struct cpu *cpu, union block block)
{
	struct step step = { block, block_address(cpu, block) };

	if (!cpu->following || cpu->nr_entry == MAX_ENTRY_BLOCKS) {
		if (cpu->etm)
			etm_discontinuity(cpu->etm);
		cpu->open = step;
		cpu->nr_entry = 0;
		cpu->reached_branch = false;
	} else if (block.is_vector || cpu->nr_entry) {
		cpu->entry[cpu->nr_entry++] = step;
	} else {
		advance(cpu, &step);
	}
	cpu->latest.start = step.start;
}

void cpu_pass_wait(struct cpu *cpu, unsigned int remaining)
{
	struct step rest = cpu->open;

	if (!cpu->following || cpu->nr_entry)
		return;
	cpu->open.block.length -= remaining;
	block_end_in_wait(&cpu->open.block);
	rest.start = block_end(cpu->open.block, cpu->open.start);
	rest.block.length = remaining;
	advance(cpu, &rest);
}

void cpu_enter_block(struct cpu *cpu, union block block)
{
	bool tracing = cpu->etm && etm_is_enabled(cpu->etm);
	bool following = tracing || cpu->counters;

	if (cpu->latest.block.exposes)
		read_exposed_register(cpu, cpu->latest.block);
	if (following)
		follow(cpu, block);
	if (cpu->counters && tracing && !cpu->was_tracing)
		cpu->counters->at_trace_start = counters_total(cpu->counters - cpu->index);
	cpu->following = following;
	cpu->was_tracing = tracing;
	cpu->latest.block = block;
}
