// SPDX-License-Identifier: GPL-2.0
#include "service/remote_recording.h"

#include <unistd.h>

#include "export/output.h"
#include "profile/totals.h"
#include "remote/device.h"

/* These two add nothing for a value that means the default. */

static void add_text(GStrvBuilder *words, const char *option, const char *value)
{
	if (value)
		g_strv_builder_add_many(words, option, value, NULL);
}

static void add_number(GStrvBuilder *words, const char *option, u64 value)
{
	g_autofree char *text = value ? g_strdup_printf("%" PRIu64, value) : NULL;

	add_text(words, option, text);
}

/* Adds what "record" and "profile" both take to @words, and runs them. */
static int run(struct device_request *request, GStrvBuilder *words,
	       const struct recording *recording)
{
	g_auto(GStrv) command = NULL;
	int status;

	add_text(words, "--data-dir", recording->data_dir);
	add_number(words, "--duration", recording->duration_ms);
	add_number(words, "--frequency", recording->settings.frequency);
	if (recording->command) {
		g_strv_builder_add(words, "--");
		g_strv_builder_addv(words, (const char **)recording->command);
	}
	command = g_strv_builder_end(words);
	request->command = (const char *const *)command;
	status = device_run(request);
	request->command = NULL;
	return status > 0 ? -EIO : status;
}

static void add_record_options(GStrvBuilder *words, const struct recording *recording)
{
	const struct module_recording *settings = &recording->settings;

	add_text(words, "--provider",
		 settings->provider ? provider_name(settings->provider) : NULL);
	add_text(words, "--scope", scope_name(settings->scope));
	add_number(words, "--pid", settings->pid);
	add_number(words, "--file-write-period", settings->period_ms);
	add_number(words, "--max-file-size", recording->limits.max_size);
	add_number(words, "--rotate", recording->limits.rotate_size);
	add_number(words, "--keep", recording->limits.keep);
	add_number(words, "--last", recording->last_size);
	if (settings->timestamps)
		g_strv_builder_add(words, "--timestamps");
}

static int record_to(struct device_request *request, GStrvBuilder *words,
		     const struct recording *recording, const char *path)
{
	g_autofree char *dir = g_path_get_dirname(path), *name = g_path_get_basename(path);
	g_autofree char *files = g_strconcat(FILES_OUTPUT, name, NULL);
	/* A numbered file has its number before the suffix. */
	g_autofree char *pattern = g_strdup_printf("%.*s*", (int)strcspn(name + 1, ".") + 1, name);
	struct device_request with_files = *request;

	with_files.files = files;
	with_files.dir = dir;
	with_files.patterns = (const char *[]){ pattern, NULL };
	return output_check(path) ?: run(&with_files, words, recording);
}

int remote_record(const char *device, const struct recording *recording,
		  void (*fetched)(const char *path))
{
	struct device_request request = { device, .fetched = fetched };
	g_autoptr(GStrvBuilder) words = g_strv_builder_new();
	g_autofree char *dir = NULL, *path = NULL;
	int err;

	g_strv_builder_add(words, "record");
	add_record_options(words, recording);
	if (!g_strcmp0(recording->path, "-")) {
		add_text(words, "-o", "-");
		return run(&request, words, recording);
	}
	if (recording->path)
		return record_to(&request, words, recording, recording->path);
	dir = recording_make_temp_dir();
	if (!dir)
		return -EIO;
	path = g_build_filename(dir, RECORDING_FILE, NULL);
	err = record_to(&request, words, recording, path);
	rmdir(dir); /* succeeds only if nothing has been fetched */
	return err;
}

int remote_sample(const char *device, struct recording *recording, const char *dir)
{
	static const char *const patterns[] = { RECORDING_FILE, COMMAND_PID_FILE, "perf-*.map",
						NULL };
	struct device_request request = { device, NULL, FILES_OUTPUT, dir, patterns, NULL };
	g_autofree char *pid_path = g_build_filename(dir, COMMAND_PID_FILE, NULL), *pid = NULL;
	g_autoptr(GStrvBuilder) words = g_strv_builder_new();
	int err;

	g_strv_builder_add_many(words, "profile", "--record-only", NULL);
	add_text(words, "--call-graph", recording->settings.copy_stacks ? "dwarf" : NULL);
	err = run(&request, words, recording);
	if (g_file_get_contents(pid_path, &pid, NULL, NULL))
		recording->command_pid = (pid_t)strtol(pid, NULL, 10);
	unlink(pid_path);
	return err;
}
