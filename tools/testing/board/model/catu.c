// SPDX-License-Identifier: GPL-2.0
#include "catu.h"

#include <glib.h>

#include "memory.h"

enum {
	CONTROL = 0x000,
	MODE = 0x004,
	SLADDR = 0x020,
	INADDR = 0x028,
	STATUS = 0x100,
};

#define CONTROL_ENABLE BIT(0)
#define MODE_TRANSLATE BIT(0)
#define STATUS_ADDRESS_ERROR BIT(0)
#define STATUS_READY BIT(8)
#define DEVID_ADDRESS_BITS 40

/* Each table maps 256 pages, and its last entry leads to the next table. */
#define PAGE_SIZE 4096ull
#define PAGES_PER_TABLE 256
#define NEXT_TABLE 511
#define ENTRY_VALID 1

struct catu {
	struct component component;
	uint8_t *const *ram;
};

static uint64_t read_pair(const struct component *c, unsigned int offset)
{
	return (uint64_t)REG(c, offset + 4) << 32 | REG(c, offset);
}

/* Returns the address in an entry of @table, or 0 if the entry is not valid. */
static uint64_t read_entry(const struct catu *catu, uint64_t table, unsigned int index)
{
	const uint64_t *entries = ram_at(*catu->ram, table, PAGE_SIZE);

	return entries && entries[index] & ENTRY_VALID ? entries[index] & -PAGE_SIZE : 0;
}

uint64_t catu_translate(struct component *c, uint64_t address)
{
	const struct catu *catu = container_of(c, struct catu, component);
	uint64_t index = (address - read_pair(c, INADDR)) / PAGE_SIZE;
	uint64_t table = read_pair(c, SLADDR), page;

	if (!(REG(c, CONTROL) & CONTROL_ENABLE))
		return 0;
	if (!(REG(c, MODE) & MODE_TRANSLATE))
		return address;
	for (; table && index >= PAGES_PER_TABLE; index -= PAGES_PER_TABLE)
		table = read_entry(catu, table, NEXT_TABLE);
	page = table ? read_entry(catu, table, index) : 0;
	if (page)
		return page + address % PAGE_SIZE;
	REG(c, STATUS) |= STATUS_ADDRESS_ERROR;
	return 0;
}

static void catu_written(struct component *c, unsigned int offset, uint32_t value)
{
	if (offset == CONTROL)
		REG(c, STATUS) = value & CONTROL_ENABLE ? 0 : STATUS_READY;
}

static void catu_reset(struct component *c)
{
	REG(c, DEVID) = DEVID_ADDRESS_BITS;
	REG(c, STATUS) = STATUS_READY;
}

struct component *catu_new(uint8_t *const *ram)
{
	static const struct component_type type = {
		.name = "catu",
		.compatible = "arm,coresight-catu",
		.reset = catu_reset,
		.written = catu_written,
	};
	struct catu *catu = g_new0(struct catu, 1);

	catu->component.type = &type;
	catu->component.peripheral_id = 0x000bb9ee;
	catu->component.properties = g_strdup("dma-coherent;");
	catu->ram = ram;
	return &catu->component;
}
