// SPDX-License-Identifier: GPL-2.0
#include "export/pprof_builder.h"

#include <zlib.h>

#include "export/pprof.pb-c.h"
#include "profile/counts.h"
#include "symbols/functions.h"

#define GZIP_WINDOW_BITS (MAX_WBITS + 16)
#define GZIP_MEMORY_LEVEL 8

struct pprof {
	/* The file's tables. An ID is an index plus one. */
	GPtrArray *value_types;
	GPtrArray *samples;
	GPtrArray *mappings;
	GPtrArray *locations;
	GPtrArray *functions;
	GPtrArray *strings;
	GPtrArray *allocations; /* the other allocations to which the messages point */

	GHashTable *string_indexes;
	struct counts location_ids; /* (mapping ID, address) -> ID */
	struct counts function_ids; /* (name's string index, file's string index) -> ID */
};

static void *append_copy(GPtrArray *table, const void *data, size_t size)
{
	void *copy = g_memdup2(data, size);

	g_ptr_array_add(table, copy);
	return copy;
}

static s64 string_index(struct pprof *pprof, const char *text)
{
	/* Protobuf strings must be UTF-8, and some readers reject a file in which they are not. */
	g_autofree char *valid = g_utf8_make_valid(text ?: "", -1);
	gpointer index;

	if (g_hash_table_lookup_extended(pprof->string_indexes, valid, NULL, &index))
		return GPOINTER_TO_UINT(index);
	g_hash_table_insert(pprof->string_indexes, valid, GUINT_TO_POINTER(pprof->strings->len));
	g_ptr_array_add(pprof->strings, g_steal_pointer(&valid));
	return pprof->strings->len - 1;
}

struct pprof *pprof_new(void)
{
	struct pprof *pprof = g_new0(struct pprof, 1);

	pprof->value_types = g_ptr_array_new_with_free_func(g_free);
	pprof->samples = g_ptr_array_new_with_free_func(g_free);
	pprof->mappings = g_ptr_array_new_with_free_func(g_free);
	pprof->locations = g_ptr_array_new_with_free_func(g_free);
	pprof->functions = g_ptr_array_new_with_free_func(g_free);
	pprof->strings = g_ptr_array_new_with_free_func(g_free);
	pprof->allocations = g_ptr_array_new_with_free_func(g_free);
	pprof->string_indexes = g_hash_table_new(g_str_hash, g_str_equal);
	string_index(pprof, "");
	return pprof;
}

void pprof_free(struct pprof *pprof)
{
	counts_clear(&pprof->function_ids);
	counts_clear(&pprof->location_ids);
	g_hash_table_unref(pprof->string_indexes);
	g_ptr_array_unref(pprof->allocations);
	g_ptr_array_unref(pprof->strings);
	g_ptr_array_unref(pprof->functions);
	g_ptr_array_unref(pprof->locations);
	g_ptr_array_unref(pprof->mappings);
	g_ptr_array_unref(pprof->samples);
	g_ptr_array_unref(pprof->value_types);
	g_free(pprof);
}

void pprof_add_value_type(struct pprof *pprof, const char *type, const char *unit)
{
	Pprof__ValueType value_type = PPROF__VALUE_TYPE__INIT;

	value_type.type = string_index(pprof, type);
	value_type.unit = string_index(pprof, unit);
	append_copy(pprof->value_types, &value_type, sizeof(value_type));
}

u64 pprof_add_mapping(struct pprof *pprof, const struct binary *binary, const struct image *image)
{
	g_autofree char *id = build_id_to_hex(&binary->build_id);
	Pprof__Mapping mapping = PPROF__MAPPING__INIT;

	mapping.id = pprof->mappings->len + 1;
	mapping.filename = string_index(pprof, binary->path);
	mapping.build_id = string_index(pprof, id);
	mapping.memory_limit = UINT64_MAX;
	if (image) {
		const struct segment *last = &image->segments[image->nr_segments - 1];

		mapping.memory_start = image->segments->address;
		mapping.memory_limit = last->address + last->size;
		mapping.file_offset = image->segments->offset;
	}
	append_copy(pprof->mappings, &mapping, sizeof(mapping));
	return mapping.id;
}

static u64 function_id(struct pprof *pprof, const struct frame *frame)
{
	Pprof__Function function = PPROF__FUNCTION__INIT;
	g_autofree char *name = NULL;

	function.system_name = string_index(pprof, frame->function);
	function.filename = string_index(pprof, frame->file);
	function.id = counts_get(&pprof->function_ids, function.system_name, function.filename);
	if (function.id)
		return function.id;
	name = demangle(frame->function);
	function.id = pprof->functions->len + 1;
	function.name = string_index(pprof, name);
	function.start_line = frame->first_line;
	append_copy(pprof->functions, &function, sizeof(function));
	counts_add(&pprof->function_ids, function.system_name, function.filename, function.id);
	return function.id;
}

