// SPDX-License-Identifier: GPL-2.0
#include "input/perf_binaries.h"

#include <sys/mman.h>

#include "input/simpleperf.pb-c.h"

#define MISC_BUILD_ID_SIZE BIT(15)
/* The distance from _text to .text on arm64, since Linux 5.11. It varied in earlier kernels. */
#define KERNEL_HEAD_SIZE (64 << 10)

/* What the trace file says about one path. */
struct perf_path {
	char *name;
	struct build_id build_id;
	u64 inode;
	bool ambiguous; /* the path named more than one file */
	bool warned;
	bool has_text_offset; /* the path is a kernel module, and @text_offset is known */
	u64 text_offset; /* of the module's first byte, relative to its .text */
};

struct perf_binaries {
	const struct perf_file *perf;
	GHashTable *paths;
	bool head_size_known; /* KERNEL_HEAD_SIZE applies to the traced kernel */
	const char *kernel_symbol;
	u64 kernel_address; /* of that symbol */
};

static void free_path(void *data)
{
	struct perf_path *path = data;

	g_free(path->name);
	g_free(path);
}

struct perf_binaries *perf_binaries_new(const struct perf_file *perf)
{
	struct perf_binaries *binaries = g_new0(struct perf_binaries, 1);

	binaries->perf = perf;
	binaries->paths = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_path);
	return binaries;
}

void perf_binaries_free(struct perf_binaries *binaries)
{
	g_hash_table_unref(binaries->paths);
	g_free(binaries);
}

static struct perf_path *find_or_add_path(struct perf_binaries *binaries, const char *name)
{
	struct perf_path *path = g_hash_table_lookup(binaries->paths, name);

	if (!path) {
		path = g_new0(struct perf_path, 1);
		path->name = g_strdup(name);
		g_hash_table_insert(binaries->paths, path->name, path);
	}
	return path;
}

void perf_binaries_add_build_id(struct perf_binaries *binaries, u16 misc, struct cursor *body)
{
	static const u8 zeros[BUILD_ID_SIZE];
	u16 mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct perf_path *path;
	struct build_id id;
	const char *name;
	const u8 *bytes;
	u8 size;

	cursor_u32(body); /* the PID of the virtual machine, for a guest's file */
	bytes = cursor_take(body, BUILD_ID_SIZE).at;
	size = cursor_u32(body);
	name = cursor_string(body);
	if (body->overrun || !memcmp(bytes, zeros, sizeof(zeros)) ||
	    (mode != PERF_RECORD_MISC_KERNEL && mode != PERF_RECORD_MISC_USER))
		return;
	build_id_set(&id, bytes, misc & MISC_BUILD_ID_SIZE ? size : BUILD_ID_SIZE);

	/* perf lists the kernel under the path of its vmlinux, if it found that file. */
	if (mode == PERF_RECORD_MISC_KERNEL && strstr(strrchr(name, '/') ?: name, "vmlinux"))
		name = KERNEL_PATH;
	path = find_or_add_path(binaries, name);
	path->ambiguous |= path->build_id.size &&
			   memcmp(path->build_id.bytes, id.bytes, sizeof(id.bytes)) != 0;
	path->build_id = id;
}

static void parse_build_id(struct perf_binaries *binaries, struct cursor *c)
{
	struct cursor body;
	u16 misc, size;

	cursor_u32(c);
	misc = cursor_u16(c);
	size = cursor_u16(c);
	body = cursor_take(c, size - sizeof(struct perf_event_header));
	perf_binaries_add_build_id(binaries, misc, &body);
	c->overrun |= body.overrun;
}

static void parse_release(struct perf_binaries *binaries, struct cursor *c)
{
	struct cursor text = cursor_take(c, cursor_u32(c));

	binaries->head_size_known = strverscmp(cursor_string(&text), "5.11") >= 0;
	cursor_take(c, c->left);
}

static void parse_simpleperf_file(struct perf_binaries *binaries, struct cursor *c)
{
	struct cursor message = cursor_take(c, cursor_u32(c));
	Pb__SimpleperfFile *file = pb__simpleperf_file__unpack(NULL, message.left, message.at);

	c->overrun |= !file;
	/* simpleperf writes 0 for both numbers when it could not find the module's code. */
	if (file && file->path.len && file->module &&
	    (file->address || file->module->memory_offset)) {
		g_autofree char *name = g_strndup((char *)file->path.data, file->path.len);
		struct perf_path *path = find_or_add_path(binaries, name);

		path->has_text_offset = true;
		path->text_offset = file->address - file->module->memory_offset;
	}
	pb__simpleperf_file__free_unpacked(file, NULL);
}

static int read_feature(struct perf_binaries *binaries, enum perf_feature feature,
			void (*parse)(struct perf_binaries *binaries, struct cursor *c))
{
	g_autofree u8 *buffer = NULL;
	struct cursor c;
	int err = perf_file_feature(binaries->perf, feature, &buffer, &c);

	if (err)
		return err;
	while (c.left && !c.overrun)
		parse(binaries, &c);
	if (c.overrun)
		return fail(EINVAL, "%s: feature section %d is damaged", binaries->perf->file->path,
			    feature);
	return 0;
}

