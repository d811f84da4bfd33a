/* SPDX-License-Identifier: GPL-2.0 */
/* The layout of the guest's RAM. The sizes must match those in scripts/board. */
#ifndef BOARD_MEMORY_H
#define BOARD_MEMORY_H

#include <stdint.h>

#define RAM_START 0x40000000ull
#define RAM_SIZE 0x80000000ull

/* The end of RAM is hidden from the kernel, and holds a page for each device. */
#define DEVICE_STRIDE 0x10000ull
#define MAX_DEVICES 256
#define DEVICES_START (RAM_START + RAM_SIZE - MAX_DEVICES * DEVICE_STRIDE)

/* Returns NULL unless @size bytes at the physical @address are all RAM. */
static inline void *ram_at(uint8_t *ram, uint64_t address, uint64_t size)
{
	return address - RAM_START <= RAM_SIZE - size ? ram + (address - RAM_START) : NULL;
}

#endif
