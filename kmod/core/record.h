/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Builds the records of the current window, and appends them to the ring. Apart from
 * init and uninit, only the worker calls these functions, so they take no lock. They may sleep.
 */
#ifndef KMOD_CORE_RECORD_H
#define KMOD_CORE_RECORD_H

#include "core/compressor.h"

int pc_record_init(void);
void pc_record_uninit(void);

/* Writes the WINDOW_BEGIN record of a new window, and returns the number of that window. */
u32 pc_record_begin(const struct profcollect_window_begin *begin);
/* Writes what is pending and the WINDOW_END record, and makes the window readable. */
void pc_record_end(u64 time);

/* Adds an entry of @type. Consecutive entries of one type are batched into one record. */
void pc_record_add(enum profcollect_record_type type, const void *entry, size_t size);
/* Like pc_record_add(), but appends @name to the entry, with its terminator and padding. */
void pc_record_add_named(enum profcollect_record_type type, const void *entry, size_t size,
			 const char *name);
/*
 * Takes ownership of a record from pc_compressor_make_record(), and writes it. Returns false, with
 * the window abandoned, if the record could not be stored.
 */
bool pc_record_write(struct profcollect_record *record);
/*
 * Like pc_record_write(), but works in an abandoned window too. @record must have been made after
 * a pc_record_flush() that left the window intact, so that all its mappings are in the ring.
 */
bool pc_record_write_earlier(struct profcollect_record *record);
/* Abandons the window, and counts @nr_records TRACE records with @bytes of packets as lost. */
void pc_record_drop_trace(u64 from, u64 until, u64 bytes, u32 nr_records);

/* Counts a loss. Until they are written, the losses of one @cause are merged into one entry. */
void pc_record_loss(enum profcollect_loss_cause cause, u64 from, u64 until, u64 bytes, u32 count);
/* Writes the pending batch of entries, and the pending losses. */
void pc_record_flush(void);

/*
 * Abandons the window: it stores nothing more except its losses and its end. This happens whenever
 * a record cannot be written, because the missing record may describe a mapping, and later trace
 * could then be attributed to the wrong binary. Only the first @cause is kept.
 */
void pc_record_abandon(enum profcollect_loss_cause cause);
bool pc_record_abandoned(void);

#endif /* KMOD_CORE_RECORD_H */
