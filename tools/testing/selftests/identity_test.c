// SPDX-License-Identifier: GPL-2.0
// more board:
// slow board: --linux 6.1
// slow board: --trbe
/* Runs code whose recorded path does not lead to it. Its exact counts must still reach a report. */
#include <elf.h>
#include <sys/mount.h>
#include <zlib.h>

#include "harness.h"
#include "load/load.h"
#include "long_window.h"

#define WINDOW "flush_period=0 sink_buffer_size=16M"
#define HELD DATA_DIR "/trace/held/*.etmtrace"
#define COPIES DATA_DIR "/binaries/*"

static struct profile *load_on_host(const char *report)
{
	struct load_options options = { .images = images_new() };
	struct profile *profile;

	if (images_add_dir(options.images, PROGRAMS) || load_profile(report, &options, &profile))
		fail_case("cannot read %s", report);
	return profile;
}

/* The device itself must have decoded everything. */
static u64 reported_rounds(const char *file)
{
	const char *report;

	end_exec_window();
	report = make_report();
	if (count_files(HELD))
		fail_case("a trace is held");
	return nr_rounds(load_on_host(report), file);
}

static void make_dirs(const char *names)
{
	run_ok("mkdir", words(names));
}

/* Runs @script in a mount namespace in which @dir is a new tmpfs. */
static struct job *start_container(const char *dir, const char *script)
{
	return start_job("unshare", "-m", "sh", "-c",
			 argf("mount -t tmpfs none %s && cp " PROGRAMS "/counted %s && %s", dir,
			      dir, script));
}

TEST(program_in_a_running_container_is_found_behind_a_wrong_file)
{
	make_dirs("root");
	copy_file(PROGRAMS "/counted-twin", "root/counted");
	run_ok("mkfifo", "worked", "never");
	open_window(WINDOW);
	start_container("root", "exec root/counted work 900 await worked await never");
	write_file("worked", "");
	EXPECT_EQ(900, reported_rounds("counted"));
}

TEST(program_on_an_overlay_that_has_gone_is_found_in_its_layer)
{
	mount_tmpfs("layers", "4m");
	make_dirs("layers/lower layers/upper layers/work merged");
	copy_file(PROGRAMS "/counted", "layers/lower/counted");
	run_ok("mount", "-t", "overlay", "none", "merged", "-o",
	       "lowerdir=layers/lower,upperdir=layers/upper,workdir=layers/work");
	open_window(WINDOW);
	run_ok("merged/counted", "work", "900");
	wait_until(!umount("merged"));
	EXPECT_EQ(900, reported_rounds("counted"));
}

TEST(program_that_was_replaced_while_it_runs_is_found)
{
	copy_file(PROGRAMS "/counted", "counted");
	run_ok("mkfifo", "worked", "never");
	open_window(WINDOW);
	start_job(words("./counted work 900 await worked await never"));
	write_file("worked", "");
	copy_file(PROGRAMS "/counted-twin", "new");
	ASSERT_EQ(0, rename("new", "counted"));
	EXPECT_EQ(900, reported_rounds("counted"));
}

TEST(program_that_was_moved_is_found)
{
	make_dirs("elsewhere");
	copy_file(PROGRAMS "/counted", "counted");
	open_window(WINDOW);
	run_ok("./counted", "work", "900");
	end_exec_window();
	ASSERT_EQ(0, rename("counted", "elsewhere/renamed"));
	EXPECT_EQ(900, reported_rounds("counted"));
}

TEST(running_program_that_never_had_a_path_is_found)
{
	run_ok("mkfifo", "worked", "never");
	open_window(WINDOW);
	run_ok(CTL, "filter", "^/memfd:counted$");
	start_job(words("from-memory " PROGRAMS "/counted-twin work 900 await worked await never"));
	write_file("worked", "");
	EXPECT_EQ(900, reported_rounds("memfd:counted"));
}

