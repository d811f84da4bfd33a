/* SPDX-License-Identifier: GPL-2.0 */
/* Writes the records of the window in progress. Only its worker calls these. */
#ifndef KMOD_CORE_RECORD_H
#define KMOD_CORE_RECORD_H

#include <linux/sizes.h>

#include "uapi/profcollect_record.h"

/* The largest body that we write. LZ4 looks no further back than this. */
#define PC_BODY_MAX SZ_64K

int pc_record_init(void);
void pc_record_uninit(void);

/* Returns the window's number. */
u32 pc_record_begin(const struct profcollect_window_begin *begin);
/* Closes the window and publishes it. */
void pc_record_end(u64 time);

/* Adds an entry to a record of @type, which the following entries of that type share. */
void pc_record_add(enum profcollect_record_type type, const void *entry, size_t size);
/* The same for an entry that ends in @name, which is terminated and padded. */
void pc_record_add_named(enum profcollect_record_type type, const void *entry, size_t size,
			 const char *name);
/* Writes a TRACE record with @size bytes of data, or counts them as lost. */
void pc_record_trace(const struct profcollect_trace *trace, size_t size);

void pc_record_loss(enum profcollect_loss_cause cause, u64 from, u64 until, u64 bytes, u32 count);
/* Writes the entries and losses that have gathered. */
void pc_record_flush(void);

/*
 * Once a record is missing, later trace could be credited to the wrong binary.
 * So after the first failure, a window stores nothing but its losses and its end.
 */
void pc_record_abandon(enum profcollect_loss_cause cause);
bool pc_record_abandoned(void);

#endif /* KMOD_CORE_RECORD_H */
