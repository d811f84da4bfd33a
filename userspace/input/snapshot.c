// SPDX-License-Identifier: GPL-2.0
#include "input/snapshot.h"

#include <sys/stat.h>
#include <unistd.h>

#include "input/dstream.h"
#include "input/ini_file.h"

#define DEVICES_MAX 4096

/* The contents of one sink. Each buffer is one stream. */
struct buffer {
	struct input_file *file;
	struct trace_extent extent;
	bool raw; /* one trace unit's packets, not frames */
	bool dstream; /* frames as a probe captured them from a trace port */
	const struct trace_unit *units[NR_TRACE_IDS];
};

struct snapshot {
	struct capture capture;
	char *dir;
	char *root; /* @dir made absolute, since profiles store the paths of dumps */
	GHashTable *units; /* lower-case device name -> struct trace_unit */
	GHashTable *m_profile_cores; /* their lower-case device names */
	GPtrArray *buffers;
	struct space *memory; /* the only address space, which holds all dumps */
	u64 nr_dumps;
};

static bool equal_ignoring_case(const char *text, const char *word)
{
	return text && !g_ascii_strcasecmp(text, word);
}

/*
 * Makes the value of @key an absolute path. A snapshot is untrusted, so paths must
 * stay inside it.
 */
static int resolve_path(const struct snapshot *s, const struct ini_file *ini, const char *section,
			const char *key, char **path)
{
	g_autofree char *name = NULL;
	g_auto(GStrv) parts = NULL;
	const char *text;
	int err = ini_file_text(ini, section, key, &text);

	if (err)
		return err;
	name = g_strdelimit(g_strdup(text), "\\", '/');
	parts = g_strsplit(name, "/", 0);
	if (g_path_is_absolute(name) || g_strv_contains((const char **)parts, ".."))
		return fail(EINVAL, "%s: \"%s\" is outside the snapshot", ini->path, text);
	*path = g_canonicalize_filename(name, s->root);
	return 0;
}

static int load_referenced_ini(const struct snapshot *s, const struct ini_file *ini,
			       const char *section, const char *key, struct ini_file **result)
{
	g_autofree char *path = NULL;

	return resolve_path(s, ini, section, key, &path) ?: ini_file_load(path, result);
}

static int optional_number(const struct ini_file *ini, const char *section, const char *key,
			   u64 *number)
{
	return ini_file_get(ini, section, key) ? ini_file_number(ini, section, key, number) : 0;
}

static int add_dump(struct snapshot *s, const struct ini_file *ini, const char *section)
{
	struct binary binary = { .is_dump = true };
	struct region region = { .kind = REGION_BINARY };
	g_autofree char *path = NULL;
	u64 length = 0;
	struct stat st;
	int err;

	err = resolve_path(s, ini, section, "file", &path);
	err = err ?: ini_file_number(ini, section, "address", &region.start);
	err = err ?: optional_number(ini, section, "offset", &region.offset);
	err = err ?: optional_number(ini, section, "length", &length);
	if (err)
		return err;

	/* A missing dump counts as a missing binary, provided that its length is known. */
	if (!stat(path, &st))
		length =
			MIN(length ?: UINT64_MAX, st.st_size - MIN(region.offset, (u64)st.st_size));
	else if (!length)
		pr_warn("%s: %s; the code in this memory dump is left out", path,
			g_strerror(errno));
	if (!length)
		return 0;

	binary.path = path;
	binary.dump_address = region.start - region.offset;
	region.end = add_saturating(region.start, length);
	region.binary = spaces_binary(s->capture.spaces, &binary);
	/*
	 * Map each dump at a different time, so that addresses where dumps overlap are
	 * ambiguous.
	 */
	space_map(s->memory, &region, s->nr_dumps++);
	return 0;
}

static int add_trace_unit(struct snapshot *s, const struct ini_file *ini, bool ete)
{
	struct trace_unit unit = { .cpu = g_hash_table_size(s->units) };
	const struct {
		const char *name;
		u32 *value;
		bool required;
	} registers[] = {
		{ "TRCTRACEIDR", &unit.trctraceidr, true },
		{ "TRCCONFIGR", &unit.trcconfigr, true },
		{ "TRCIDR0", &unit.trcidr0, true },
		{ "TRCIDR1", &unit.trcidr1, true },
		{ "TRCIDR2", &unit.trcidr2, true },
		{ "TRCIDR8", &unit.trcidr8, false },
		{ "TRCDEVARCH", &unit.trcdevarch, ete },
	};
	const char *name;
	int err = ini_file_text(ini, "device", "name", &name);

	for (size_t i = 0; i < ARRAY_SIZE(registers) && !err; i++) {
		u64 value = 0;

		if (registers[i].required || ini_file_get(ini, "regs", registers[i].name))
			err = ini_file_number(ini, "regs", registers[i].name, &value);
		*registers[i].value = value;
	}
	if (err)
		return err;
	if (!ete)
		unit.trcdevarch = 0;
	g_hash_table_insert(s->units, g_ascii_strdown(name, -1), g_memdup2(&unit, sizeof(unit)));
	return 0;
}

