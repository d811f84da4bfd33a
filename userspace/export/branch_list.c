// SPDX-License-Identifier: GPL-2.0
#include "export/branch_list.h"

#include <zlib.h>
#include <zstd.h>

#include "export/branch_list_runs.h"
#include "export/wire.h"
#include "profile/stored.h"
#include "profile/stored_stacks.h"

/* The number of the field in branch_list.proto. */
#define BRANCH_LIST_BINARIES 2

struct writer {
	bool extended; /* also write the fields that we add to simpleperf's format */
	u32 max_nodes; /* as for stacks_pack() */
	u64 nr_pruned;
	GByteArray *bytes;
	GPtrArray *allocations; /* for the binary that is being packed */
};

static void *track_allocation(struct writer *writer, void *memory)
{
	g_ptr_array_add(writer->allocations, memory);
	return memory;
}

#define writer_alloc(writer, type, n) ((type *)track_allocation(writer, g_new(type, n)))

/* Concatenated protobuf messages parse as one message, so a list can be packed in parts. */
static void append(struct writer *writer, const Pb__BranchList *list)
{
	guint at = writer->bytes->len;

	g_byte_array_set_size(writer->bytes, at + pb__branch_list__get_packed_size(list));
	pb__branch_list__pack(list, writer->bytes->data + at);
}

static Pb__Table *pack_table(struct writer *writer, const struct count *sorted, size_t len)
{
	Pb__Table *table = writer_alloc(writer, Pb__Table, 1);

	pb__table__init(table);
	table->n_from = table->n_to = table->n_count = len;
	table->from = writer_alloc(writer, u64, len);
	table->to = writer_alloc(writer, s64, len);
	table->count = writer_alloc(writer, u64, len);
	for (size_t i = 0; i < len; i++) {
		table->from[i] = sorted[i].from - (i ? sorted[i - 1].from : 0);
		table->to[i] = (s64)(sorted[i].to - sorted[i].from);
		table->count[i] = sorted[i].count;
	}
	return table;
}

static void add_tables(struct writer *writer, Pb__Binary *message,
		       const struct binary_profile *entry, struct count *const *sorted)
{
	g_autofree struct count *half = counts_sorted(&entry->half);

	message->instructions = entry->instructions;
	message->tables = writer_alloc(writer, Pb__Table *, NR_COUNT_KINDS);
	for (int kind = 0; kind < NR_COUNT_KINDS; kind++) {
		Pb__Table *table;

		if (!entry->counts[kind].len)
			continue;
		table = pack_table(writer, sorted[kind], entry->counts[kind].len);
		table->has_kind = true;
		table->kind = kind;
		message->tables[message->n_tables++] = table;
	}
	if (entry->half.len)
		message->half = pack_table(writer, half, entry->half.len);
}

/* @head gets the fields that come before the addresses, and @tail gets the rest. */
static void set_identity(struct writer *writer, Pb__Binary *head, Pb__Binary *tail,
			 const struct binary *binary)
{
	head->has_path = true;
	head->path = (ProtobufCBinaryData){ strlen(binary->path), (u8 *)binary->path };
	tail->has_type = binary->type != BINARY_ELF;
	tail->type = binary->type;
	if (binary->build_id.size)
		head->build_id =
			track_allocation(writer, build_id_to_padded_hex(&binary->build_id));
	if (!writer->extended)
		return;

	tail->has_instructions = true;
	tail->has_build_id_size = binary->build_id.size;
	tail->build_id_size = binary->build_id.size;
	/* Omit these if there is a build ID: the time of one build differs between devices. */
	tail->has_size = tail->has_mtime = !binary->build_id.size;
	tail->size = binary->size;
	tail->mtime = binary->mtime;
	tail->has_dump_address = binary->is_dump;
	tail->dump_address = binary->dump_address;
}

/* Appends a Binary message that has the fields of @head, then runs from @cursor, then @tail. */
static void append_with_runs(struct writer *writer, const Pb__Binary *head,
			     struct run_cursor *cursor, u64 kernel_start, const Pb__Binary *tail)
{
	g_autofree u8 *field = g_malloc(WIRE_FIELD_MAX + pb__binary__get_packed_size(head) +
					cursor->size_bound + pb__binary__get_packed_size(tail));
	u8 *message = wire_begin(field, BRANCH_LIST_BINARIES);
	u8 *runs = message + pb__binary__pack(head, message);
	u8 *end = run_cursor_pack(cursor, kernel_start, writer->extended, runs);

	if (end == runs && !tail->n_tables)
		return;
	end = wire_end(message, end + pb__binary__pack(tail, end));
	g_byte_array_append(writer->bytes, field, end - field);
}

/* Appends one message for link-time addresses, then one for each load address of the kernel. */
static void append_binary(struct writer *writer, const struct binary_profile *entry)
{
	Pb__Kernel kernel = PB__KERNEL__INIT;
	struct count *sorted[NR_COUNT_KINDS];
	struct run_cursor cursor;

	for (int kind = 0; kind < NR_COUNT_KINDS; kind++)
		sorted[kind] = track_allocation(writer, counts_sorted(&entry->counts[kind]));
	run_cursor_init(&cursor, entry, sorted[COUNT_NOT_TAKEN], sorted[COUNT_TAKEN]);
	do {
		Pb__Binary head = PB__BINARY__INIT, tail = PB__BINARY__INIT;

		set_identity(writer, &head, &tail, entry->binary);
		if (entry->binary->type == BINARY_KERNEL)
			tail.kernel = &kernel;
		if (writer->extended && !kernel.start_address)
			add_tables(writer, &tail, entry, sorted);
		append_with_runs(writer, &head, &cursor, kernel.start_address, &tail);
		kernel.has_start_address = true;
		kernel.start_address = cursor.run.kernel_start;
	} while (cursor.has_run);
	g_ptr_array_set_size(writer->allocations, 0);
}

