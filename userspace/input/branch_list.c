// SPDX-License-Identifier: GPL-2.0
#include "input/branch_list.h"

#include <zlib.h>
#include <zstd.h>

#include "input/decompression.h"
#include "profile/stored_stacks.h"

#define starts_with(data, size, text) \
	((size) >= sizeof(text) - 1 && !memcmp(data, text, sizeof(text) - 1))

struct parser {
	const char *name;
	struct profile *profile;
	u64 budget; /* how many more bytes decompression may produce */
	bool has_extensions; /* the current message has profcollect's own fields */
};

static int fail_damaged(const struct parser *parser, const char *problem)
{
	return fail(EBADMSG, "%s: damaged branch list: %s", parser->name, problem);
}

static bool parse_build_id(struct build_id *id, const Pb__Binary *message)
{
	const char *hex = message->build_id ?: "";
	size_t size = strlen(hex) / 2;

	if (strlen(hex) % 2 || size > BUILD_ID_SIZE || message->build_id_size > BUILD_ID_SIZE)
		return false;
	for (size_t i = 0; i < size; i++) {
		int high = g_ascii_xdigit_value(hex[2 * i]);
		int low = g_ascii_xdigit_value(hex[2 * i + 1]);

		if (high < 0 || low < 0)
			return false;
		id->bytes[i] = high << 4 | low;
		/* A build ID is whole 4-byte words, and the zeros after it are padding. */
		if (id->bytes[i])
			id->size = (i | 3) + 1;
	}
	if (message->has_build_id_size)
		id->size = message->build_id_size;
	return true;
}

/* The keys of every table but those of branches are ranges, which for a sample are one address. */
static int parse_table(struct parser *parser, struct counts *counts, const Pb__Table *table,
		       bool holds_branches)
{
	u64 from = 0;

	if (table->n_to != table->n_from || table->n_count != table->n_from)
		return fail_damaged(parser, "a table's columns differ in length");
	counts_reserve(counts, table->n_from);
	for (size_t i = 0; i < table->n_from; i++) {
		from += table->from[i];
		if (!holds_branches && from + table->to[i] < from)
			return fail_damaged(parser, "a range ends before it starts");
		counts_add(counts, from, from + table->to[i], table->count[i]);
	}
	return 0;
}

static int parse_atom_runs(struct parser *parser, GTree **runs, const Pb__Address *address,
			   u64 kernel_start)
{
	for (size_t i = 0; i < address->n_runs; i++) {
		Pb__Run *message = address->runs[i];
		struct atom_run run = { kernel_start, address->address, message->nr_atoms,
					message->atoms.data,
					parser->has_extensions ? message->unexpanded :
								 message->count };

		if (atom_run_size(&run) > message->atoms.len)
			return fail_damaged(parser, "an atom run has fewer atoms than it declares");
		if (!run.count || !run.nr_atoms)
			continue;
		if (run.nr_atoms % 8)
			message->atoms.data[run.nr_atoms / 8] &= BIT(run.nr_atoms % 8) - 1;
		/* As in simpleperf, a repeated entry replaces the earlier one. */
		atom_runs_add(runs, &run)->count = run.count;
	}
	return 0;
}

static int parse_counts(struct parser *parser, struct binary_profile *entry,
			const Pb__Binary *message)
{
	u64 kernel_start = message->kernel ? message->kernel->start_address : 0;
	u64 *atoms = &parser->profile->totals.value[TOTAL_ATOMS];
	g_autoptr(GTree) runs = NULL;
	int err = 0;

	entry->instructions = add_saturating(entry->instructions, message->instructions);
	/* Ignore a kind of count that a later version added. */
	for (size_t i = 0; !err && i < message->n_tables; i++) {
		u32 kind = message->tables[i]->kind;

		if (kind < NR_COUNT_KINDS)
			err = parse_table(parser, &entry->counts[kind], message->tables[i],
					  kind >= COUNT_DIRECT && kind <= COUNT_ENTRIES);
	}
	if (!err && message->half)
		err = parse_table(parser, &entry->half, message->half, false);
	for (size_t i = 0; !err && i < message->n_addresses; i++)
		err = parse_atom_runs(parser, &runs, message->addresses[i],
				      message->type == BINARY_KERNEL ? kernel_start : 0);
	if (!parser->has_extensions)
		*atoms = add_saturating(*atoms, atom_runs_count_branches(runs));
	if (entry->atom_runs)
		atom_runs_merge(&entry->atom_runs, runs, 1);
	else
		entry->atom_runs = g_steal_pointer(&runs);
	return err;
}

