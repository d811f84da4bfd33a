// SPDX-License-Identifier: GPL-2.0
// board:
// more board: --arch x86_64
// more board: --linux 6.1
// slow board: --trbe
/* Changes this process's mappings during a window, and compares the records with /proc/self/maps. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/shm.h>
#include <sys/syscall.h>

#include "harness.h"
#include "input/capture.h"
#include "load/load.h"

#define PAGE 4096L
#define ARENA_PAGES 32
#define RX (PROT_READ | PROT_EXEC)
#define RW (PROT_READ | PROT_WRITE)
#define ANONYMOUS (MAP_PRIVATE | MAP_ANONYMOUS)

/* The executable mappings that the kernel showed at one moment. */
struct snapshot {
	const char *step;
	u64 time;
	char *text;
};

static GArray *snapshots;

/* Writes regions as text, and joins neighbours that hold the same code. */
struct listing {
	GString *text;
	u64 end;
	char *content;
};

static void list_region(struct listing *listing, u64 start, u64 end, const char *path, u64 offset)
{
	char *content = path ? g_strdup_printf("%s at %" PRIx64, path, start - offset) : "nameless";

	if (listing->end == start && !g_strcmp0(listing->content, content))
		g_string_truncate(listing->text,
				  strrchr(listing->text->str, '-') - listing->text->str);
	else
		g_string_append_printf(listing->text, "%s: %" PRIx64, content, start);
	g_string_append_printf(listing->text, "-%" PRIx64 "\n", end);
	listing->end = end;
	listing->content = content;
}

static void take_snapshot(const char *step)
{
	void *heap_end = sbrk(0);
	g_auto(GStrv) lines = g_strsplit(read_file("/proc/self/maps"), "\n", -1);
	struct listing listing = { g_string_new(NULL) };
	struct snapshot snapshot = { step };

	for (char **line = lines; *line; line++) {
		const char *path = strchr(*line, '/') ?: strstr(*line, "[vdso]");
		char *at = *line;
		u64 start = strtoull(at, &at, 16), end = strtoull(at + 1, &at, 16);

		if (at[3] == 'x' && !strstr(at, "[vsyscall]"))
			list_region(&listing, start, end,
				    path && !strstr(path, "(deleted)") ? path : NULL,
				    strtoull(at + 5, NULL, 16));
	}
	snapshot.time = boot_time();
	snapshot.text = listing.text->str;
	/* The heap can be executable, and this function's own allocations can grow it. */
	if (sbrk(0) != heap_end)
		take_snapshot(step);
	else
		g_array_append_val(snapshots, snapshot);
}

/* Makes a call that must succeed, takes a snapshot, and returns the call's result. */
#define step(call) check_step((void *)(long)(call), #call)

static char *check_step(void *result, const char *text)
{
	if (result == MAP_FAILED)
		fail_case("%s: %m", text);
	take_snapshot(text);
	return result;
}

static int compare_with_snapshots(void *nr_compared, const struct input_part *part)
{
	for (guint i = 0; i < snapshots->len; i++) {
		const struct snapshot *snapshot = &g_array_index(snapshots, struct snapshot, i);
		struct view *view = spaces_view(part->capture->spaces, gettid(), snapshot->time,
						snapshot->time + 1);
		struct listing listing = { g_string_new(NULL) };

		for (size_t j = 0; view && j < view->nr_regions; j++) {
			const struct region *region = &view->regions[j];

			list_region(&listing, region->start, region->end,
				    region->binary ? region->binary->path : NULL, region->offset);
		}
		if (strcmp(listing.text->str, snapshot->text))
			fail_case("after step %u, %s, the kernel has\n%sand the window has\n%s", i,
				  snapshot->step, snapshot->text, listing.text->str);
		++*(unsigned int *)nr_compared;
	}
	return 0;
}

FIXTURE(changes)
{
	int file;
	char *arena; /* addresses that nothing else uses */
};

FIXTURE_SETUP(changes)
{
	create_file("code", g_malloc0(ARENA_PAGES * PAGE), ARENA_PAGES * PAGE);
	self->file = open("code", O_RDWR);
	self->arena = mmap(NULL, ARENA_PAGES * PAGE, PROT_NONE, ANONYMOUS, -1, 0);
	snapshots = g_array_new(false, false, sizeof(struct snapshot));
	load_module(NO_TRIGGERS " provider=sampling sampling_period=600000 exec_trace_freq=100");
	run_ok("true");
	wait_until(in_state("recording"));
}

FIXTURE_TEARDOWN(changes)
{
}