/* Writes a copy of "counted-twin" in which @edit has changed each program header. */
static void write_edited(const char *path, void (*edit)(GByteArray *elf, size_t header_at))
{
	const Elf64_Ehdr *header;
	GByteArray *elf;
	size_t size;
	char *data;

	if (!g_file_get_contents(PROGRAMS "/counted-twin", &data, &size, NULL))
		fail_case("cannot read counted-twin");
	header = (const void *)data;
	elf = g_byte_array_append(g_byte_array_new(), (u8 *)data, size);
	for (size_t i = 0; i < header->e_phnum; i++)
		edit(elf, header->e_phoff + i * sizeof(Elf64_Phdr));
	create_file(path, elf->data, elf->len);
}

static void hide_note(GByteArray *elf, size_t header_at)
{
	Elf64_Phdr *header = (void *)(elf->data + header_at);

	if (header->p_type == PT_NOTE)
		header->p_type = PT_NULL;
}

/* Returns the rounds that the host finds, with only the original of a program that has gone. */
static u64 rounds_of_edited(void (*edit)(GByteArray *elf, size_t header_at))
{
	write_edited("counted-edited", edit);
	open_window(WINDOW);
	run_ok("./counted-edited", "work", "900");
	end_exec_window();
	run_ok(CTL, "drain");
	create_file("counted-edited", "", 0);
	return nr_rounds(load_on_host(only_file(TRACES)), "counted-edited");
}

/* Go's linker can leave it there. */
TEST(build_id_outside_any_note_segment_is_found)
{
	EXPECT_EQ(900, rounds_of_edited(hide_note));
}

/* As patchelf does, puts the code at another offset in the file, and keeps the build ID. */
static void move_code(GByteArray *elf, size_t header_at)
{
	Elf64_Phdr *header = (void *)(elf->data + header_at);
	size_t offset = (elf->len | 0xffff) + 1, size = header->p_filesz;

	if (header->p_type != PT_LOAD || !(header->p_flags & PF_X))
		return;
	/* The segment starts with the program headers, which the kernel expects to be mapped. */
	header->p_offset = offset;
	((Elf64_Ehdr *)elf->data)->e_phoff += offset;
	g_byte_array_set_size(elf, offset + size);
	memcpy(elf->data + offset, elf->data, size);
}

TEST(code_that_was_moved_within_its_file_is_decoded_with_the_original)
{
	EXPECT_EQ(900, rounds_of_edited(move_code));
}

static void append_number(GByteArray *bytes, u64 value, size_t size)
{
	g_byte_array_append(bytes, (const u8 *)&value, size);
}

/* Appends the fields that a member's local and central headers share. */
static void append_member_fields(GByteArray *zip, const char *name, const char *data, size_t size,
				 size_t extra_size)
{
	append_number(zip, 10, 2); /* the version needed */
	append_number(zip, 0, 8); /* flags, method and time */
	append_number(zip, crc32(0, (const u8 *)data, size), 4);
	append_number(zip, size << 32 | size, 8);
	append_number(zip, extra_size << 16 | strlen(name), 4);
}

/* Stores @library at @offset, as Android's zipalign does. */
static void write_apk(const char *path, const char *name, const char *library, size_t offset)
{
	size_t size, padding = offset - 30 - strlen(name), directory;
	GByteArray *zip = g_byte_array_new();
	char *data;

	if (!g_file_get_contents(library, &data, &size, NULL))
		fail_case("cannot read %s", library);
	append_number(zip, 0x04034b50, 4);
	append_member_fields(zip, name, data, size, padding);
	g_byte_array_append(zip, (const u8 *)name, strlen(name));
	g_byte_array_append(zip, g_malloc0(padding), padding);
	g_byte_array_append(zip, (const u8 *)data, size);

	directory = zip->len;
	append_number(zip, 0x000a02014b50, 6);
	append_member_fields(zip, name, data, size, 0);
	g_byte_array_append(zip, g_malloc0(14), 14); /* comment, disk, attributes and offset */
	g_byte_array_append(zip, (const u8 *)name, strlen(name));
	size = zip->len - directory;
	append_number(zip, 0x06054b50, 8);
	append_number(zip, 0x00010001, 4);
	append_number(zip, directory << 32 | size, 8);
	append_number(zip, 0, 2);
	create_file(path, zip->data, zip->len);
}

