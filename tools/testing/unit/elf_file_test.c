// SPDX-License-Identifier: GPL-2.0
/* Opening an ELF file that is a byte range of a larger file. The ELF file is this program. */
#include "symbols/elf_file.h"

#include <elfutils/libdw.h>
#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include "symbols/search.h"

#include "support.h"

#define PROGRAM "/proc/self/exe"
#define MEMBER_NAME "archive!/program"
/* The container is the program between two runs of filler. An odd offset has no alignment. */
#define PREFIX_SIZE 4099
#define SUFFIX_SIZE 777
#define CONTAINER_MTIME_SECONDS 1000000000

static struct elf_file *alone;
static char *contents;
static size_t size;
static char *container;

static int open_container(void)
{
	int fd = open(container, O_RDONLY | O_CLOEXEC);

	assert_true(fd >= 0);
	return fd;
}

static struct elf_file *open_range(u64 offset, u64 length)
{
	struct elf_file *file = elf_file_open(MEMBER_NAME, open_container(), offset, length);

	assert_non_null(file);
	return file;
}

static int open_program_alone(void **state)
{
	g_autofree char *dir = scratch_dir();

	container = g_build_filename(dir, "archive", NULL);
	alone = elf_file_open_path(PROGRAM);
	return !alone || !alone->elf || !g_file_get_contents(PROGRAM, &contents, &size, NULL);
}

static int close_program_alone(void **state)
{
	elf_file_close(alone);
	g_free(contents);
	g_free(container);
	return 0;
}

/* Writes the container afresh, and makes the program inside it the test's state. */
static int open_member(void **state)
{
	const struct timespec times[] = { { .tv_nsec = UTIME_OMIT },
					  { CONTAINER_MTIME_SECONDS, 0 } };
	size_t total = PREFIX_SIZE + size + SUFFIX_SIZE;
	g_autofree char *bytes = g_strnfill(total, 'x');

	memcpy(bytes + PREFIX_SIZE, contents, size);
	assert_true(g_file_set_contents_full(container, bytes, total, G_FILE_SET_CONTENTS_NONE,
					     0600, NULL));
	assert_int_equal(utimensat(AT_FDCWD, container, times, 0), 0);
	*state = open_range(PREFIX_SIZE, size);
	return 0;
}

static int close_member(void **state)
{
	elf_file_close(*state);
	return 0;
}

static void test_same_identity(void **state)
{
	const struct elf_file *member = *state;

	assert_string_equal(member->path, MEMBER_NAME);
	assert_int_not_equal(alone->build_id.size, 0);
	assert_memory_equal(&member->build_id, &alone->build_id, sizeof(alone->build_id));
	assert_int_equal(elf_file_crc(alone), crc32_z(0, (const u8 *)contents, size));
	assert_int_equal(elf_file_crc(member), elf_file_crc(alone));
	assert_int_equal(elf_file_mtime(member), CONTAINER_MTIME_SECONDS * NSEC_PER_SEC);
	assert_false(elf_file_changed(member));
}

static void test_same_code(void **state)
{
	const struct binary binary = { .path = PROGRAM };
	const char *why;
	struct image *expected = image_read(alone, &binary, &why);
	struct image *image = image_read(*state, &binary, &why);

	assert_non_null(expected);
	assert_non_null(image);
	assert_int_equal(image->file_size, size);
	assert_int_equal(image->nr_segments, expected->nr_segments);
	for (size_t i = 0; i < image->nr_segments; i++) {
		const struct segment *segment = &image->segments[i];

		assert_int_equal(segment->address, expected->segments[i].address);
		assert_int_equal(segment->offset, expected->segments[i].offset);
		assert_int_equal(segment->size, expected->segments[i].size);
		assert_memory_equal(segment->code, contents + segment->offset, segment->size);
	}
	image_free(image);
	image_free(expected);
}