/* A core's type is its name or its architecture, such as "Cortex-M55" or "ARMv8.1-M". */
static bool is_m_profile(const char *type)
{
	return g_regex_match_simple("^(Cortex-M|ARMv[0-9.]+E?-?M)", type,
				    G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static int add_device(struct snapshot *s, const struct ini_file *ini)
{
	const char *type = ini_file_get(ini, "device", "type") ?: "";
	const char *name = ini_file_get(ini, "device", "name");
	const char *previous = "";
	int err = 0;

	if (!g_ascii_strncasecmp(type, "ETM4", 4) || !g_ascii_strncasecmp(type, "ETE", 3))
		return add_trace_unit(s, ini, !g_ascii_strncasecmp(type, "ETE", 3));
	if (name && is_m_profile(type))
		g_hash_table_add(s->m_profile_cores, g_ascii_strdown(name, -1));

	for (guint i = 0; i < ini->entries->len && !err; i++) {
		const struct ini_entry *entry = ini->entries->pdata[i];

		if (g_str_has_prefix(entry->section, "dump") &&
		    !g_str_equal(entry->section, previous))
			err = add_dump(s, ini, entry->section);
		previous = entry->section;
	}
	return err;
}

static int add_devices(struct snapshot *s, const struct ini_file *index)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

	for (guint i = 0; i < index->entries->len; i++) {
		const struct ini_entry *entry = index->entries->pdata[i];
		g_autoptr(ini_file_t) device = NULL;
		int err;

		if (!g_str_equal(entry->section, "device_list") ||
		    !g_hash_table_add(seen, entry->key))
			continue;
		if (g_hash_table_size(seen) > DEVICES_MAX)
			return fail(E2BIG, "%s: more than %d devices", index->path, DEVICES_MAX);
		err = load_referenced_ini(s, index, entry->section, entry->key, &device);
		err = err ?: add_device(s, device);
		if (err)
			return err;
	}
	return 0;
}

static void mark_m_profile_units(struct snapshot *s, const struct ini_file *ini)
{
	for (guint i = 0; i < ini->entries->len; i++) {
		const struct ini_entry *link = ini->entries->pdata[i];
		g_autofree char *name = g_ascii_strdown(link->value, -1);
		struct trace_unit *unit = g_hash_table_lookup(s->units, name);

		if (unit && g_str_equal(link->section, "core_trace_sources"))
			unit->m_profile = g_hash_table_contains(s->m_profile_cores, link->key);
	}
}

static void free_buffer(void *data)
{
	struct buffer *buffer = data;

	input_file_put(buffer->file);
	g_free(buffer);
}

static int open_buffer(struct snapshot *s, const struct ini_file *ini, const char *section,
		       struct buffer **result)
{
	struct buffer *buffer = g_new0(struct buffer, 1);
	g_autofree char *path = NULL;
	const char *format;
	int err;

	g_ptr_array_add(s->buffers, buffer);
	err = ini_file_text(ini, section, "format", &format);
	if (err)
		return err;
	buffer->raw = equal_ignoring_case(format, "source_data");
	buffer->dstream = equal_ignoring_case(format, "dstream_coresight");
	if (!buffer->raw && !buffer->dstream && !equal_ignoring_case(format, "coresight"))
		return fail(
			ENOTSUP,
			"%s: [%s] format \"%s\" is not coresight, dstream_coresight or source_data",
			ini->path, section, format);
	err = resolve_path(s, ini, section, "file", &path) ?: input_file_open(path, &buffer->file);
	if (err)
		return err;

	buffer->extent = (struct trace_extent){
		.size = buffer->file->size,
		.model = { .until = UINT64_MAX, .tid = TID_UNKNOWN },
		.units = buffer->units,
	};
	s->capture.totals.value[TOTAL_TRACE_BYTES] += buffer->file->size;
	*result = buffer;
	return 0;
}

static int connect_trace_unit(struct buffer *buffer, const struct ini_file *ini,
			      const struct ini_entry *link, const struct trace_unit *unit)
{
	const struct trace_unit **slot = buffer->raw ?
						 &buffer->extent.model.unit :
						 &buffer->units[unit->trctraceidr % NR_TRACE_IDS];

	if (*slot && *slot != unit)
		return fail(EINVAL, "%s: %s cannot be distinguished from another trace unit of %s",
			    ini->path, link->key, link->value);
	*slot = unit;
	return 0;
}

/* Opens only the buffers to which an ETMv4 or ETE trace unit writes. */
static int add_buffers(struct snapshot *s, const struct ini_file *ini)
{
	g_autoptr(GHashTable)
		sections = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) opened = g_hash_table_new(NULL, NULL);

	for (guint i = 0; i < ini->entries->len; i++) {
		const struct ini_entry *entry = ini->entries->pdata[i];

		if (g_str_equal(entry->key, "name"))
			g_hash_table_insert(sections, g_ascii_strdown(entry->value, -1),
					    entry->section);
	}
	for (guint i = 0; i < ini->entries->len; i++) {
		const struct ini_entry *link = ini->entries->pdata[i];
		const struct trace_unit *unit = g_hash_table_lookup(s->units, link->key);
		g_autofree char *name = g_ascii_strdown(link->value, -1);
		char *section = g_hash_table_lookup(sections, name);
		struct buffer *buffer = g_hash_table_lookup(opened, section);
		int err;

		if (!unit || !g_str_equal(link->section, "source_buffers"))
			continue;
		if (!section)
			return fail(EINVAL, "%s: no buffer is named %s", ini->path, link->value);
		err = buffer ? 0 : open_buffer(s, ini, section, &buffer);
		err = err ?: connect_trace_unit(buffer, ini, link, unit);
		if (err)
			return err;
		g_hash_table_insert(opened, section, buffer);
	}
	if (!s->buffers->len)
		return fail(ENODATA, "%s: no buffer holds ETMv4 or ETE trace", ini->path);
	return 0;
}

