/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A TRBE, the sink inside an Armv9 CPU, which writes that CPU's trace to virtual memory without
 * frames. Only the QEMU thread that runs the CPU may call these functions.
 */
#ifndef BOARD_TRBE_H
#define BOARD_TRBE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TRBE_PPI 6
/* The write pointer must start at a multiple of 64 bytes. */
#define TRBE_ALIGNMENT_SHIFT 6

/* Each value is the op2 of the register's encoding. */
enum trbe_register { TRBLIMITR, TRBPTR, TRBBASER, TRBSR, TRBMAR, TRBTRG = 6, NR_TRBE_REGISTERS };

struct trbe;

struct trbe *trbe_new(unsigned int cpu, uint8_t *ram);
uint64_t trbe_read(const struct trbe *trbe, enum trbe_register reg);
/* The CPU must be in the kernel, because enabling the TRBE translates the buffer's addresses. */
void trbe_write(struct trbe *trbe, enum trbe_register reg, uint64_t value);
bool trbe_is_enabled(const struct trbe *trbe);

/* Takes trace from the CPU's trace unit. The last bytes may not reach memory until a drain. */
void trbe_receive(struct trbe *trbe, const uint8_t *data, size_t length);
void trbe_drain(struct trbe *trbe);

#endif