/*
 * Returns @len less the trailing zeros. Omitting those keeps the output the same when a later
 * version adds a counter.
 */
static size_t trimmed_length(const u64 *values, size_t len)
{
	while (len && !values[len - 1])
		len--;
	return len;
}

static void append_trailer(struct writer *writer, const struct profile *profile)
{
	g_autoptr(GArray) windows = window_set_pack(profile->windows);
	struct totals totals = profile->totals;
	Pb__BranchList list = PB__BRANCH_LIST__INIT;
	GByteArray *bytes = writer->bytes;
	u32 checksum;

	totals.lost[LOSS_PRUNED_PATHS] =
		add_saturating(totals.lost[LOSS_PRUNED_PATHS], writer->nr_pruned);
	list.has_version = list.has_checksum = true;
	list.version = BRANCH_LIST_VERSION;
	list.totals = totals.value;
	list.n_totals = trimmed_length(totals.value, NR_TOTALS);
	list.lost = totals.lost;
	list.n_lost = trimmed_length(totals.lost, NR_LOSSES);
	list.windows_by_trigger = totals.windows_by_trigger;
	list.n_windows_by_trigger =
		trimmed_length(totals.windows_by_trigger, ARRAY_SIZE(totals.windows_by_trigger));
	list.has_origin = totals.origin != 0;
	list.origin = totals.origin;
	list.windows = (u64 *)windows->data;
	list.n_windows = windows->len;
	list.has_last_window = totals.last_window != 0;
	list.last_window = totals.last_window;
	append(writer, &list);

	checksum = GUINT32_TO_LE(crc32_z(0, bytes->data, bytes->len - sizeof(checksum)));
	memcpy(bytes->data + bytes->len - sizeof(checksum), &checksum, sizeof(checksum));
}

static void append_stacks(struct writer *writer, const struct stacks *stacks)
{
	g_autoptr(GByteArray) bytes = stacks_pack(stacks, writer->max_nodes, &writer->nr_pruned);
	Pb__BranchList list = PB__BRANCH_LIST__INIT;

	list.has_stacks = true;
	list.stacks = (ProtobufCBinaryData){ bytes->len, bytes->data };
	append(writer, &list);
}

static void append_contexts(struct writer *writer, const struct stacks *contexts)
{
	g_autoptr(GByteArray) bytes = stacks_pack(contexts, writer->max_nodes, &writer->nr_pruned);
	Pb__BranchList list = PB__BRANCH_LIST__INIT;

	list.has_contexts = true;
	list.contexts = (ProtobufCBinaryData){ bytes->len, bytes->data };
	append(writer, &list);
}

static GByteArray *pack(const struct profile *profile, bool extended, bool with_magic,
			u32 max_nodes)
{
	g_autoptr(GPtrArray) allocations = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) entries = profile_sorted(profile);
	struct writer writer = { extended, max_nodes, 0, g_byte_array_new(), allocations };
	Pb__BranchList head = PB__BRANCH_LIST__INIT;

	head.magic = BRANCH_LIST_MAGIC;
	if (with_magic)
		append(&writer, &head);
	for (guint i = 0; i < entries->len; i++)
		append_binary(&writer, entries->pdata[i]);
	if (extended && stacks_total(profile->stacks, WEIGHT_SAMPLES))
		append_stacks(&writer, profile->stacks);
	if (extended && profile->contexts)
		append_contexts(&writer, profile->contexts);
	if (extended)
		append_trailer(&writer, profile);
	return writer.bytes;
}

void branch_list_write(const struct profile *profile, FILE *out)
{
	g_autoptr(GByteArray) bytes = pack(profile, true, true, STORED_NODES_MAX);

	fwrite(bytes->data, 1, bytes->len, out);
}

/* Writes the framed format, because simpleperf supports compression only in that format. */
static int write_compressed(const GByteArray *bytes, FILE *out)
{
	size_t size = ZSTD_compressBound(bytes->len);
	g_autofree u8 *frame = g_malloc(size);
	struct framed_header header = { BRANCH_LIST_MAGIC, GUINT32_TO_LE(FRAMED_VERSION), true };
	u32 length;

	size = ZSTD_compress(frame, size, bytes->data, bytes->len, ZSTD_CLEVEL_DEFAULT);
	if (ZSTD_isError(size))
		return fail(ENOMEM, "cannot compress the profile: %s", ZSTD_getErrorName(size));
	length = GUINT32_TO_LE(size);
	fwrite(&header, sizeof(header), 1, out);
	fwrite(&length, sizeof(length), 1, out);
	fwrite(frame, 1, size, out);
	return 0;
}

int branch_list_export(const struct profile *profile, const struct export_options *options,
		       FILE *out)
{
	g_autoptr(GByteArray)
		bytes = pack(profile, !options->like_simpleperf, !options->compress, UINT32_MAX);

	if (bytes->len > BRANCH_LIST_MAX)
		return fail(
			EFBIG,
			"the profile would exceed %d MiB, and could not be read again; use --binary or --since",
			BRANCH_LIST_MAX >> 20);
	if (options->compress)
		return write_compressed(bytes, out);
	fwrite(bytes->data, 1, bytes->len, out);
	return 0;
}
