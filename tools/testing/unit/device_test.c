// SPDX-License-Identifier: GPL-2.0
/*
 * --device, through stand-ins for ssh and adb that run a shell on this machine. "make test-fleet" has
 * the real ones, and a module to record with.
 */
#include <signal.h>

#include "commands.h"
#include "data_dir.h"
#include "files.h"
#include "store/journal.h"
#include "text.h"

#include "support.h"

#define SSH args(in_dir(dir), CTL, "--device", "ssh://root@board:2222")
#define RUN_LAST_ARGUMENT \
	"printf '%s\\n' \"$@\" > arguments; echo A banner; for last; do :; done; exec sh -c \"$last\""

static char *dir;

static void install(const char *name, const char *script)
{
	write_text(dir, name, argf("#!/bin/sh\n%s\n", script));
	run_ok("chmod", "+x", path_in(dir, name));
}

static int set_up(void **state)
{
	static const char *path;
	g_autofree char *helper_dir = g_path_get_dirname(CTL);

	path = path ?: argf("%s", getenv("PATH"));
	g_free(dir);
	dir = scratch_dir();
	setenv("PATH", argf("%s:%s:%s", dir, helper_dir, path), true);
	install("ssh", RUN_LAST_ARGUMENT);
	install("adb", RUN_LAST_ARGUMENT);
	return 0;
}

static void report_lands_here_and_arguments_stay_text(void **state)
{
	const char *odd = path_in(dir, "it's $(touch x) `touch x`; \"a\" *"), *out;
	g_autoptr(spinner_t) spinner = spinner_build();
	const struct store *store = data_dir_new();

	data_dir_add(store, "a", 5, spinner, NULL);
	move_file(dir, store->path, odd);
	out = run_ok(SSH, "report", "--data-dir", odd);
	assert_starts_with(out, "Creating profile report\n");
	assert_starts_with(read_file(dir, "arguments"), "-T\n-p\n2222\n-l\nroot\nboard\n");
	assert_int_equal(
		file_instructions(path_in(dir, replace_all(extract(out, "^\\./.*"), "\n", ""))), 5);
	assert_null(glob_paths(path_in(dir, "x"))[0]);

	assert_exits(1, "held every profile", in_dir(dir), "sh", "-c",
		     "\"$0\" \"$@\" && \"$0\" \"$@\"", CTL,
		     words("report --new --device=adb:1.2.3.4:5 --data-dir"), odd);
	assert_starts_with(read_file(dir, "arguments"), "-s\n1.2.3.4:5\nshell\n-T\n");
}

static void each_failure_has_its_own_message(void **state)
{
	data_dir_new();
	assert_exits(2, "--device takes ssh://", CTL, "status", "--device", "board");
	assert_exits(2, "--device takes ssh://", CTL, "status", "--device",
		     "ssh://-oProxyCommand=x");
	assert_exits(2, "--background cannot", SSH, "record", "--background");
	assert_exits(1, "the module is not loaded", SSH, "record", "-o", "trace");
	assert_exits(1, "the module is not loaded", SSH, "profile", "-o", "out", "--", "true");
	install("ssh", "exit 255");
	assert_exits(1, "cannot reach ssh://root@board:2222", SSH, "status");
	install("ssh", "no-such-helper");
	assert_exits(1, "lacks profcollectctl", SSH, "status");
	install("ssh", "profcollectctl --no-such-option");
	assert_exits(1, "too old", SSH, "status");
}

static void device_cannot_choose_where_to_write(void **state)
{
	install("ssh",
		"printf '\\nprofcollectctl serves protocol 1\\n\\003\\000\\010\\000../x.zip\\004\\000\\000\\000'");
	assert_exits(1, "'../x.zip', which was not asked for", SSH, "report");
}

/* The daemon stands in for a recording: it runs until it is stopped, and then succeeds. */
static struct job *start_endless_command(void)
{
	struct job *host;

	install("ssh", "exec profcollectctl --serve none daemon");
	host = start_job(SSH, "status", stdout_to("out"));
	for (int tries = 0; !glob_paths(path_in(dir, "out"))[0] || !file_size(dir, "out");
	     tries++) {
		assert_true(tries < 6000);
		g_usleep(G_USEC_PER_SEC / 100);
	}
	return host;
}

static void interrupt_is_passed_on_and_a_drop_leaves_nothing_running(void **state)
{
	const struct store *store = data_dir_new();
	int lock;

	messages_reset();
	assert_int_equal(finish_job(start_endless_command(), SIGINT).status, 0);
	remove_file(dir, "out");
	finish_job(start_endless_command(), SIGKILL);
	for (int tries = 0; (lock = journal_lock_daemon(store)) < 0; tries++) {
		assert_true(tries < 600);
		g_usleep(G_USEC_PER_SEC / 10);
	}
	journal_unlock(lock);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(report_lands_here_and_arguments_stay_text, set_up),
		cmocka_unit_test_setup(each_failure_has_its_own_message, set_up),
		cmocka_unit_test_setup(device_cannot_choose_where_to_write, set_up),
		cmocka_unit_test_setup(interrupt_is_passed_on_and_a_drop_leaves_nothing_running,
				       set_up),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