int perf_binaries_read_features(struct perf_binaries *binaries)
{
	int err = read_feature(binaries, FEATURE_BUILD_ID, parse_build_id);

	err = err ?: read_feature(binaries, FEATURE_OSRELEASE, parse_release);
	return err ?: read_feature(binaries, FEATURE_SIMPLEPERF_FILES, parse_simpleperf_file);
}

void perf_binaries_add_mapping(struct perf_binaries *binaries, struct perf_record *record,
			       struct perf_mapping *mapping)
{
	bool executable = !(record->misc & PERF_RECORD_MISC_MMAP_DATA);
	struct cursor *c = &record->body;
	const char *name;
	u64 inode = 0;

	mapping->kernel = (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
	mapping->start = cursor_u64(c);
	mapping->end = add_saturating(mapping->start, cursor_u64(c));
	mapping->offset = cursor_u64(c);
	if (record->type == PERF_RECORD_MMAP2) {
		struct cursor identity = cursor_take(c, 3 * sizeof(u64));

		if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
			u8 size = cursor_u32(&identity);

			build_id_set(&mapping->build_id, identity.at, size);
		} else {
			/*
			 * Skip the device number: /proc and the kernel's records can disagree on
			 * it.
			 */
			cursor_u64(&identity);
			inode = cursor_u64(&identity);
		}
		executable = (cursor_u64(c) & PROT_EXEC) || mapping->kernel;
	}
	name = cursor_string(c);
	if (!executable || c->overrun)
		return;
	mapping->path = find_or_add_path(binaries, name);
	mapping->path->ambiguous |= inode && mapping->path->inode && inode != mapping->path->inode;
	mapping->path->inode = inode ?: mapping->path->inode;
	if (mapping->kernel && g_str_has_prefix(name, KERNEL_PATH)) {
		binaries->kernel_symbol = mapping->path->name + strlen(KERNEL_PATH);
		binaries->kernel_address = mapping->offset ?: mapping->start;
	}
}

const char *perf_binaries_kernel_symbol(const struct perf_binaries *binaries, u64 *address)
{
	*address = binaries->kernel_address;
	return binaries->kernel_symbol;
}

/*
 * Finds the offset of the kernel's mapping from .text, or returns false. The
 * mapping's name ends with a symbol. The symbol's address is the mapping's offset
 * or, if that is 0, its start.
 */
static bool find_kernel_offset(const struct perf_binaries *binaries,
			       const struct perf_mapping *mapping, u64 *offset)
{
	const char *symbol = mapping->path->name + strlen(KERNEL_PATH);
	u64 text = mapping->offset ?: mapping->start;

	if (g_str_equal(symbol, "_text") && binaries->head_size_known)
		text += KERNEL_HEAD_SIZE;
	else if (!g_str_equal(symbol, "_stext"))
		return false;
	*offset = mapping->start - text;
	return true;
}

static bool names_a_file(const char *name)
{
	static const char *const anonymous[] = { "//", "/dev/", "/memfd:", "/SYSV",
						 "/anon_hugepage" };

	for (size_t i = 0; i < ARRAY_SIZE(anonymous); i++)
		if (g_str_has_prefix(name, anonymous[i]))
			return false;
	return *name == '/' || g_str_equal(name, "[vdso]");
}

struct region perf_binaries_resolve(struct perf_binaries *binaries,
				    const struct perf_mapping *mapping, struct spaces *spaces)
{
	struct region region = { mapping->start, mapping->end, REGION_NAMELESS, NULL,
				 mapping->offset };
	struct perf_path *path = mapping->path;
	struct binary binary = { .type = BINARY_ELF };
	bool known;

	if (!mapping->kernel) {
		known = names_a_file(path->name);
	} else if (g_str_has_prefix(path->name, KERNEL_PATH)) {
		known = find_kernel_offset(binaries, mapping, &region.offset);
		binary.type = BINARY_KERNEL;
		path = find_or_add_path(binaries, KERNEL_PATH);
	} else {
		/* Linux perf gives only where a module starts, and .text need not come first. */
		known = path->has_text_offset;
		binary.type = BINARY_MODULE;
		region.offset = path->text_offset;
	}
	if (!known)
		return region;

	if (path->ambiguous && !mapping->build_id.size) {
		if (!path->warned)
			pr_warn("%s: %s named several files, so its trace is left out; record with --buildid-mmap",
				binaries->perf->file->path, path->name);
		path->warned = true;
		region.kind = REGION_AMBIGUOUS;
		return region;
	}
	binary.path = path->name;
	binary.build_id = mapping->build_id.size ? mapping->build_id : path->build_id;
	region.kind = REGION_BINARY;
	region.binary = spaces_binary(spaces, &binary);
	return region;
}
