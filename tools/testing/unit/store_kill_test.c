// SPDX-License-Identifier: GPL-2.0
/*
 * Kills processing, folding, reporting and uploading at each system call in turn, and checks the
 * recovery.
 */
#include <unistd.h>

#include "commands.h"
#include "data_dir.h"
#include "killer.h"
#include "service/upload.h"
#include "store/fold.h"
#include "store/journal.h"
#include "store/process.h"
#include "store/report.h"

#include "support.h"

static struct spinner *spinner;

static int process_and_fold(const struct store *store)
{
	const struct load_options *options = default_load_options();
	struct process_counts counts = {};
	int lock = journal_lock_output(store), err = MIN(lock, 0);

	err = err ?: process_held_traces(store, options);
	err = err ?: process_new_traces(store, options, &counts);
	err = err ?: fold_profiles(store, options);
	journal_unlock(lock);
	return err;
}

static void run_worker(const void *store)
{
	process_and_fold(store);
}

static void run_report(const void *store)
{
	const char *helper = getenv("PROFCOLLECTCTL");

	if (helper)
		execl(helper, helper, "report", NULL);
}

static void kill_at_each_call(void (*fn)(const void *store), enum victim victim)
{
	unsigned int call = 0;

	for (bool killed = true; killed; call++) {
		const struct store *store = data_dir_new();
		g_autoptr(GArray) reports = NULL;

		/* With these sizes, a lost trace and a repeated trace cannot cancel out. */
		data_dir_add(store, "a", 1, spinner, NULL);
		data_dir_add(store, "b", 10, spinner, NULL);
		/* A new program cannot change the store before it names the directory. */
		killed = run_killed_at_from(fn == run_report ? store->path : NULL, fn, store, call,
					    victim);

		assert_int_equal(process_and_fold(store), 0);
		if (data_dir_instructions(store) != 11)
			fail_msg("%" PRIu64 " instructions after a kill at call %u",
				 data_dir_instructions(store), call);
		assert_int_equal(data_dir_count(store, OUTPUT_DIR, PROFILE_SUFFIX), 1);
		assert_int_equal(data_dir_count(store, TRACE_DIR, ""), 0);
		assert_int_equal(data_dir_count(store, HELD_DIR, ""), 0);

		assert_int_equal(report_list(store, &reports), 0);
		assert_true(killed || reports->len == (fn == run_report));
		store_for_each(report, reports) {
			g_autofree char *path = store_path(store, report->name);

			assert_int_equal(file_instructions(path), 11);
		}
	}
	print_message("killed at each of %u system calls\n", call - 1);
	assert_true(call > 100);
}

static void killing_a_report_loses_and_repeats_nothing(void **state)
{
	kill_at_each_call(run_report, KILL_ALL);
}

static void killing_the_worker_or_its_decoder_loses_and_repeats_nothing(void **state)
{
	kill_at_each_call(run_worker, KILL_CALLER);
}

static void upload(const struct store *store)
{
	g_autofree char *url = g_strdup_printf("file://%s/bucket", store->path);

	upload_run(&(struct upload){ url, .nr_attempts = 1 }, store, default_load_options());
}

static void run_upload(const void *store)
{
	upload(store);
}

static void killing_an_upload_loses_and_repeats_nothing(void **state)
{
	unsigned int call = 0;

	for (bool killed = true; killed; call++) {
		const struct store *store = data_dir_new();
		struct process_counts counts = {};
		u64 sum = 0;

		data_dir_add(store, "a", 1, spinner, NULL);
		assert_int_equal(process_new_traces(store, default_load_options(), &counts), 0);
		killed = run_killed_at(run_upload, store, call, KILL_ALL);
		data_dir_add(store, "b", 10, spinner, NULL);
		assert_int_equal(process_and_fold(store), 0);
		upload(store);
		for (const char *const *object =
			     glob_paths(argf("%s/bucket/*/*/*.zip", store->path));
		     *object; object++)
			sum += file_instructions(*object);
		if (sum != 11)
			fail_msg("%" PRIu64 " instructions after a kill at call %u", sum, call);
	}
	print_message("killed at each of %u system calls\n", call - 1);
	assert_true(call > 100);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(killing_a_report_loses_and_repeats_nothing),
		cmocka_unit_test(killing_an_upload_loses_and_repeats_nothing),
		cmocka_unit_test(killing_the_worker_or_its_decoder_loses_and_repeats_nothing),
	};

	/* Thousands of fsync() calls are slow on a disk. SIGKILL loses no data on tmpfs either. */
	setenv("TMPDIR", "/dev/shm", true);
	spinner = spinner_build();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
