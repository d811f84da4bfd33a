// SPDX-License-Identifier: GPL-2.0
#include "input/perf_file.h"

#define HEADER_SIZE 104
/*
 * "perf record -o -" cannot seek back to fill in a header, so it describes its
 * events in records.
 */
#define PIPE_HEADER_SIZE 16
#define SECTION_SIZE 16
#define SECTION_SIZE_MAX (1 << 30)

#define TRAILER_FIELDS                                                                 \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

static struct perf_section parse_section(struct cursor *c)
{
	u64 offset = cursor_u64(c);

	return (struct perf_section){ offset, cursor_u64(c) };
}

static int read_section(const struct perf_file *perf, struct perf_section section, u8 **buffer,
			struct cursor *content)
{
	const struct input_file *file = perf->file;

	if (!input_file_holds(file, section.offset, section.size))
		return fail(EINVAL, "%s: truncated or damaged before its first record", file->path);
	if (section.size > SECTION_SIZE_MAX)
		return fail(EFBIG, "%s: has a section of more than %d bytes", file->path,
			    SECTION_SIZE_MAX);
	*buffer = g_malloc(section.size + 1);
	*content = (struct cursor){ *buffer, section.size, false };
	return input_file_read(file, section.offset, *buffer, section.size);
}

int perf_file_feature(const struct perf_file *perf, enum perf_feature feature, u8 **buffer,
		      struct cursor *content)
{
	return read_section(perf, perf->features[feature], buffer, content);
}

void perf_file_add_event(struct perf_file *perf, struct cursor bytes, struct cursor ids)
{
	struct perf_event_attr attr = {};
	struct perf_event_format event;
	guint index = perf->events->len;
	u64 trailer;

	if (bytes.left)
		memcpy(&attr, bytes.at, MIN(bytes.left, sizeof(attr)));
	event = (struct perf_event_format){ attr.type,
					    attr.config,
					    attr.freq ? 1 : attr.sample_period,
					    attr.sample_type,
					    attr.read_format,
					    attr.branch_sample_type,
					    attr.sample_regs_user };
	g_array_append_val(perf->events, event);
	trailer = attr.sample_id_all ? attr.sample_type & TRAILER_FIELDS : 0;
	if (!index)
		perf->trailer = trailer;
	perf->nr_timed_events += !!(trailer & PERF_SAMPLE_TIME);
	while (index && ids.left) {
		void *id = GSIZE_TO_POINTER(cursor_u64(&ids));

		g_hash_table_insert(perf->event_indexes, id, GUINT_TO_POINTER(index));
		if (trailer != perf->trailer)
			g_hash_table_insert(perf->trailers, id, GSIZE_TO_POINTER(trailer));
	}
}

static int read_machine(struct perf_file *perf)
{
	g_autofree u8 *buffer = NULL;
	struct cursor c;
	const char *name;
	int err = perf_file_feature(perf, FEATURE_ARCH, &buffer, &c);

	if (err)
		return err;
	cursor_u32(&c);
	name = cursor_string(&c);
	if (g_str_equal(name, "aarch64") || g_str_equal(name, "arm64"))
		perf->machine = PERF_MACHINE_ARM64;
	else if (g_str_equal(name, "x86_64"))
		perf->machine = PERF_MACHINE_X86_64;
	return 0;
}

/* Each entry is a struct perf_event_attr, then the offset and size of the event's IDs. */
static int read_events(struct perf_file *perf, struct perf_section section, u64 entry_size)
{
	g_autofree u8 *buffer = NULL;
	struct cursor entries;
	u64 id_bytes = 0;
	int err = read_section(perf, section, &buffer, &entries);

	while (!err && entries.left) {
		struct cursor attr = cursor_take(&entries, entry_size - SECTION_SIZE), ids;
		struct perf_section id_section = parse_section(&entries);
		g_autofree u8 *id_buffer = NULL;

		id_bytes = add_saturating(id_bytes, id_section.size);
		if (entries.overrun || id_bytes > perf->file->size)
			return fail(EINVAL, "%s: the list of events is damaged", perf->file->path);
		err = read_section(perf, id_section, &id_buffer, &ids);
		if (!err)
			perf_file_add_event(perf, attr, ids);
	}
	return err;
}

/* The records are followed by the offset and size of each feature whose bit is set in @bits. */
static int find_features(struct perf_file *perf, const u8 *bits)
{
	struct perf_section section = { perf->data.offset + perf->data.size, 0 };
	g_autofree u8 *buffer = NULL;
	struct cursor table;
	int err;

	section.size = MIN(perf->file->size - section.offset, NR_FEATURES * SECTION_SIZE);
	err = read_section(perf, section, &buffer, &table);
	for (int i = 0; i < NR_FEATURES && !err; i++) {
		if (!(bits[i / 8] & BIT(i % 8)))
			continue;
		section = parse_section(&table);
		if (!table.overrun && input_file_holds(perf->file, section.offset, section.size))
			perf->features[i] = section;
		else
			perf->truncated = true;
	}
	return err;
}

static int read_header(struct perf_file *perf)
{
	const struct input_file *file = perf->file;
	struct perf_section events, section = { 0, MIN(file->size, HEADER_SIZE) };
	g_autofree u8 *buffer = NULL;
	struct cursor header, bits;
	u64 entry_size;
	int err = read_section(perf, section, &buffer, &header);

	if (err)
		return err;
	cursor_take(&header, strlen(PERF_MAGIC));
	if (cursor_u64(&header) == PIPE_HEADER_SIZE) {
		perf->data =
			(struct perf_section){ PIPE_HEADER_SIZE, file->size - PIPE_HEADER_SIZE };
		return 0;
	}
	entry_size = cursor_u64(&header);
	events = parse_section(&header);
	perf->data = parse_section(&header);
	parse_section(&header); /* event types, long unused */
	bits = cursor_take(&header, NR_FEATURES / 8);
	if (header.overrun || entry_size < SECTION_SIZE || perf->data.offset > file->size)
		return fail(EINVAL, "%s: the file's header is truncated or damaged", file->path);
	perf->simpleperf = bits.at[FEATURE_SIMPLEPERF_META / 8] & BIT(FEATURE_SIMPLEPERF_META % 8);

	/* A recorder that was killed leaves the size of the data section as 0. */
	perf->data_truncated = !perf->data.size ||
			       !input_file_holds(file, perf->data.offset, perf->data.size);
	perf->truncated = perf->data_truncated;
	if (perf->truncated)
		perf->data.size = file->size - perf->data.offset;
	else
		err = find_features(perf, bits.at) ?: read_machine(perf);
	return err ?: read_events(perf, events, entry_size);
}

int perf_file_open(struct input_file *file, struct perf_file **result)
{
	g_autoptr(perf_file_t) perf = g_new0(struct perf_file, 1);
	int err;

	perf->file = file;
	perf->trailers = g_hash_table_new(NULL, NULL);
	perf->events = g_array_new(false, false, sizeof(struct perf_event_format));
	perf->event_indexes = g_hash_table_new(NULL, NULL);
	err = read_header(perf);
	if (!err)
		*result = g_steal_pointer(&perf);
	return err;
}

void perf_file_free(struct perf_file *perf)
{
	if (!perf)
		return;
	g_hash_table_unref(perf->event_indexes);
	g_array_unref(perf->events);
	g_hash_table_unref(perf->trailers);
	g_free(perf);
}
