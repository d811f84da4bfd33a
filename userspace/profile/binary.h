/* SPDX-License-Identifier: GPL-2.0 */
/* The identity of a binary, which is known even if the binary's file is not available. */
#ifndef PROFILE_BINARY_H
#define PROFILE_BINARY_H

#include <sys/types.h>

#include "util/util.h"

#define BUILD_ID_SIZE 20
/* The path of the kernel, as perf and simpleperf give it. */
#define KERNEL_PATH "[kernel.kallsyms]"

/*
 * A build ID, padded with zeros. Android's files store only the padded bytes and not @size, so
 * two build IDs are equal when their padded bytes are equal.
 */
struct build_id {
	u8 bytes[BUILD_ID_SIZE];
	u8 size; /* 0 if the binary has no build ID */
};

enum binary_type { BINARY_ELF, BINARY_KERNEL, BINARY_MODULE };

/* Where one copy of a binary keeps an executable segment. */
struct placement {
	u64 offset; /* in the file */
	u64 address; /* at link time */
	u64 size;
};

/* A file that a binary ran from. See struct profcollect_binary. */
struct origin {
	char *path; /* as the process that mapped it saw it */
	u64 size;
	dev_t device;
	char *stored_path; /* from the root of the file system on @device; may be empty */
	int handle_type;
	GBytes *handle; /* may be empty */
};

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
	/*
	 * The struct placement entries of the file that ran, or NULL if they are not known. Offsets
	 * in the binary refer to that file, and another copy of the build may differ from it.
	 */
	GArray *layout;
	GArray *origins; /* struct origin; NULL unless the binary comes from the module's records */
	/*
	 * In a window, the kernel and its modules are decoded only against their live code. @live is
	 * NULL if that is missing. Neither field is stored in a profile.
	 */
	bool needs_live_code;
	const struct live_code *live;
};

/* A kernel's dump comes from perf, with a list of symbols. A snapshot's dump has nothing else. */
static inline bool binary_is_snapshot_dump(const struct binary *binary)
{
	return binary->is_dump && binary->type != BINARY_KERNEL;
}

/* Keeps only the first BUILD_ID_SIZE bytes of a longer ID. */
void build_id_set(struct build_id *id, const void *bytes, size_t size);
/* Returns the unpadded ID in lower-case hex, or "" if there is no ID. The caller frees it. */
char *build_id_to_hex(const struct build_id *id);
/* Like build_id_to_hex(), but padded to 40 digits, as simpleperf writes build IDs. */
char *build_id_to_padded_hex(const struct build_id *id);
/*
 * Returns whether @id, padded with zeros, starts with the digits @hex, in either case. Ignores
 * digits beyond the padding, as build_id_set() does.
 */
bool build_id_has_prefix(const struct build_id *id, const char *hex);

/* The copy shares the layout and the origins of @binary. */
struct binary *binary_copy(const struct binary *binary);
void binary_free(struct binary *binary);

/*
 * Returns a hash, in hex, that is the same for binaries that binary_equal_in_layout() finds equal.
 * The caller frees it.
 */
char *binary_digest(const struct binary *binary);

void binary_add_placement(struct binary *binary, struct placement placement);
/* Adds a copy of @origin, unless @binary has that origin or has too many already. */
void binary_add_origin(struct binary *binary, const struct origin *origin);
bool binary_has_origin(const struct binary *binary, const struct origin *origin);

#define binary_for_each(type, item, array)                                    \
	for (const type *item = (array) ? (const void *)(array)->data : NULL; \
	     (item) && (item) < (const type *)(array)->data + (array)->len; (item)++)
#define binary_for_each_placement(item, binary) \
	binary_for_each(struct placement, item, (binary)->layout)
#define binary_for_each_origin(item, binary) binary_for_each(struct origin, item, (binary)->origins)

/*
 * GHashTable callbacks. Two binaries are equal if they have the same build ID or, if neither
 * has one, the same path, size, modification time and dump address.
 */
guint binary_hash(gconstpointer binary);
gboolean binary_equal(gconstpointer a, gconstpointer b);
/* For tables of binaries that offsets refer to: also requires the same layout and live code. */
gboolean binary_equal_in_layout(gconstpointer a, gconstpointer b);
/* A comparison for sorting, which looks only at the layouts. */
int binary_compare_layouts(const struct binary *a, const struct binary *b);

#endif /* PROFILE_BINARY_H */
