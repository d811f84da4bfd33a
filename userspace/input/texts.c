// SPDX-License-Identifier: GPL-2.0
/*
 * All contents are appended to one anonymous file. Each set of patches gets a private mapping of
 * its text, so that it takes memory only for the pages that it changes.
 */
#include "input/texts.h"

#include <elf.h>
#include <endian.h>
#include <sys/mman.h>
#include <unistd.h>

#include "etmtrace/text_file.h"

struct contents {
	u64 position; /* in the anonymous file */
	u32 size;
	u32 received;
	GHashTable *variants; /* GBytes of a layout and its patches -> struct live_code */
};

static GHashTable *by_name; /* text_file_name() -> struct contents */
static int fd;
static u64 file_size;

static int init(void)
{
	if (by_name)
		return 0;
	fd = memfd_create("texts", MFD_CLOEXEC);
	if (fd < 0)
		return fail_errno("cannot keep the kernel's code");
	by_name = g_hash_table_new(g_str_hash, g_str_equal);
	return 0;
}

static struct contents *add_contents(const char *name, u32 size)
{
	struct contents *contents = g_new0(struct contents, 1);

	contents->position = file_size;
	contents->size = size;
	contents->variants = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
						   (GDestroyNotify)g_bytes_unref, NULL);
	file_size += size + -(u64)size % (u64)getpagesize();
	g_hash_table_insert(by_name, g_strdup(name), contents);
	return contents;
}

int texts_add_part(struct record_iter *iter)
{
	const struct text_part_entry *part;
	g_autofree char *name = NULL;
	struct contents *contents;
	struct entry_iter entries;
	union entry entry;
	int err = init();

	record_iter_entries(iter, &entries);
	if (err || !entry_iter_next(&entries, &entry))
		return err;
	part = &entry.text_part;
	name = text_file_name(part->instance, part->text);
	contents = g_hash_table_lookup(by_name, name) ?: add_contents(name, part->size);
	if (part->size != contents->size || part->offset != contents->received ||
	    part->data_size > contents->size - contents->received)
		return 0;
	if (pwrite(fd, part->data, part->data_size, (off_t)(contents->position + part->offset)) !=
	    (ssize_t)part->data_size)
		return fail_errno("cannot keep the kernel's code");
	contents->received += part->data_size;
	return 0;
}

int texts_read(struct input_file *file)
{
	g_autoptr(record_iter_t) iter = NULL;
	struct record record;
	int err = record_iter_new(file, &iter);

	while (!err && (err = record_iter_next(iter, &record)) > 0)
		err = record.type == PROFCOLLECT_RECORD_TEXT_PART ? texts_add_part(iter) : 0;
	return err;
}

static struct contents *find_whole(const char *name)
{
	struct contents *contents = by_name ? g_hash_table_lookup(by_name, name) : NULL;

	return contents && contents->received == contents->size ? contents : NULL;
}

/* A trace may be in trace/ or in trace/held/, or have been copied with the texts' directory. */
static struct contents *find_near(const char *name, const char *trace)
{
	static const char *const ways[] = { "..", "../..", "." };
	g_autofree char *dir = g_path_get_dirname(trace);

	for (size_t i = 0; !find_whole(name) && i < ARRAY_SIZE(ways); i++) {
		g_autofree char *path = g_build_filename(dir, ways[i], TEXTS_DIR, name, NULL);
		g_autoptr(input_file_t) file = NULL;

		if (!access(path, F_OK) && !input_file_open(path, &file))
			texts_read(file);
	}
	return find_whole(name);
}

static struct live_code *make_variant(const struct contents *contents,
				      const struct text_entry *text, const GArray *patches)
{
	u8 *bytes = mmap(NULL, contents->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE,
			 fd, (off_t)contents->position);
	struct live_code *live;

	if (bytes == MAP_FAILED)
		return NULL;
	for (guint i = 0; i < patches->len; i++) {
		const struct patch *patch = &g_array_index(patches, struct patch, i);
		u32 word = htole32(patch->word);

		memcpy(bytes + patch->offset, &word, sizeof(word));
	}
	live = g_new0(struct live_code, 1);
	live->segment = (struct segment){ text->link_address, 0, text->size, bytes };
	live->image = (struct image){
		.path = "the recorded code",
		.fd = -1,
		.segments = &live->segment,
		.nr_segments = 1,
		.first_load_address = text->link_address,
		.text_address = text->link_address,
		.machine = EM_AARCH64,
	};
	/* The code is whole words, which may leave the symbols less aligned than entries must be. */
	live->symbols_size = contents->size - text->size;
	live->symbols = text->size % PROFCOLLECT_RECORD_ALIGN ?
				g_memdup2(bytes + text->size, live->symbols_size) :
				bytes + text->size;
	return live;
}

const struct live_code *texts_find(u64 instance, const struct text_entry *text,
				   const GArray *patches, const char *path)
{
	g_autofree char *name = text_file_name(instance, text->number);
	struct contents *contents = find_near(name, path);
	const u64 layout[] = { text->link_address, text->size };
	g_autoptr(GBytes) key = NULL;
	struct live_code *live;
	GByteArray *bytes;

	if (!contents || text->size > contents->size)
		return NULL;
	bytes = g_byte_array_append(g_byte_array_new(), (const u8 *)layout, sizeof(layout));
	g_byte_array_append(bytes, (const u8 *)patches->data, patches->len * sizeof(struct patch));
	key = g_byte_array_free_to_bytes(bytes);
	live = g_hash_table_lookup(contents->variants, key) ?:
							      make_variant(contents, text, patches);
	if (live)
		g_hash_table_insert(contents->variants, g_bytes_ref(key), live);
	return live;
}
