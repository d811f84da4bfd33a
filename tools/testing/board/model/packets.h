/* SPDX-License-Identifier: GPL-2.0 */
/* Encodes ETMv4 and ETE trace packets for AArch64, each in the shortest form that fits. */
#ifndef BOARD_PACKETS_H
#define BOARD_PACKETS_H

#include <stdbool.h>
#include <stdint.h>

enum exception_type {
	EXCEPTION_CALL = 0x2,
	EXCEPTION_TRAP = 0x3,
	EXCEPTION_SYSTEM_ERROR = 0x4,
	EXCEPTION_INSTRUCTION_DEBUG = 0x6,
	EXCEPTION_INSTRUCTION_FAULT = 0xb,
	EXCEPTION_DATA_FAULT = 0xc,
	EXCEPTION_IRQ = 0xe,
	EXCEPTION_FIQ = 0xf,
};

/* An ID whose size is 0 is left out of the packet. */
struct context {
	uint32_t context_id, vmid;
	uint8_t context_id_size, vmid_size;
	uint8_t el;
};

/* The caller must consume @bytes and zero @length before the array can overflow. */
struct packets {
	uint8_t bytes[256];
	unsigned int length;
	unsigned int since_sync; /* bytes written since the last synchronisation */
	uint32_t atoms; /* not yet in a packet; the oldest is bit 0 */
	unsigned int nr_atoms;
	uint64_t addresses[3]; /* the last addresses written, newest first */
	uint64_t timestamp; /* as last written; 0 if the next timestamp must be written in full */
};

void packets_atom(struct packets *p, bool taken);
void packets_flush_atoms(struct packets *p);
void packets_address(struct packets *p, uint64_t address);
void packets_address_with_context(struct packets *p, uint64_t address,
				  const struct context *context);
/* @address is the return address. With @is_target, it is also the target of the last branch. */
void packets_exception(struct packets *p, enum exception_type type, uint64_t address,
		       bool is_target);
void packets_exception_return(struct packets *p);
void packets_timestamp(struct packets *p, uint64_t timestamp);
void packets_trace_on(struct packets *p);
void packets_overflow(struct packets *p);
/*
 * Writes the A-Sync and Trace Info packets, at which a decoder can start. With @has_info, Trace
 * Info includes its INFO section, which may be left out because the section is zero.
 */
void packets_sync(struct packets *p, bool has_info);

#endif
