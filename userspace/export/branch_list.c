// SPDX-License-Identifier: GPL-2.0
#include "export/branch_list.h"

#include <zlib.h>
#include <zstd.h>

#include "profile/stored.h"
#include "profile/stored_stacks.h"

struct writer {
	bool extended; /* also write the fields that we add to simpleperf's format */
	u32 max_nodes; /* as for stacks_pack() */
	u64 nr_pruned;
	GByteArray *bytes;
	GPtrArray *allocations; /* for the message being built; append() frees them */
};

static void *track_allocation(struct writer *writer, void *memory)
{
	g_ptr_array_add(writer->allocations, memory);
	return memory;
}

#define writer_alloc(writer, type, n) ((type *)track_allocation(writer, g_new(type, n)))

/*
 * Concatenated protobuf messages parse as one message, so each binary is packed and freed
 * separately.
 */
static void append(struct writer *writer, const Pb__BranchList *list)
{
	guint at = writer->bytes->len;

	g_byte_array_set_size(writer->bytes, at + pb__branch_list__get_packed_size(list));
	pb__branch_list__pack(list, writer->bytes->data + at);
	g_ptr_array_set_size(writer->allocations, 0);
}

static Pb__Table *pack_table(struct writer *writer, const struct counts *counts)
{
	g_autofree struct count *sorted = counts_sorted(counts);
	Pb__Table *table = writer_alloc(writer, Pb__Table, 1);

	pb__table__init(table);
	table->n_from = table->n_to = table->n_count = counts->len;
	table->from = writer_alloc(writer, u64, counts->len);
	table->to = writer_alloc(writer, s64, counts->len);
	table->count = writer_alloc(writer, u64, counts->len);
	for (size_t i = 0; i < counts->len; i++) {
		table->from[i] = sorted[i].from - (i ? sorted[i - 1].from : 0);
		table->to[i] = (s64)(sorted[i].to - sorted[i].from);
		table->count[i] = sorted[i].count;
	}
	return table;
}

static void add_tables(struct writer *writer, Pb__Binary *message,
		       const struct binary_profile *entry)
{
	message->instructions = entry->instructions;
	message->tables = writer_alloc(writer, Pb__Table *, NR_COUNT_KINDS);
	for (int kind = 0; kind < NR_COUNT_KINDS; kind++) {
		Pb__Table *table;

		if (!entry->counts[kind].len)
			continue;
		table = pack_table(writer, &entry->counts[kind]);
		table->has_kind = true;
		table->kind = kind;
		message->tables[message->n_tables++] = table;
	}
	if (entry->half.len)
		message->half = pack_table(writer, &entry->half);
}

static void set_identity(struct writer *writer, Pb__Binary *message, const struct binary *binary)
{
	message->has_path = true;
	message->path = (ProtobufCBinaryData){ strlen(binary->path), (u8 *)binary->path };
	message->has_type = binary->type != BINARY_ELF;
	message->type = binary->type;
	if (binary->build_id.size)
		message->build_id =
			track_allocation(writer, build_id_to_padded_hex(&binary->build_id));
	if (!writer->extended)
		return;

	message->has_instructions = true;
	message->has_build_id_size = binary->build_id.size;
	message->build_id_size = binary->build_id.size;
	/* Omit these if there is a build ID: the time of one build differs between devices. */
	message->has_size = message->has_mtime = !binary->build_id.size;
	message->size = binary->size;
	message->mtime = binary->mtime;
	message->has_dump_address = binary->is_dump;
	message->dump_address = binary->dump_address;
}

static void pack_run(const struct writer *writer, Pb__Run *message,
		     const struct binary_profile *entry, const struct atom_run *run)
{
	const struct atom_run *unexpanded =
		entry->atom_runs ? g_tree_lookup(entry->atom_runs, run) : NULL;

	pb__run__init(message);
	message->has_atoms = message->has_nr_atoms = message->has_count = true;
	message->atoms = (ProtobufCBinaryData){ atom_run_size(run), (u8 *)run->atoms };
	message->nr_atoms = run->nr_atoms;
	message->count = run->count;
	message->has_unexpanded = writer->extended && unexpanded;
	message->unexpanded = unexpanded ? unexpanded->count : 0;
}

