/* SPDX-License-Identifier: GPL-2.0 */
/* Finds places in a trace unit's packets at which one decoder can take over from another. */
#ifndef DECODE_SPLIT_POINT_H
#define DECODE_SPLIT_POINT_H

#include "decode/packets.h"

/*
 * A place between an A64 address packet and an atom packet, soon after a synchronisation. Nothing
 * before the synchronisation affects what the fast path does from there on.
 */
struct split_point {
	size_t offset; /* in the chunk */
	struct scanner scanner;
};

/* Finds the first split point in @chunk that follows two synchronisations, if there is one. */
bool split_point_find(const struct packet_config *config, const struct chunk *chunk,
		      struct split_point *point);

#endif /* DECODE_SPLIT_POINT_H */
