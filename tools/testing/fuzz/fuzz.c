// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fuzz.h"

#include "load/load.h"
#include "export/call_trace.h"
#include "export/export.h"

static void discard_message(const char *message)
{
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	if (!getenv("FUZZ_VERBOSE"))
		g_set_printerr_handler(discard_message);
	return 0;
}

const char *fuzz_file(const void *data, size_t size)
{
	static char path[32];
	static int fd = -1;

	if (fd < 0) {
		fd = memfd_create("input", MFD_CLOEXEC);
		snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	}
	if (ftruncate(fd, size) || pwrite(fd, data, size, 0) != (ssize_t)size)
		g_error("%s: %s", path, g_strerror(errno));
	return path;
}

/* Reads every byte, so that ASan checks the whole buffer. */
static void read_bytes(const void *data, size_t size)
{
	for (size_t i = 0; i < size; i++)
		(void)((const volatile u8 *)data)[i];
}

static void check_view(const struct spaces *spaces, u32 tid, const struct chunk *chunk)
{
	struct view *view = spaces_view(spaces, tid, chunk->from, chunk->until);

	if (!view)
		return;
	read_bytes(view->thread.comm, strlen(view->thread.comm));
	for (size_t i = 0; i < view->nr_regions; i++) {
		const struct region *region = &view->regions[i];

		g_assert_cmpuint(region->start, <, region->end);
		g_assert_true(!i || region[-1].end <= region->start);
		g_assert_true(view_find(view, region->end - 1) == region);
		if (region->kind == REGION_BINARY)
			read_bytes(region->binary->path, strlen(region->binary->path));
	}
	view_free(view);
}

static int check_chunk(void *spaces, const struct chunk *chunk)
{
	read_bytes(chunk->unit, sizeof(*chunk->unit));
	read_bytes(chunk->data, chunk->size);
	check_view(spaces, chunk->tid, chunk);
	/* Packets may name any thread, so also check the threads that occur in the seeds. */
	for (u32 tid = 1; tid <= 3; tid++)
		check_view(spaces, tid, chunk);
	return 0;
}

static int check_capture(void *context, struct capture *capture)
{
	struct totals totals = {};

	for (size_t i = 0; i < capture->nr_streams; i++)
		capture->read_stream(capture, i, check_chunk, capture->spaces, &totals);
	capture->free(capture);
	return 0;
}

static int drop_profile(void *context, struct profile *profile)
{
	profile_free(profile);
	return 0;
}

const struct input_reader fuzz_reader = { .capture = check_capture, .profile = drop_profile };

void fuzz_decode(const char *path)
{
	struct load_options options = { .images = images_new(), .jobs = 1, .keep_timeline = true };
	struct export_options export = { .images = options.images, .inputs_name = "fuzz" };
	struct exporter *calls = NULL;
	struct profile *profile;

	options.calls.keeps_contexts = true;
	if (!call_trace_open(format_find("call-trace"), &export, "/dev/null", &calls)) {
		options.calls.consumer = calls->calls;
		/* This sends the events through the slices. */
		options.calls.min_duration = (struct axis_value){ "fuzz", 1, 1, true, false };
	}
	if (!load_profile(path, &options, &profile)) {
		struct profile *copy = profile_new();

		stacks_merge(&copy->stacks, profile->stacks, 1);
		export_profile(copy, format_find("perfetto"), &export, "/dev/null");
		profile_free(copy);
		export_contexts(profile, format_find("folded"), &export, "/dev/null");
		export_profile(profile, format_find("flamegraph"), &export, "/dev/null");
		profile_free(profile);
	}
	if (calls)
		calls->finish(calls, 0);
	images_free(options.images);
}