static int parse_binary(struct parser *parser, const Pb__Binary *message)
{
	g_autofree char *path = g_strndup((char *)message->path.data, message->path.len);
	struct binary binary = {
		.path = path,
		.type = message->type,
		.size = message->size,
		.mtime = message->mtime,
		.is_dump = message->has_dump_address,
		.dump_address = message->dump_address,
	};

	/* The version and checksum come last, so a truncated profile has lost them. */
	if (message->has_instructions != parser->has_extensions)
		return fail_damaged(parser, "the data is truncated");
	if (!path || !path[0])
		return fail_damaged(parser, "a binary has no path");
	if (message->type > BINARY_MODULE)
		return fail_damaged(parser, "a binary is of no known type");
	if (!parse_build_id(&binary.build_id, message))
		return fail_damaged(parser, "a build ID is malformed");
	return parse_counts(parser, profile_get_binary(parser->profile, &binary), message);
}

static void copy_known_counters(u64 *to, size_t nr_known, const u64 *from, size_t len)
{
	for (size_t i = 0; i < MIN(nr_known, len); i++)
		to[i] = from[i];
}

static int parse_extensions(struct parser *parser, const Pb__BranchList *list, const u8 *data,
			    size_t size)
{
	struct totals totals = { .origin = list->origin, .last_window = list->last_window };

	if (!list->has_checksum || list->checksum != crc32_z(0, data, size - sizeof(u32)))
		return fail_damaged(parser, "the checksum is wrong");
	if (list->version != BRANCH_LIST_VERSION)
		return fail(
			EPROTONOSUPPORT,
			"%s: the profile is of version %u, and this profcollectctl reads version %u",
			parser->name, list->version, BRANCH_LIST_VERSION);
	if (list->has_stacks &&
	    !stacks_unpack(&parser->profile->stacks, list->stacks.data, list->stacks.len))
		return fail_damaged(parser, "the call stacks are malformed");
	if (list->has_contexts &&
	    !contexts_unpack(&parser->profile->contexts, list->contexts.data, list->contexts.len))
		return fail_damaged(parser, "the calling contexts are malformed");
	if (!window_set_unpack(&parser->profile->windows, list->windows, list->n_windows))
		return fail_damaged(parser, "the list of windows is malformed");
	copy_known_counters(totals.value, NR_TOTALS, list->totals, list->n_totals);
	copy_known_counters(totals.lost, NR_LOSSES, list->lost, list->n_lost);
	copy_known_counters(totals.windows_by_trigger, ARRAY_SIZE(totals.windows_by_trigger),
			    list->windows_by_trigger, list->n_windows_by_trigger);
	totals_merge(&parser->profile->totals, &totals);
	parser->profile->verified = true;
	return 0;
}

/*
 * Android's branch lists have no timestamp, so their size and checksum serve as
 * the origin. The top bit is set so that the value never equals a real time.
 */
static struct totals origin_from_content(const u8 *data, size_t size)
{
	return (struct totals){ .origin = BIT(63) | (u64)size << 32 | crc32_z(0, data, size) };
}

static int parse_message(struct parser *parser, const u8 *data, size_t size)
{
	Pb__BranchList *list;
	int err = 0;

	if (size > BRANCH_LIST_MAX)
		return fail(EFBIG, "%s: the branch list is larger than %d MiB", parser->name,
			    BRANCH_LIST_MAX >> 20);
	list = pb__branch_list__unpack(NULL, size, data);
	if (!list)
		return fail_damaged(parser, "the data is truncated or corrupt");
	parser->has_extensions = list->has_version || list->has_checksum;
	if (parser->has_extensions) {
		err = parse_extensions(parser, list, data, size);
	} else if (list->lbr_data.len) {
		err = fail(EOPNOTSUPP,
			   "%s: holds LBR samples from x86, not ETM trace: use simpleperf",
			   parser->name);
	} else if (list->n_binaries) {
		struct totals totals = origin_from_content(data, size);

		totals_merge(&parser->profile->totals, &totals);
	}
	for (size_t i = 0; !err && i < list->n_binaries; i++)
		err = parse_binary(parser, list->binaries[i]);
	pb__branch_list__free_unpacked(list, NULL);
	return err;
}

