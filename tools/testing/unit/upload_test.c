// SPDX-License-Identifier: GPL-2.0
/* Uploads to a directory and to a web server that fails. "make test-fleet" has a real S3 server. */
#include <signal.h>

#include "commands.h"
#include "data_dir.h"
#include "files.h"
#include "text.h"
#include "web_server.h"

#include "support.h"

#define SECRET "wJalrXUtnFEMI"
#define AWS(server)                                                                              \
	args(with_env("AWS_ENDPOINT_URL", (server)->url), with_env("AWS_ACCESS_KEY_ID", "AKID"), \
	     with_env("AWS_SECRET_ACCESS_KEY", SECRET),                                          \
	     with_env("AWS_SESSION_TOKEN", SECRET "token"))

static struct spinner *spinner;

static const char *objects_in(const char *dir)
{
	return sort_lines(run_ok("find", dir, words("-name *.zip -printf %P\\n")));
}

/* Adds up the objects one by one, so that a repeat would show. */
static u64 instructions_in_objects(const char *dir)
{
	g_auto(GStrv) names = split_lines(objects_in(dir));
	u64 sum = 0;

	for (char **name = names; *name; name++)
		sum += file_instructions(path_in(dir, *name));
	return sum;
}

static void only_new_profiles_and_settings_are_sent(void **state)
{
	const struct store *store = data_dir_new();
	g_autoptr(spinner_t) missing = spinner_build();
	g_autofree char *dir = scratch_dir();
	const char *upload = args(CTL, "upload", argf("file://%s", dir)), *object;

	assert_prints("There is nothing new to send.\n", upload);
	remove(missing->binary.path);
	data_dir_add(store, "held", 1, spinner, missing, NULL);
	write_text(store->path, OUTPUT_DIR "/notes.txt", "private");
	object = extract(run_ok(upload),
			 "^Sent file://(.*/\\d{4}-\\d\\d-\\d\\d/[\\w.-]+/[0-9a-f-]{36}\\.zip)$");
	assert_string_equal(sort_lines(run_ok("unzip", "-Z1", replace_all(object, "\n", ""))),
			    "config.json\nheld.data\n");

	/* Reports keep their own place. */
	data_dir_add(store, "b", 10, spinner, NULL);
	run_ok(CTL, "report", "--new");
	run_ok(upload);
	assert_prints("There is nothing new to send.\n", upload);
	assert_int_equal(count_lines(objects_in(dir)), 2);
	assert_int_equal(instructions_in_objects(dir), 11);
}

static void failed_and_lost_replies_repeat_one_object(void **state)
{
	struct web_server *server = web_server_start("4d5");
	const char *upload = args(CTL, "upload", argf("%s/fleet/", server->url));
	const struct store *store = data_dir_new();
	g_auto(GStrv) paths = NULL;

	data_dir_add(store, "a", 1, spinner, NULL);
	assert_exits(1, "the server answered 403, Refused", upload);
	data_dir_add(store, "b", 10, spinner, NULL);
	run_ok(upload);
	assert_int_equal(instructions_in_objects(server->dir), 11);
	assert_int_equal(data_dir_count(store, OUTBOX_DIR, ""), 0);

	paths = split_lines(extract(read_file(server->dir, ".requests"), "^PUT (/fleet/\\d\\S*)"));
	assert_int_equal(g_strv_length(paths), 5);
	assert_string_equal(paths[0], paths[3]);
	assert_string_not_equal(paths[0], paths[4]);
	web_server_stop(server);
}

static void what_waits_offline_is_bounded(void **state)
{
	struct web_server *server = web_server_start("44444");
	const struct store *store = data_dir_new();

	for (int i = 0; i < 5; i++) {
		data_dir_add(store, argf("%d", i), 1 << i, spinner, NULL);
		assert_exits(1, "for the next upload", CTL, "upload", server->url);
		assert_int_equal(data_dir_count(store, OUTBOX_DIR, ""), 1);
		assert_in_range(data_dir_count(store, OUTPUT_DIR, PROFILE_SUFFIX), 1, 2);
	}
	run_ok(CTL, "upload", server->url);
	assert_int_equal(instructions_in_objects(server->dir), 31);
	web_server_stop(server);
}

static void requests_to_s3_are_signed_and_secrets_stay_hidden(void **state)
{
	struct web_server *server = web_server_start("4");
	const char *upload = args(CTL, "upload", "s3://bucket/my fleet"), *requests;
	struct outcome outcome;

	data_dir_add(data_dir_new(), "a", 1, spinner, NULL);
	assert_exits(1, "set AWS_ACCESS_KEY_ID", with_env("AWS_ACCESS_KEY_ID", NULL), upload);
	outcome = run(AWS(server), upload);
	assert_contains(outcome.err, "403");
	assert_null(strstr(outcome.err, SECRET));
	run_ok(AWS(server), with_env("AWS_REGION", "eu-west-1"), upload);
	requests = read_file(server->dir, ".requests");
	assert_contains(requests, "PUT /bucket/my%20fleet/2");
	assert_contains(requests, "/eu-west-1/s3/aws4_request");
	assert_contains(requests, "x-amz-content-sha256;x-amz-date;x-amz-security-token");

	outcome = run(CTL, "upload", "https://user:" SECRET "@localhost/");
	assert_int_equal(outcome.status, 2);
	assert_null(strstr(outcome.err, SECRET));
	assert_exits(2, "must start with s3://", CTL, "upload", "ftp://localhost/");
	assert_exits(2, "absolute path", CTL, "daemon", "--upload", "file://profiles");
	web_server_stop(server);
}

static void daemon_retries_until_it_has_sent_everything(void **state)
{
	struct web_server *server = web_server_start("d");
	const struct store *store = data_dir_new();
	struct job *daemon = start_job(CTL, words("daemon --idle-percent 0 --upload"), server->url);

	for (size_t i = 1; i <= 2; i++) {
		data_dir_add(store, argf("%zu", i), i, spinner, NULL);
		for (int tries = 0; count_lines(objects_in(server->dir)) < i ||
				    data_dir_count(store, OUTBOX_DIR, "");
		     tries++) {
			assert_true(tries < 1200);
			g_usleep(G_USEC_PER_SEC / 10);
		}
	}
	assert_int_equal(finish_job(daemon, SIGTERM).status, 0);
	assert_int_equal(instructions_in_objects(server->dir), 3);
	web_server_stop(server);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_new_profiles_and_settings_are_sent),
		cmocka_unit_test(failed_and_lost_replies_repeat_one_object),
		cmocka_unit_test(what_waits_offline_is_bounded),
		cmocka_unit_test(requests_to_s3_are_signed_and_secrets_stay_hidden),
		cmocka_unit_test(daemon_retries_until_it_has_sent_everything),
	};

	/* The requests must reach this program's own server, whatever the user's settings. */
	setenv("no_proxy", "*", true);
	unsetenv("AWS_ENDPOINT_URL_S3");
	spinner = spinner_build();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
