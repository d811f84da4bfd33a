// SPDX-License-Identifier: GPL-2.0
#include "emulated.h"

#include <stdio.h>

#include "export/export.h"
#include "symbols/elf_file.h"
#include "text.h"

#include "support.h"

#define MAX_MAPPINGS 8

struct mapping {
	struct binary_profile *entry;
	struct image *image;
	u64 bias; /* the run-time address minus the link-time address */
};

/* One of QEMU's translation blocks. Unlike a basic block, it need not end in a branch. */
struct qemu_block {
	u64 first; /* the addresses of the first and last instructions */
	u64 last;
	u32 last_word; /* the encoding of the last instruction */
};

/* The state of the parser of QEMU's log. */
struct replay {
	const char *dir;
	struct profile *profile;
	u32 context; /* a node of the profile's contexts */
	struct mapping mappings[MAX_MAPPINGS];
	int nr_mappings;
	char *opened; /* the file that the dynamic linker is loading */
	bool mapping_code; /* an mmap() of @opened's code has begun; a later line has the result */
	GHashTable *blocks; /* first address -> struct qemu_block */
	struct qemu_block *translating; /* the block whose instructions are being listed */
	struct qemu_block running; /* the block that was entered last */
	u64 range_start;
};

enum ending { ENDS_MID_RANGE, ENDS_CONDITIONAL, ENDS_DIRECT, ENDS_INDIRECT, ENDS_ISB, ENDS_SVC };

static enum ending classify_ending(u32 word)
{
	if ((word & 0x7c000000) == 0x14000000)
		return ENDS_DIRECT;
	if ((word & 0xff000000) == 0x54000000 || (word & 0x7c000000) == 0x34000000)
		return ENDS_CONDITIONAL;
	if ((word & 0xfe000000) == 0xd6000000)
		return ENDS_INDIRECT;
	if ((word & 0xfffff0ff) == 0xd50330df)
		return ENDS_ISB;
	return (word & 0xffe0001f) == 0xd4000001 ? ENDS_SVC : ENDS_MID_RANGE;
}

/* @address is the run-time address of the binary's code, or of the code's first page. */
static void add_mapping(struct replay *replay, const char *path, u64 address)
{
	struct mapping *mapping = &replay->mappings[replay->nr_mappings++];
	struct elf_file *file = elf_file_open_path(path);
	struct binary binary = { .path = (char *)path };
	const char *why;

	assert_true(replay->nr_mappings <= MAX_MAPPINGS);
	assert_non_null(file);
	binary.build_id = file->build_id;
	mapping->image = image_read(file, &binary, &why);
	assert_non_null(mapping->image);
	mapping->entry = profile_get_binary(replay->profile, &binary);
	mapping->bias = (address & ~0xfffULL) - (mapping->image->segments->address & ~0xfffULL);
	elf_file_close(file);
}

static const struct mapping *mapping_at(const struct replay *replay, u64 address)
{
	for (int i = 0; i < replay->nr_mappings; i++)
		if (image_segment_at(replay->mappings[i].image, address - replay->mappings[i].bias))
			return &replay->mappings[i];
	return NULL;
}

static void count_in_context(const struct replay *replay, const struct mapping *mapping,
			     enum count_kind kind, u64 from, u64 to)
{
	struct stacks *contexts = replay->profile->contexts;
	struct site site = { SITE_COUNT, mapping->entry->binary,
			     NULL,	 from,
			     to,	 kind < NR_RANGE_KINDS ? (to - from) / 4 + 1 : 0,
			     kind };

	counts_add(&contexts->counts, replay->context, stacks_add_site(contexts, &site), 1);
}

static void follow_calls(struct replay *replay)
{
	const struct mapping *from = mapping_at(replay, replay->running.last);
	struct stacks *contexts = replay->profile->contexts;
	struct site site = { SITE_LABEL, .name = "elsewhere" };
	u32 word = replay->running.last_word;

	if (from)
		site = (struct site){ SITE_CALL, from->entry->binary,
				      .number = replay->running.last - from->bias };
	if (word >> 26 == 0x25 || word >> 16 == 0xd63f) /* BL, BLR */
		replay->context = stacks_add_child(contexts, replay->context, &site);
	else if (word >> 16 == 0xd65f &&
		 stacks_site(contexts, replay->context)->kind != SITE_THREAD)
		replay->context = stacks_node(contexts, replay->context)->parent;
}

static void count_range(const struct replay *replay, enum ending end, u64 next)
{
	const struct mapping *from = mapping_at(replay, replay->running.last);
	const struct mapping *to = mapping_at(replay, next);
	bool taken = end == ENDS_DIRECT || end == ENDS_INDIRECT ||
		     (end == ENDS_CONDITIONAL && next != replay->running.last + 4);
	enum count_kind kind = taken ? COUNT_TAKEN : end == ENDS_SVC ? COUNT_CUT : COUNT_NOT_TAKEN;
	u64 first, last;

	if (to && to != from)
		counts_add(&to->entry->counts[COUNT_ENTRIES], 0, next - to->bias, 1);
	if (!from)
		return;
	first = replay->range_start - from->bias;
	last = replay->running.last - from->bias;
	from->entry->instructions += (last - first) / 4 + 1;
	counts_add(&from->entry->counts[kind], first, last, 1);
	count_in_context(replay, from, kind, first, last);
	if (end == ENDS_INDIRECT)
		count_in_context(replay, from, COUNT_INDIRECT, last,
				 to == from ? next - from->bias : 0);
	if (taken)
		counts_add(
			&from->entry->counts[end == ENDS_INDIRECT ? COUNT_INDIRECT : COUNT_DIRECT],
			last, to == from ? next - from->bias : 0, 1);
}