static void expect_window_to_match(struct __test_metadata *_metadata)
{
	struct load_options options = { .images = images_new() };
	unsigned int nr_compared = 0;

	end_exec_window();
	run_ok(CTL, "drain");
	ASSERT_EQ(0, load_parts(only_file(TRACES), &options, compare_with_snapshots, &nr_compared));
	EXPECT_EQ(snapshots->len, nr_compared);
}

TEST_F(changes, each_kind_of_call_is_followed)
{
	char *arena = self->arena, *at;

	at = step(mmap(NULL, 4 * PAGE, RX, MAP_PRIVATE, self->file, PAGE));
	step(munmap(at + PAGE, 1));
	step(mmap(at + PAGE, PAGE, RX | RW, ANONYMOUS, -1, 0)); /* a hint that is taken */
	step(mmap(at, PAGE, RX | RW, ANONYMOUS, -1, 0)); /* and one that is not */
	step(mmap(at + 2 * PAGE, PAGE, RW, ANONYMOUS | MAP_FIXED, -1, 0));
	at = step(mremap(at, PAGE, 8 * PAGE, MREMAP_MAYMOVE));
	step(mremap(at, 8 * PAGE, 2 * PAGE, 0));
	step(mremap(at, 2 * PAGE, 3 * PAGE, 0));
	step(mremap(at, 3 * PAGE, 3 * PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, arena));
	step(madvise(arena + PAGE, PAGE, MADV_DONTDUMP));
	/* The kernel may move a mapping of this size to the boundary of a huge page. */
	at = step(mmap(NULL, 4 << 20, RX | RW, ANONYMOUS, -1, 0));
	step(mremap(at, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_DONTUNMAP, NULL));
	step(mmap(NULL, 4 << 20, RX | RW, MAP_SHARED | MAP_ANONYMOUS, -1, 0));

	at = step(mmap(NULL, 2 * PAGE, RX | RW, MAP_SHARED, self->file, 0));
	step(mremap(at, 0, PAGE, MREMAP_MAYMOVE));
	step(syscall(SYS_remap_file_pages, at, PAGE, 0, 5, 0));

	/* This call fails at the hole, after it has changed the first page. */
	step(munmap(arena + 9 * PAGE, PAGE));
	ASSERT_EQ(-1, mprotect(arena + 8 * PAGE, 3 * PAGE, RX));
	take_snapshot("a failed mprotect()");
	expect_window_to_match(_metadata);
}

TEST_F(changes, shared_segments_are_followed)
{
	int segment = shmget(IPC_PRIVATE, 3 * PAGE, 0700);
	char *at;

	if (segment < 0 && errno == ENOSYS)
		SKIP(return, "the kernel has no System V IPC");
	step(shmat(segment, NULL, SHM_EXEC));
	at = step(shmat(segment, NULL, SHM_EXEC | SHM_RDONLY));
	step(shmdt(at));
	shmctl(segment, IPC_RMID, NULL);
	expect_window_to_match(_metadata);
}

TEST_F(changes, implied_execution_and_executable_stacks_are_followed)
{
	char *page = (char *)((uintptr_t)__builtin_frame_address(0) & -PAGE);

	step(mprotect(page, PAGE, RX | RW | PROT_GROWSDOWN));
	personality(READ_IMPLIES_EXEC);
	step(mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, self->file, 0));
	step(mprotect(self->arena, PAGE, RW));
	step(sbrk(3 * PAGE));
	step(sbrk(-PAGE));
	personality(0);
	expect_window_to_match(_metadata);
}

TEST_F(changes, random_calls_are_followed)
{
	static const int protections[] = { PROT_NONE, RW, RX, RW | PROT_EXEC };
	GRand *random = g_rand_new_with_seed(1);

	for (int i = 0; i < 100; i++) {
		char *at = self->arena + g_rand_int_range(random, 0, ARENA_PAGES - 8) * PAGE;
		char *to = self->arena + g_rand_int_range(random, 0, ARENA_PAGES) * PAGE;
		int protection = protections[g_rand_int_range(random, 0, 4)];
		size_t size = g_rand_int_range(random, 1, 8 * PAGE);

		if (i % 4 == 0) {
			step(mmap(at, size, protection, MAP_PRIVATE | MAP_FIXED, self->file,
				  i % 7 * PAGE));
		} else if (i % 4 == 1) {
			step(mprotect(at, size, protection));
		} else if (i % 4 == 2 && at != to) {
			step(mremap(at, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, to));
			step(mmap(at, PAGE, protection, ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0));
		} else {
			step(mmap(at, size, protection, ANONYMOUS | MAP_FIXED, -1, 0));
		}
	}
	expect_window_to_match(_metadata);
}

TEST_HARNESS_MAIN