/* Decompresses in blocks, because the size in a zstd frame's header is optional and untrusted. */
static int decompress(struct parser *parser, const u8 *data, size_t size, GByteArray *bytes)
{
	ZSTD_DCtx *context = ZSTD_createDCtx();
	ZSTD_inBuffer in = { data, size, 0 };
	ZSTD_outBuffer out;
	size_t left;

	do {
		u8 block[64 << 10];

		out = (ZSTD_outBuffer){ block, sizeof(block), 0 };
		left = ZSTD_decompressStream(context, &out, &in);
		g_byte_array_append(bytes, block, out.pos);
	} while (!ZSTD_isError(left) && bytes->len <= MIN(parser->budget, BRANCH_LIST_MAX) &&
		 (in.pos < in.size || (left && out.pos == out.size)));
	ZSTD_freeDCtx(context);

	if (bytes->len > MIN(parser->budget, BRANCH_LIST_MAX))
		return fail(EFBIG, "%s: the data decompresses to more than the size limit",
			    parser->name);
	if (left)
		return fail_damaged(parser, ZSTD_isError(left) ? ZSTD_getErrorName(left) :
								 "the data is truncated");
	parser->budget -= bytes->len;
	return 0;
}

static int parse_frame(struct parser *parser, const u8 *data, size_t size, bool compressed)
{
	g_autoptr(GByteArray) bytes = g_byte_array_new();
	int err;

	if (!compressed)
		return parse_message(parser, data, size);
	err = decompress(parser, data, size, bytes);
	return err ?: parse_message(parser, bytes->data, bytes->len);
}

static int parse_framed(struct parser *parser, const u8 *data, size_t size)
{
	const struct framed_header *header = (const void *)data;
	size_t at = sizeof(*header);
	int err = 0;

	if (size < sizeof(*header))
		return fail_damaged(parser, "the data is truncated");
	if (GUINT32_FROM_LE(header->version) != FRAMED_VERSION)
		return fail(EPROTONOSUPPORT,
			    "%s: simpleperf's container version %u is not supported", parser->name,
			    GUINT32_FROM_LE(header->version));
	while (!err && at < size) {
		u32 length;

		if (size - at < sizeof(length))
			return fail_damaged(parser, "the data is truncated");
		memcpy(&length, data + at, sizeof(length));
		length = GUINT32_FROM_LE(length);
		at += sizeof(length);
		if (size - at < length)
			return fail_damaged(parser, "the data is truncated");
		err = parse_frame(parser, data + at, length, header->compressed);
		at += length;
	}
	return err;
}

static int parse_container(struct parser *parser, const u8 *data, size_t size)
{
	if (starts_with(data, size, LEGACY_START))
		return parse_message(parser, data, size);
	if (starts_with(data, size, BRANCH_LIST_MAGIC))
		return parse_framed(parser, data, size);
	return fail(EBADMSG, "%s: does not hold a profile or a branch list", parser->name);
}

int branch_list_parse(const char *name, const void *data, size_t size, struct profile **profile)
{
	struct parser parser = { name, profile_new(), decompression_limit(size), false };
	g_autoptr(GByteArray) bytes = g_byte_array_new();
	int err;

	if (starts_with(data, size, ZSTD_START))
		err = decompress(&parser, data, size, bytes) ?:
			      parse_container(&parser, bytes->data, bytes->len);
	else
		err = parse_container(&parser, data, size);
	if (err)
		g_clear_pointer(&parser.profile, profile_free);
	*profile = parser.profile;
	return err;
}

bool is_branch_list_file(const char *path)
{
	g_autoptr(GMappedFile) map = g_file_test(path, G_FILE_TEST_IS_REGULAR) ?
					     g_mapped_file_new(path, false, NULL) :
					     NULL;
	const char *data = map ? g_mapped_file_get_contents(map) : NULL;
	size_t size = map ? g_mapped_file_get_length(map) : 0;

	return starts_with(data, size, LEGACY_START) || starts_with(data, size, BRANCH_LIST_MAGIC);
}

int branch_list_read(struct input_file *file, const struct input_reader *reader)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(GMappedFile) map = g_mapped_file_new_from_fd(file->fd, false, &error);
	struct profile *profile;
	int err;

	if (!map)
		return fail(EIO, "%s: %s", file->path, error->message);
	err = branch_list_parse(file->path, g_mapped_file_get_contents(map),
				g_mapped_file_get_length(map), &profile);
	return err ?: reader->profile(reader->context, profile);
}