/* Adds @len sorted @runs to @message. */
static void add_runs(struct writer *writer, Pb__Binary *message, const struct binary_profile *entry,
		     const struct atom_run *runs, size_t len)
{
	Pb__Address *addresses = writer_alloc(writer, Pb__Address, len), *address = NULL;
	Pb__Run *packed = writer_alloc(writer, Pb__Run, len);
	Pb__Run **pointers = writer_alloc(writer, Pb__Run *, len);

	message->addresses = writer_alloc(writer, Pb__Address *, len);
	for (size_t i = 0; i < len; i++) {
		if (!address || address->address != runs[i].address) {
			address = &addresses[message->n_addresses];
			pb__address__init(address);
			address->has_address = true;
			address->address = runs[i].address;
			address->runs = &pointers[i];
			message->addresses[message->n_addresses++] = address;
		}
		pointers[i] = &packed[i];
		pack_run(writer, &packed[i], entry, &runs[i]);
		address->n_runs++;
	}
}

/* Returns a run of one atom for each range that ends in a branch, in order, but not yet summed. */
static GArray *runs_of_ranges(const struct binary_profile *entry)
{
	static const u8 atoms[] = { false, true };
	const struct counts *tables[] = { &entry->counts[COUNT_NOT_TAKEN],
					  &entry->counts[COUNT_TAKEN] };
	g_autofree struct count *not_taken = counts_sorted(tables[false]);
	g_autofree struct count *taken = counts_sorted(tables[true]);
	size_t len = tables[false]->len + tables[true]->len, n = 0, t = 0;
	GArray *runs = g_array_sized_new(false, false, sizeof(struct atom_run), len);

	while (n + t < len) {
		bool is_taken = n == tables[false]->len ||
				(t < tables[true]->len && taken[t].from < not_taken[n].from);
		const struct count *range = is_taken ? &taken[t++] : &not_taken[n++];
		struct atom_run run = { 0, range->from, 1, &atoms[is_taken], range->count };

		g_array_append_val(runs, run);
	}
	return runs;
}

/*
 * Returns the runs that simpleperf will read, in order: the entry's own runs, and those of its ranges.
 * Equal runs are summed, because simpleperf lets a repeated run replace the earlier one.
 */
static GArray *legacy_runs(const struct binary_profile *entry)
{
	GArray *array = runs_of_ranges(entry);
	struct atom_run *runs;
	guint len = 0;

	atom_runs_for_each(run, entry->atom_runs)
		g_array_append_vals(array, run, 1);
	if (entry->atom_runs)
		g_array_sort_with_data(array, atom_runs_compare, NULL);
	runs = (struct atom_run *)array->data;
	for (guint i = 0; i < array->len; i++) {
		if (len && !atom_runs_compare(&runs[len - 1], &runs[i], NULL))
			runs[len - 1].count = add_saturating(runs[len - 1].count, runs[i].count);
		else
			runs[len++] = runs[i];
	}
	return g_array_set_size(array, len);
}

/* Appends one message for link-time addresses, then one for each load address of the kernel. */
static void append_binary(struct writer *writer, const struct binary_profile *entry)
{
	g_autoptr(GArray) array = legacy_runs(entry);
	const struct atom_run *runs = (struct atom_run *)array->data;
	Pb__Kernel kernel = PB__KERNEL__INIT;

	for (guint first = 0, end = 0;; first = end) {
		Pb__Binary message = PB__BINARY__INIT, *messages = &message;
		Pb__BranchList list = PB__BRANCH_LIST__INIT;

		set_identity(writer, &message, entry->binary);
		if (entry->binary->type == BINARY_KERNEL)
			message.kernel = &kernel;
		if (writer->extended && !kernel.start_address)
			add_tables(writer, &message, entry);
		while (end < array->len && runs[end].kernel_start == kernel.start_address)
			end++;
		if (end > first)
			add_runs(writer, &message, entry, &runs[first], end - first);
		list.n_binaries = message.n_addresses || message.n_tables;
		list.binaries = &messages;
		append(writer, &list);
		if (end == array->len)
			return;
		kernel.has_start_address = true;
		kernel.start_address = runs[end].kernel_start;
	}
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