static void enter_block(struct replay *replay, u64 address)
{
	const struct qemu_block *block = g_hash_table_lookup(replay->blocks, &address);
	enum ending end = classify_ending(replay->running.last_word);

	assert_non_null(block);
	if (end != ENDS_MID_RANGE)
		count_range(replay, end, address);
	follow_calls(replay);
	if (end != ENDS_MID_RANGE || !replay->range_start)
		replay->range_start = address;
	replay->running = *block;
	replay->translating = NULL;
}

static void add_instruction(struct replay *replay, u64 address, u32 word)
{
	if (!replay->translating) {
		replay->translating = g_new(struct qemu_block, 1);
		replay->translating->first = address;
		g_hash_table_replace(replay->blocks, &replay->translating->first,
				     replay->translating);
	}
	replay->translating->last = address;
	replay->translating->last_word = word;
}

static u64 hex_after(const char *line, const char *mark)
{
	const char *at = strstr(line, mark);

	if (!at)
		fail_msg("no \"%s\" in QEMU's line: %s", mark, line);
	return strtoull(at + strlen(mark), NULL, 16);
}

static void read_line(struct replay *replay, const char *line)
{
	if (g_str_has_prefix(line, "Trace ")) {
		enter_block(replay, hex_after(line, "/"));
	} else if (g_str_has_prefix(line, "0x")) {
		add_instruction(replay, hex_after(line, "0x"), hex_after(line, ":"));
	} else if (g_str_has_prefix(line, "start_code")) {
		g_autofree char *path = g_build_filename(replay->dir, "app", NULL);

		add_mapping(replay, path, hex_after(line, "0x"));
	} else if (strstr(line, " openat(")) {
		g_auto(GStrv) parts = g_strsplit(line, "\"", 3);

		g_free(replay->opened);
		replay->opened = g_strdup(parts[1]);
	} else if (strstr(line, " mmap(") && strstr(line, "PROT_EXEC") && replay->opened &&
		   g_str_has_prefix(replay->opened, replay->dir)) {
		replay->mapping_code = true;
	} else if (replay->mapping_code && g_str_has_prefix(line, " = ")) {
		add_mapping(replay, replay->opened, hex_after(line, "="));
		replay->mapping_code = false;
	}
}

struct profile *emulated_profile_with_contexts(const char *dir)
{
	g_autofree char *log_dir = scratch_dir(), *line = NULL;
	g_autofree char *path = g_build_filename(log_dir, "log", NULL);
	struct replay replay = { .dir = dir, .profile = profile_new() };
	size_t size = 0;
	FILE *log;

	run_ok(EMULATOR, "-d", "in_asm,exec,nochain,page,strace", "-D", path, argf("%s/app", dir));
	log = fopen(path, "re");
	g_assert(log);
	remove(path);
	replay.profile->contexts = stacks_new();
	for (int kind = SITE_PROCESS; kind <= SITE_THREAD; kind++)
		replay.context = stacks_add_child(replay.profile->contexts, replay.context,
						  &(struct site){ kind, .name = "app" });
	replay.blocks = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
	while (getline(&line, &size, log) > 0)
		read_line(&replay, line);
	fclose(log);

	for (int i = 0; i < replay.nr_mappings; i++)
		image_free(replay.mappings[i].image);
	g_hash_table_unref(replay.blocks);
	g_free(replay.opened);
	return replay.profile;
}

struct profile *emulated_profile(const char *dir)
{
	struct profile *profile = emulated_profile_with_contexts(dir);

	g_clear_pointer(&profile->contexts, stacks_free);
	return profile;
}

char *sample_build_library(const char *flags)
{
	char *dir = scratch_dir();

	run_ok(SAMPLE_CC, SAMPLE_FLAGS, words(flags), "-fPIC", "-shared",
	       SAMPLE_SOURCES "/shapes.c", "-o", argf("%s/libshapes.so", dir));
	return dir;
}

void sample_build_app(const char *dir, const char *library_dir, const char *compile)
{
	run_ok(compile, "-o", argf("%s/app", dir), "-L", library_dir, "-lshapes",
	       argf("-Wl,-rpath,%s", library_dir));
}

char *sample_build(const char *source, const char *flags, const char *app_flags)
{
	const char *compiler = g_str_has_suffix(source, ".cc") ? SAMPLE_CXX : SAMPLE_CC;
	char *dir = sample_build_library(flags);

	sample_build_app(dir, dir,
			 args(compiler, SAMPLE_FLAGS, words(flags), words(app_flags),
			      argf(SAMPLE_SOURCES "/%s", source)));
	return dir;
}

u64 symbol_address(const char *dir, const char *name, const char *pattern)
{
	return extract_hex(run_ok(in_dir(dir), "llvm-nm-19", name),
			   argf("^([0-9a-f]+) . %s$", pattern));
}

struct binary_profile *profile_entry(const struct profile *profile, const char *name)
{
	g_autoptr(GPtrArray) entries = profile_sorted(profile);

	for (guint i = 0; i < entries->len; i++) {
		struct binary_profile *entry = entries->pdata[i];
		g_autofree char *base = g_path_get_basename(entry->binary->path);

		if (!strcmp(base, name))
			return entry;
	}
	fail_msg("the profile has no %s", name);
}

int export_to(struct profile *profile, const char *format, const char *dir, const char *symdir)
{
	g_autofree char *path = g_strdup_printf("%s/%s/", dir, format);
	struct export_options options = { .images = images_new() };
	int err;

	if (symdir)
		assert_int_equal(images_add_dir(options.images, symdir), 0);
	messages_reset();
	err = export_profile(profile, format_find(format), &options, path);
	images_free(options.images);
	return err;
}
