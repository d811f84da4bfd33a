/* SPDX-License-Identifier: GPL-2.0 */
/* Writes ETMv4 and ETE packets. Where several encodings are valid, the choice is random. */
#ifndef UNIT_ENCODER_H
#define UNIT_ENCODER_H

#include "util/util.h"

struct encoder {
	GByteArray *bytes;
	GRand *rand;
	bool thread_in_vmid; /* a context has the thread ID in its VMID, not in its context ID */
	u64 recent_addresses[3]; /* newest first; address packets are compressed against these */
	bool is_64bit; /* of the last context */
	GString *atoms; /* queued atoms: E for taken and N for not taken */
};

/* @rand stays the caller's, and must outlive the encoder. */
void encoder_init(struct encoder *e, GRand *rand);
void encoder_clear(struct encoder *e);

/* Queues an atom, so that several can share a packet. The functions below flush the queue first. */
void encode_atom(struct encoder *e, bool taken);

#define encode_bytes(e, ...) encode_raw(e, (u8[]){ __VA_ARGS__ }, sizeof((u8[]){ __VA_ARGS__ }))
void encode_raw(struct encoder *e, const u8 *bytes, size_t size);
void encode_sync(struct encoder *e);
void encode_address(struct encoder *e, u64 address);
void encode_source_address(struct encoder *e, u64 address);
void encode_context(struct encoder *e, u64 address, u32 tid, bool is_64bit);
/* Writes an interrupt. With @at_target, @address is also the target of the preceding branch. */
void encode_exception(struct encoder *e, u64 address, bool at_target);
/* Writes a packet that does not affect the path: a timestamp, a cycle count or an event. */
void encode_noise(struct encoder *e);

#endif /* UNIT_ENCODER_H */
