// SPDX-License-Identifier: GPL-2.0
/* Where the architecture leaves a choice, this file chooses what exposes mistakes. */
#include "trbe.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

#include "component.h"
#include "memory.h"
#include "qemu.h"

#define PAGE_SIZE 4096ull
#define LINE_SIZE BIT(TRBE_ALIGNMENT_SHIFT)

#define LIMITR_ENABLE BIT(0)
#define LIMITR_FILL_MODE_MASK (3 << 1)
#define LIMITR_PHYSICAL BIT(5)

#define SR_STOPPED BIT(17)
#define SR_WRAPPED BIT(20)
#define SR_INTERRUPT BIT(22)
/* The reason for a stop is a class in the top bits, and a code in the bottom bits. */
#define SR_REASON_MASK 0xfc00ffffull
#define SR_FILLED 0x00000001
#define SR_TRANSLATION_FAULT 0x90000007
#define SR_ALIGNMENT_FAULT 0x90000021

struct trbe {
	unsigned int cpu;
	uint8_t *ram;
	uint64_t registers[NR_TRBE_REGISTERS];
	/* Where the last write to memory ended. Software may restore this even if misaligned. */
	uint64_t restart_pointer;

	/* The host's address of each page, from the page at @first_page up to an unmapped page. */
	GPtrArray *pages;
	uint64_t first_page;

	/* Accepted trace, which belongs at TRBPTR, and waits for the rest of its line of memory. */
	uint8_t line[LINE_SIZE];
	unsigned int line_length;
};

static uint64_t limit_of(const struct trbe *trbe)
{
	return trbe->registers[TRBLIMITR] & -PAGE_SIZE;
}

bool trbe_is_enabled(const struct trbe *trbe)
{
	return trbe->registers[TRBLIMITR] & LIMITR_ENABLE;
}

static bool is_running(const struct trbe *trbe)
{
	return trbe_is_enabled(trbe) && !(trbe->registers[TRBSR] & SR_STOPPED);
}

static void set_status(struct trbe *trbe, uint64_t status)
{
	if ((status ^ trbe->registers[TRBSR]) & SR_INTERRUPT)
		qemu_set_ppi(trbe->cpu, TRBE_PPI, status & SR_INTERRUPT);
	trbe->registers[TRBSR] = status;
}

static void stop(struct trbe *trbe, uint64_t reason)
{
	set_status(trbe,
		   (trbe->registers[TRBSR] & ~SR_REASON_MASK) | reason | SR_STOPPED | SR_INTERRUPT);
}

void trbe_drain(struct trbe *trbe)
{
	uint64_t pointer = trbe->registers[TRBPTR];
	uint64_t page = (pointer - trbe->first_page) / PAGE_SIZE;
	unsigned int length = trbe->line_length;

	trbe->line_length = 0;
	if (!length)
		return;
	if (pointer % LINE_SIZE && pointer != trbe->restart_pointer) {
		stop(trbe, SR_ALIGNMENT_FAULT);
		return;
	}
	if (page >= trbe->pages->len) {
		stop(trbe, SR_TRANSLATION_FAULT);
		return;
	}

	memcpy((uint8_t *)trbe->pages->pdata[page] + pointer % PAGE_SIZE, trbe->line, length);
	pointer += length;
	if (pointer == limit_of(trbe)) {
		pointer = trbe->registers[TRBBASER];
		stop(trbe, SR_WRAPPED | SR_FILLED);
	}
	trbe->registers[TRBPTR] = pointer;
	trbe->restart_pointer = pointer;
}

/* A stopped TRBE discards trace, even in the middle of a packet, and the trace unit is not told. */
void trbe_receive(struct trbe *trbe, const uint8_t *data, size_t length)
{
	while (length && is_running(trbe)) {
		size_t room = LINE_SIZE - trbe->registers[TRBPTR] % LINE_SIZE - trbe->line_length;
		size_t part = MIN(length, room);

		memcpy(trbe->line + trbe->line_length, data, part);
		trbe->line_length += part;
		data += part;
		length -= part;
		if (part == room)
			trbe_drain(trbe);
	}
}

/*
 * QEMU translates with the permissions of the running code, but a TRBE writes to kernel memory
 * while user code runs. So translate in advance, as a TRBE may. A write pointer that is outside the
 * buffer gets no pages, and so faults.
 */
static void translate_buffer(struct trbe *trbe)
{
	g_ptr_array_set_size(trbe->pages, 0);
	trbe->first_page = trbe->registers[TRBPTR] & -PAGE_SIZE;
	if (trbe->first_page < trbe->registers[TRBBASER])
		return;
	for (uint64_t address = trbe->first_page; address < limit_of(trbe); address += PAGE_SIZE) {
		void *page = ram_at(trbe->ram, qemu_translate_page(trbe->cpu, address), PAGE_SIZE);

		if (!page)
			return;
		g_ptr_array_add(trbe->pages, page);
	}
}

static void enable(struct trbe *trbe)
{
	if (trbe->registers[TRBLIMITR] & (LIMITR_FILL_MODE_MASK | LIMITR_PHYSICAL)) {
		g_printerr("board: the model's TRBE has only fill mode, with virtual addresses\n");
		abort();
	}
	/* Trace that was not drained before the TRBE was disabled is lost. */
	trbe->line_length = 0;
	translate_buffer(trbe);
}

uint64_t trbe_read(const struct trbe *trbe, enum trbe_register reg)
{
	return trbe->registers[reg];
}

void trbe_write(struct trbe *trbe, enum trbe_register reg, uint64_t value)
{
	/* An enabled TRBE ignores every write, except the write that disables the TRBE. */
	if (trbe_is_enabled(trbe) && (reg != TRBLIMITR || value & LIMITR_ENABLE))
		return;
	if (reg == TRBSR)
		set_status(trbe, value);
	else
		trbe->registers[reg] = value;
	if (trbe_is_enabled(trbe))
		enable(trbe);
}

struct trbe *trbe_new(unsigned int cpu, uint8_t *ram)
{
	struct trbe *trbe = g_new0(struct trbe, 1);

	trbe->cpu = cpu;
	trbe->ram = ram;
	trbe->pages = g_ptr_array_new();
	return trbe;
}