static int read_stream(const struct capture *capture, size_t stream, chunk_fn fn, void *context,
		       struct totals *totals)
{
	const struct buffer *buffer = ((const struct snapshot *)capture)->buffers->pdata[stream];

	if (buffer->dstream)
		return dstream_read(buffer->file, &buffer->extent, fn, context, totals);
	return trace_extents_read(buffer->file, &buffer->extent, 1, fn, context, totals);
}

static void free_snapshot(struct capture *capture)
{
	struct snapshot *s = (struct snapshot *)capture;

	spaces_free(capture->spaces);
	g_ptr_array_unref(s->buffers);
	g_hash_table_unref(s->m_profile_cores);
	g_hash_table_unref(s->units);
	g_free(s->root);
	g_free(s->dir);
	g_free(s);
}

static int read_snapshot(const char *dir, const char *index_path, const struct input_reader *reader)
{
	static const struct thread any_thread = { .tid = TID_UNKNOWN };
	struct snapshot *s = g_new0(struct snapshot, 1);
	g_autoptr(ini_file_t) index = NULL;
	g_autoptr(ini_file_t) trace = NULL;
	int err;

	s->dir = g_strdup(dir);
	s->root = g_canonicalize_filename(dir, NULL);
	s->units = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	s->m_profile_cores = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	s->buffers = g_ptr_array_new_with_free_func(free_buffer);
	s->capture.path = s->dir;
	s->capture.spaces = spaces_new();
	s->capture.read_stream = read_stream;
	s->capture.free = free_snapshot;
	s->memory = spaces_add(s->capture.spaces, NULL, 0);
	spaces_bind(s->capture.spaces, &any_thread, s->memory, 0);

	err = ini_file_load(index_path, &index);
	err = err ?: add_devices(s, index);
	err = err ?: load_referenced_ini(s, index, "trace", "metadata", &trace);
	err = err ?: add_buffers(s, trace);
	err = err ?: spaces_finish(s->capture.spaces, dir);
	if (err) {
		free_snapshot(&s->capture);
		return err;
	}
	mark_m_profile_units(s, trace);
	s->capture.nr_streams = s->buffers->len;
	return reader->capture(reader->context, &s->capture);
}

int snapshot_read(const char *dir, const struct input_reader *reader)
{
	g_autofree char *index = g_build_filename(dir, "snapshot.ini", NULL);

	if (access(index, F_OK) && errno == ENOENT)
		return fail(EISDIR,
			    "%s: a directory, and not an Arm snapshot: it has no snapshot.ini",
			    dir);
	return read_snapshot(dir, index, reader);
}

int snapshot_read_index(struct input_file *file, const struct input_reader *reader)
{
	g_autofree char *dir = g_path_get_dirname(file->path);

	return read_snapshot(dir, file->path, reader);
}
