// SPDX-License-Identifier: GPL-2.0
/* Output files that appear complete or not at all, and exporters that write as inputs are read. */
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/merge.h"
#include "export/export.h"
#include "export/output.h"
#include "files.h"
#include "input/input_list.h"
#include "profiles.h"
#include "random_run.h"

#include "support.h"

#define OLD_TEXT "the old file\n"

/* A directory that holds one file, with OLD_TEXT in it. */
struct destination {
	char *dir;
	char *path;
};

static int make_destination(void **state)
{
	struct destination *to = g_new(struct destination, 1);

	to->dir = scratch_dir();
	to->path = g_build_filename(to->dir, "out", NULL);
	messages_reset();
	*state = to;
	return !g_file_set_contents(to->path, OLD_TEXT, -1, NULL);
}

static int free_destination(void **state)
{
	struct destination *to = *state;

	g_free(to->path);
	g_free(to->dir);
	g_free(to);
	return 0;
}

/* Checks the text of the file, and that no temporary file was left behind. */
static void assert_only_file_holds(const struct destination *to, const char *expected)
{
	g_autoptr(GDir) dir = g_dir_open(to->dir, 0, NULL);

	assert_string_equal(read_file(to->dir, "out"), expected);
	assert_string_equal(g_dir_read_name(dir), "out");
	assert_null(g_dir_read_name(dir));
}

static void test_file_is_replaced_only_by_the_commit(void **state)
{
	const struct destination *to = *state;
	struct output output;
	struct stat status;

	assert_int_equal(chmod(to->path, 0600), 0);
	assert_int_equal(output_open(&output, to->path), 0);
	fputs("new\n", output.file);
	fflush(output.file);
	assert_string_equal(read_file(to->dir, "out"), OLD_TEXT);

	assert_int_equal(output_commit(&output), 0);
	assert_only_file_holds(to, "new\n");
	assert_int_equal(stat(to->path, &status), 0);
	assert_int_equal(status.st_mode & ACCESSPERMS, 0600);
}

static void test_symbolic_link_is_followed(void **state)
{
	const struct destination *to = *state;
	g_autofree char *elsewhere = scratch_dir();
	g_autofree char *link = g_build_filename(elsewhere, "link", NULL);

	assert_int_equal(symlink(to->path, link), 0);
	assert_int_equal(output_write(link, "new\n", 4), 0);
	assert_only_file_holds(to, "new\n");
	assert_true(g_file_test(link, G_FILE_TEST_IS_SYMLINK));
}

static void test_write_error_leaves_the_old_file(void **state)
{
	const struct destination *to = *state;
	static const char data[1 << 16];
	struct rlimit usual;
	int err;

	signal(SIGXFSZ, SIG_IGN);
	getrlimit(RLIMIT_FSIZE, &usual);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ sizeof(data) / 2, usual.rlim_max });
	err = output_write(to->path, data, sizeof(data));
	setrlimit(RLIMIT_FSIZE, &usual);

	assert_int_equal(err, -EFBIG);
	assert_contains(messages(), "/out: File too large");
	assert_only_file_holds(to, OLD_TEXT);
}

static int write_and_fail(const struct profile *profile, const struct export_options *options,
			  FILE *out)
{
	fputs("half of an output", out);
	fflush(out);
	return -EINVAL;
}

static void test_failed_writer_leaves_the_old_file(void **state)
{
	const struct format format = { .name = "failing", .write_profile = write_and_fail };
	const struct destination *to = *state;
	struct profile *profile = profile_random(0);

	assert_int_equal(export_profile(profile, &format, &(struct export_options){}, to->path),
			 -EINVAL);
	assert_only_file_holds(to, OLD_TEXT);
	profile_free(profile);
}