TEST(library_in_a_stored_zip_is_named_and_decoded)
{
	const char *library = PROGRAMS "/libcounted.so";
	struct job *app;

	write_apk("app.apk", "lib/arm64-v8a/counted.so", library, 8192);
	run_ok("unzip", "-tq", "app.apk");
	run_ok("mkfifo", "mapped", "go");
	app = start_job("counted", "remap", library, "app.apk", "8192",
			words("await mapped await go"), "dlopen", library, "900");
	write_file("mapped", "");
	open_window(WINDOW);
	write_file("go", "");
	assert_job_succeeds(app, 0);
	EXPECT_EQ(900, reported_rounds("counted.so"));
	assert_contains(run_ok(CTL, "summary", make_report()),
			"/app.apk!/lib/arm64-v8a/counted.so");
}

TEST(trace_of_a_container_that_has_gone_is_finished_on_the_host)
{
	const char *report;

	make_dirs("root");
	load_module(NO_TRIGGERS " sampling_period=600000 " WINDOW);
	run_ok(CTL, "filter", "root/counted");
	set_knob("exec_trace_freq", "100");
	assert_job_succeeds(start_container("root", "root/counted work 900"), 0);
	end_exec_window();
	assert_refused("--with-traces", CTL, "report");
	report = last_line(run_ok(CTL, "report", "--with-traces"));
	EXPECT_EQ(900, nr_rounds(load_on_host(report), "counted"));
}

TEST(partial_profile_and_its_held_trace_count_once)
{
	struct profile *profile;

	copy_file(PROGRAMS "/counted-fixed", "counted-gone");
	open_window(WINDOW);
	run_ok("./counted-gone", "work", "90");
	run_ok("counted", "work", "900");
	end_exec_window();
	ASSERT_EQ(0, remove("counted-gone"));
	profile = load_on_host(last_line(run_ok(CTL, "report", "--with-traces")));
	EXPECT_EQ(1, count_files(HELD));
	EXPECT_EQ(90, nr_rounds(profile, "counted-gone"));
	EXPECT_EQ(900, nr_rounds(profile, "counted"));
	EXPECT_EQ(1, profile->totals.value[TOTAL_WINDOWS]);
}

TEST(daemon_keeps_a_binary_that_goes_before_its_trace_is_decoded)
{
	struct job *daemon;

	copy_file(PROGRAMS "/counted-fixed", "counted-gone");
	load_module(NO_TRIGGERS " sampling_period=600000 " WINDOW);
	run_ok(CTL, "filter", "/counted-gone");
	/* The machine is never that idle, so the daemon does not decode. */
	start_job("busy", "split", "600000");
	daemon = start_job(CTL, "daemon", "--idle-percent", "100");
	set_knob("exec_trace_freq", "100");
	run_ok("./counted-gone", "work", "900");
	end_exec_window();
	wait_until(count_files(COPIES));
	assert_job_succeeds(daemon, SIGTERM);
	copy_file(PROGRAMS "/counted-twin", "counted-gone");
	EXPECT_EQ(1, count_files(TRACES));
	EXPECT_EQ(900, reported_rounds("counted-gone"));
	run_ok(CTL, "reset");
	EXPECT_EQ(0, count_files(COPIES));
}

TEST(two_builds_at_one_path_are_told_apart)
{
	static const char *const builds[] = { PROGRAMS "/counted-fixed", PROGRAMS "/counted-twin" };
	const char *summary, *id;

	open_window(WINDOW);
	for (size_t i = 0; i < ARRAY_SIZE(builds); i++) {
		copy_file(builds[i], "counted");
		run_ok("./counted", "work", "90");
		/* The worker has read a file once its path is no longer held. */
		g_usleep(scale_duration(200) * 1000UL);
		ASSERT_EQ(0, rename("counted", argf("build%zu", i)));
	}
	end_exec_window();
	summary = run_ok(CTL, "summary", "--symdir", PROGRAMS, make_report());
	id = strstr(summary, "/counted [build ");
	ASSERT_NE(NULL, id);
	id = g_strndup(id + strlen("/counted [build "), 12);
	EXPECT_EQ(1, count_occurrences(run_ok(CTL, "inject", "-i", make_report(), "--symdir",
					      PROGRAMS, "--build-id", id, "-o", "-"),
				       "/counted"));
}

TEST_HARNESS_MAIN
