// SPDX-License-Identifier: GPL-2.0
#include "data_dir.h"

#include "commands.h"
#include "kernel/knobs.h"
#include "symbols/elf_file.h"
#include "trace_file.h"

#include "support.h"

struct spinner *spinner_build(void)
{
	struct spinner *spinner = g_new0(struct spinner, 1);
	g_autofree char *dir = scratch_dir();
	struct elf_file *file;
	struct image *image;
	const char *why;

	spinner->binary.path = g_build_filename(dir, "spinner", NULL);
	run_ok("aarch64-linux-gnu-gcc", words("-x assembler - -nostdlib -static"),
	       "-Wl,--build-id=uuid", "-o", spinner->binary.path,
	       stdin_text(".globl _start\n_start: b _start\n"));
	file = elf_file_open_path(spinner->binary.path);
	assert_non_null(file);
	spinner->binary.build_id = file->build_id;
	image = image_read(file, &spinner->binary, &why);
	assert_non_null(image);
	spinner->segment = image->segments[0];
	image_free(image);
	elf_file_close(file);
	return spinner;
}

void spinner_free(struct spinner *spinner)
{
	g_free(spinner->binary.path);
	g_free(spinner);
}

const struct store *data_dir_new(void)
{
	g_autofree char *dir = NULL;
	static struct store *store;

	/* The commands under test would drain a real module's ring into a scratch directory. */
	if (module_permitted()) {
		print_message(
			"the module is loaded: run this test as a user with no access to it\n");
		skip();
	}
	dir = scratch_dir();
	store_close(store);
	assert_int_equal(store_open(dir, &store), 0);
	setenv("PROFCOLLECT_DIR", dir, true);
	return store;
}

/* Appends an address packet with thread @tid's context, and a taken atom for each instruction. */
static void append_loop_packets(GByteArray *packets, u64 address, u32 tid,
				unsigned int instructions)
{
	const struct __attribute__((packed)) {
		u8 trace_on, header, low[2];
		u16 middle;
		u32 high;
		u8 context;
		u32 tid;
	} start = {
		0x04,	       0x85,	      { address >> 2 & 0x7f, address >> 9 & 0x7f },
		address >> 16, address >> 32, 0xb0,
		tid,
	};

	g_byte_array_append(packets, (const u8 *)&start, sizeof(start));
	while (instructions--)
		g_byte_array_append(packets, (const u8[]){ 0xf7 }, 1);
}

static u32 nr_windows;

s64 data_dir_next_time(void)
{
	return (s64)(TRACE_FILE_EPOCH / NSEC_PER_SEC) + 60L * nr_windows;
}

void data_dir_add(const struct store *store, const char *stem, unsigned int instructions, ...)
{
	static const u8 synchronisation[] = { [11] = 0x80, 0x01, 0x00 };
	g_autoptr(GByteArray) packets = g_byte_array_new();
	g_autoptr(trace_file_t) t = trace_file_new();
	g_autofree char *name = store_trace_name(stem);
	const u64 time = 60 * NSEC_PER_SEC * nr_windows;
	const struct spinner *spinner;
	va_list programs;

	g_byte_array_append(packets, synchronisation, sizeof(synchronisation));
	t->window = nr_windows++;
	trace_file_begin(t, PROFCOLLECT_TRIGGER_MANUAL, time + 1);
	trace_file_sources(t, 1);
	va_start(programs, instructions);
	for (u32 id = 1; (spinner = va_arg(programs, const struct spinner *)); id++) {
		const struct segment *code = &spinner->segment;
		u32 file = trace_file_binary(t, &spinner->binary);

		trace_file_thread(t, 1, id, id, "spinner");
		trace_file_map(t, (struct profcollect_map){ 1, code->address,
							    code->address + code->size,
							    code->offset, id, file });
		append_loop_packets(packets, code->address + code->size - 4, id, instructions);
	}
	va_end(programs);
	trace_file_trace(t, (struct profcollect_trace){ .from = time + 2, .until = time + 3 },
			 packets->data, packets->len);
	trace_file_end(t, time + 4);
	assert_int_equal(store_write(store, name, t->bytes->data, t->bytes->len), 0);
}

char *data_dir_add_report(const struct store *store, s64 seconds)
{
	/* A version 1 UUID counts tenths of a microsecond since 15 October 1582. */
	u64 ticks = (seconds + 12219292800) * 10000000;
	char *name = g_strdup_printf(REPORT_DIR "/%08x-%04x-1%03x-8000-010203040506.zip",
				     (u32)ticks, (u16)(ticks >> 32), (u16)(ticks >> 48));

	assert_int_equal(store_write(store, name, "", 0), 0);
	return name;
}

unsigned int data_dir_count(const struct store *store, const char *dir, const char *suffix)
{
	g_autoptr(GArray) files = NULL;

	assert_int_equal(store_list(store, dir, suffix, &files), 0);
	return files->len;
}

const struct load_options *default_load_options(void)
{
	static struct load_options options = { .jobs = 1 };

	options.images = options.images ?: images_new();
	return &options;
}

u64 file_instructions(const char *path)
{
	g_autoptr(GPtrArray) entries = NULL;
	struct profile *profile;
	u64 sum = 0;

	assert_int_equal(load_profile(path, default_load_options(), &profile), 0);
	entries = profile_sorted(profile);
	for (guint i = 0; i < entries->len; i++)
		sum += ((struct binary_profile *)entries->pdata[i])->instructions;
	profile_free(profile);
	return sum;
}

u64 data_dir_instructions(const struct store *store)
{
	g_autoptr(GArray) files = NULL;
	u64 sum = 0;

	assert_int_equal(store_list(store, OUTPUT_DIR, PROFILE_SUFFIX, &files), 0);
	store_for_each(file, files) {
		g_autofree char *path = store_path(store, file->name);

		sum += file_instructions(path);
	}
	return sum;
}