static void test_sum_has_each_whole_input_times_its_weight(void **state)
{
	const struct format *format = format_find("branch-list");
	struct profile *kept = profile_random(1), *unfinished = profile_random(2);
	struct profile *expected = profile_new(), *written;
	const struct export_options options = { .inputs_name = "test" };
	const struct destination *to = *state;
	struct exporter *exporter;

	for (int err = -EIO; err <= 0; err += EIO) {
		assert_int_equal(format->open(format, &options, to->path, &exporter), 0);
		assert_int_equal(exporter->add_part(exporter, unfinished), 0);
		assert_int_equal(exporter->end_input(exporter, 0), 0);
		assert_int_equal(exporter->add_part(exporter, kept), 0);
		assert_int_equal(exporter->end_input(exporter, 3), 0);
		assert_int_equal(exporter->finish(exporter, err), err);
		if (err)
			assert_only_file_holds(to, OLD_TEXT);
	}
	profile_merge(expected, kept, 3);
	written = profile_read_back(to->dir, "out");
	assert_same_profile(written, expected);
	profile_free(written);
	profile_free(expected);
	profile_free(unfinished);
	profile_free(kept);
}

/* Writes a line for each callback as it happens, and one for each series of events. */
struct logging_exporter {
	struct exporter exporter;
	struct call_consumer calls;
	struct output output;
	bool in_events;
	unsigned int parts_until_failure;
};

static void ignore_span(struct call_consumer *calls, const struct call_span *span)
{
}

static void log_events(struct call_consumer *calls, const struct call_event *events,
		       size_t nr_events)
{
	struct logging_exporter *self = container_of(calls, struct logging_exporter, calls);

	if (!self->in_events)
		fprintf(self->output.file, "events\n");
	self->in_events = true;
}

static int log_part(struct exporter *exporter, const struct profile *part)
{
	struct logging_exporter *self = (struct logging_exporter *)exporter;

	self->in_events = false;
	fprintf(self->output.file, "part\n");
	return --self->parts_until_failure ? 0 : -ENOSPC;
}

static int log_input(struct exporter *exporter, u64 weight)
{
	fprintf(((struct logging_exporter *)exporter)->output.file, "weight %" PRIu64 "\n", weight);
	return 0;
}

static int finish_log(struct exporter *exporter, int err)
{
	return output_finish(&((struct logging_exporter *)exporter)->output, err);
}

/* Exports a trace file, a missing file, a stored profile, and the trace file again. */
static int export_log(const char *path, unsigned int parts_until_failure)
{
	struct random_run *run = random_run_new(0, 500);
	g_autofree char *trace = random_run_save(run, run->encoder.bytes, 0);
	g_autofree char *stored = g_build_filename(run->dir, "stored", NULL);
	struct load_options options = { .images = images_new() };
	g_autoptr(GArray) inputs = inputs_new();
	struct logging_exporter log = {
		.exporter = { &log.calls, log_part, log_input, finish_log, false },
		.calls = { ignore_span, log_events, 0 },
		.parts_until_failure = parts_until_failure,
	};
	int err;

	profile_save(profile_random(0), run->dir, "stored");
	inputs_add(inputs, trace, 1);
	inputs_add(inputs, "/nonexistent", 2);
	inputs_add(inputs, stored, 3);
	inputs_add(inputs, trace, 4);
	assert_int_equal(output_open(&log.output, path), 0);
	err = log.exporter.finish(&log.exporter,
				  merge_inputs(inputs, &options, &log.exporter, NULL));
	images_free(options.images);
	random_run_free(run);
	return err;
}

static void test_streaming_exporter_gets_everything_in_order(void **state)
{
	const struct destination *to = *state;

	assert_int_equal(export_log(to->path, UINT_MAX), 0);
	assert_only_file_holds(to, "events\npart\nweight 1\n"
				   "weight 0\n"
				   "part\nweight 3\n"
				   "events\npart\nweight 4\n"
				   "events\n");
}

static void test_aborted_export_leaves_the_old_file(void **state)
{
	const struct destination *to = *state;

	assert_int_equal(export_log(to->path, 2), -ENOSPC);
	assert_only_file_holds(to, OLD_TEXT);
}

#define destination_test(test) \
	cmocka_unit_test_setup_teardown(test, make_destination, free_destination)

int main(void)
{
	const struct CMUnitTest tests[] = {
		destination_test(test_file_is_replaced_only_by_the_commit),
		destination_test(test_symbolic_link_is_followed),
		destination_test(test_write_error_leaves_the_old_file),
		destination_test(test_failed_writer_leaves_the_old_file),
		destination_test(test_sum_has_each_whole_input_times_its_weight),
		destination_test(test_streaming_exporter_gets_everything_in_order),
		destination_test(test_aborted_export_leaves_the_old_file),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