static void test_same_sections(void **state)
{
	const struct elf_file *member = *state;
	size_t nr_expected, nr_sections;
	GElf_Shdr expected, header;

	assert_int_equal(elf_getshdrnum(alone->elf, &nr_expected), 0);
	assert_int_equal(elf_getshdrnum(member->elf, &nr_sections), 0);
	assert_int_equal(nr_sections, nr_expected);
	for (size_t i = 1; i < nr_sections; i++) {
		Elf_Scn *section = elf_getscn(member->elf, i);
		const Elf_Data *data = elf_rawdata(section, NULL);

		assert_non_null(gelf_getshdr(elf_getscn(alone->elf, i), &expected));
		assert_non_null(gelf_getshdr(section, &header));
		assert_memory_equal(&header, &expected, sizeof(header));
		if (header.sh_type == SHT_NOBITS || !header.sh_size)
			continue;
		assert_non_null(data);
		assert_int_equal(data->d_size, header.sh_size);
		assert_memory_equal(data->d_buf, contents + header.sh_offset, header.sh_size);
	}
	assert_non_null(elf_file_section(member, ".text", &header));
}

static void test_libdw_reads_the_range(void **state)
{
	const struct elf_file *member = *state;
	Dwarf_CFI *tables = dwarf_getcfi_elf(member->elf);
	Dwarf_Frame *frame;

	assert_non_null(tables);
	assert_int_equal(dwarf_cfi_addrframe(tables, member->header.e_entry, &frame), 0);
	free(frame);
	dwarf_cfi_end(tables);
}

static void test_reads_stop_at_the_end_of_the_range(void **state)
{
	const struct elf_file *member = *state;
	g_autofree char *all = elf_file_read(member, 0, size);
	struct elf_file *truncated = open_range(PREFIX_SIZE, alone->header.e_shoff);
	GElf_Shdr header;

	assert_non_null(all);
	assert_memory_equal(all, contents, size);
	assert_null(elf_file_read(member, 0, size + 1));
	assert_null(elf_file_read(member, size, 1));
	assert_null(elf_file_read(member, UINT64_MAX, 2));
	/* The section headers are in the container, but just beyond this range. */
	assert_null(elf_file_section(truncated, ".text", &header));
	elf_file_close(truncated);
}

static void assert_range_refused(u64 offset, u64 length)
{
	int fd = open_container();

	assert_null(elf_file_open(MEMBER_NAME, fd, offset, length));
	assert_int_equal(errno, ERANGE);
	assert_int_equal(fcntl(fd, F_GETFD), -1);
}

static void test_range_beyond_the_end_is_refused(void **state)
{
	u64 total = PREFIX_SIZE + size + SUFFIX_SIZE;
	struct elf_file *file = open_range(PREFIX_SIZE, size + SUFFIX_SIZE);

	elf_file_close(file);
	file = open_range(PREFIX_SIZE, ELF_FILE_TO_END);
	assert_int_equal(file->stat.st_size, size + SUFFIX_SIZE);
	elf_file_close(file);

	assert_range_refused(PREFIX_SIZE, size + SUFFIX_SIZE + 1);
	assert_range_refused(0, total + 1);
	assert_range_refused(total + 1, 0);
	assert_range_refused(total + 1, ELF_FILE_TO_END);
	assert_range_refused(PREFIX_SIZE, UINT64_MAX - 1);
}

static void test_range_outlives_the_container(void **state)
{
	assert_int_equal(truncate(container, 0), 0);
	assert_int_equal(elf_file_crc(*state), elf_file_crc(alone));
	assert_false(elf_file_changed(*state));
}

static void test_whole_file_is_not_copied(void **state)
{
	struct elf_file *file = open_range(0, PREFIX_SIZE + size + SUFFIX_SIZE);

	assert_null(file->elf);
	assert_false(elf_file_changed(file));
	assert_int_equal(truncate(container, 0), 0);
	assert_true(elf_file_changed(file));
	assert_null(elf_file_read(file, 0, 1));
	elf_file_close(file);
}

#define member_test(test) cmocka_unit_test_setup_teardown(test, open_member, close_member)

int main(void)
{
	const struct CMUnitTest tests[] = {
		member_test(test_same_identity),
		member_test(test_same_code),
		member_test(test_same_sections),
		member_test(test_libdw_reads_the_range),
		member_test(test_reads_stop_at_the_end_of_the_range),
		member_test(test_range_beyond_the_end_is_refused),
		member_test(test_range_outlives_the_container),
		member_test(test_whole_file_is_not_copied),
	};

	return cmocka_run_group_tests(tests, open_program_alone, close_program_alone);
}