/* Stops pprof from looking for the binary to symbolize it again. */
static void mark_symbolized(Pprof__Mapping *mapping, const struct frame *frame)
{
	mapping->has_functions = true;
	if (frame->file)
		mapping->has_filenames = mapping->has_line_numbers = mapping->has_inline_frames =
			true;
}

u64 pprof_add_location(struct pprof *pprof, u64 mapping, u64 address, const GArray *frames)
{
	Pprof__Location location = PPROF__LOCATION__INIT;

	location.id = counts_get(&pprof->location_ids, mapping, address);
	if (location.id)
		return location.id;
	location.id = pprof->locations->len + 1;
	location.mapping_id = mapping;
	location.address = address;
	location.n_line = frames->len;
	location.line = g_new(Pprof__Line *, frames->len);
	g_ptr_array_add(pprof->allocations, location.line);
	for (guint i = 0; i < frames->len; i++) {
		const struct frame *frame = &g_array_index(frames, struct frame, i);
		Pprof__Line line = PPROF__LINE__INIT;

		line.function_id = function_id(pprof, frame);
		line.line = frame->line;
		location.line[i] = append_copy(pprof->allocations, &line, sizeof(line));
		if (mapping)
			mark_symbolized(pprof->mappings->pdata[mapping - 1], frame);
	}
	append_copy(pprof->locations, &location, sizeof(location));
	counts_add(&pprof->location_ids, mapping, address, location.id);
	return location.id;
}

void pprof_add_sample(struct pprof *pprof, const u64 *locations, size_t depth, const u64 *values)
{
	Pprof__Sample sample = PPROF__SAMPLE__INIT;

	sample.n_location_id = depth;
	sample.location_id = append_copy(pprof->allocations, locations, depth * sizeof(*locations));
	sample.n_value = pprof->value_types->len;
	sample.value = append_copy(pprof->allocations, values, sample.n_value * sizeof(*values));
	for (size_t i = 0; i < sample.n_value; i++)
		sample.value[i] = MIN(values[i], INT64_MAX);
	append_copy(pprof->samples, &sample, sizeof(sample));
}

void pprof_add_label(struct pprof *pprof, const char *key, const char *text)
{
	Pprof__Sample *sample = pprof->samples->pdata[pprof->samples->len - 1];
	Pprof__Label label = PPROF__LABEL__INIT, **labels;

	if (!text)
		return;
	label.key = string_index(pprof, key);
	label.str = string_index(pprof, text);
	labels = g_new(Pprof__Label *, sample->n_label + 1);
	g_ptr_array_add(pprof->allocations, labels);
	for (size_t i = 0; i < sample->n_label; i++)
		labels[i] = sample->label[i];
	labels[sample->n_label++] = append_copy(pprof->allocations, &label, sizeof(label));
	sample->label = labels;
}

static int write_gzip(u8 *data, size_t size, FILE *out)
{
	z_stream stream = { .next_in = data, .avail_in = size };
	u8 block[1 << 16];
	int status;

	if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS,
			 GZIP_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
		return fail(ENOMEM, "no memory to compress a pprof file");
	do {
		stream.next_out = block;
		stream.avail_out = sizeof(block);
		status = deflate(&stream, Z_FINISH);
		fwrite(block, 1, sizeof(block) - stream.avail_out, out);
	} while (status == Z_OK);
	deflateEnd(&stream);
	return 0;
}

#define SET_TABLE(message, field, table)                  \
	do {                                              \
		(message).n_##field = (table)->len;       \
		(message).field = (void *)(table)->pdata; \
	} while (0)

int pprof_write(const struct pprof *pprof, FILE *out)
{
	Pprof__Profile profile = PPROF__PROFILE__INIT;
	g_autofree u8 *packed = NULL;
	size_t size;

	SET_TABLE(profile, sample_type, pprof->value_types);
	SET_TABLE(profile, sample, pprof->samples);
	SET_TABLE(profile, mapping, pprof->mappings);
	SET_TABLE(profile, location, pprof->locations);
	SET_TABLE(profile, function, pprof->functions);
	SET_TABLE(profile, string_table, pprof->strings);
	profile.default_sample_type = profile.sample_type[0]->type;
	size = pprof__profile__get_packed_size(&profile);
	if (size > INT32_MAX)
		return fail(EFBIG,
			    "a pprof file holds at most 2 GiB: write fewer binaries at once");
	packed = g_malloc(size);
	pprof__profile__pack(&profile, packed);
	return write_gzip(packed, size, out);
}
