/* SPDX-License-Identifier: GPL-2.0 */
/* The identity of a binary, which is known even if the binary's file is not available. */
#ifndef PROFILE_BINARY_H
#define PROFILE_BINARY_H

#include "util/util.h"

#define BUILD_ID_SIZE 20

/*
 * A build ID, padded with zeros. Android's files store only the padded bytes and not @size, so
 * two build IDs are equal when their padded bytes are equal.
 */
struct build_id {
	u8 bytes[BUILD_ID_SIZE];
	u8 size; /* 0 if the binary has no build ID */
};

enum binary_type { BINARY_ELF, BINARY_KERNEL, BINARY_MODULE };

struct binary {
	char *path;
	enum binary_type type;
	struct build_id build_id;
	/* These identify a binary that has no build ID. Both are 0 if the input lacks them. */
	u64 size;
	u64 mtime; /* in nanoseconds since the epoch */
	/* The file is a raw memory dump, not ELF. Its first byte is at address @dump_address. */
	bool is_dump;
	u64 dump_address;
};

/* Keeps only the first BUILD_ID_SIZE bytes of a longer ID. */
void build_id_set(struct build_id *id, const void *bytes, size_t size);
/* Returns the unpadded ID in lower-case hex, or "" if there is no ID. The caller frees it. */
char *build_id_to_hex(const struct build_id *id);
/* Like build_id_to_hex(), but padded to 40 digits, as simpleperf writes build IDs. */
char *build_id_to_padded_hex(const struct build_id *id);

struct binary *binary_copy(const struct binary *binary);
void binary_free(struct binary *binary);

/*
 * GHashTable callbacks. Two binaries are equal if they have the same build ID or, if neither
 * has one, the same path, size, modification time and dump address.
 */
guint binary_hash(gconstpointer binary);
gboolean binary_equal(gconstpointer a, gconstpointer b);

#endif /* PROFILE_BINARY_H */
