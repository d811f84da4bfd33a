// SPDX-License-Identifier: GPL-2.0
/* The commands that only read and write knobs: "config", "start" and "stop". */
#include <stdio.h>

#include "cli/config.h"
#include "kernel/knobs.h"

static json_t *value_to_json(const char *name, const char *text)
{
	u64 number;

	/* A list of CPUs is text even if it names a single CPU. */
	return strcmp(name, "cpus") && knob_parse_u64(text, &number) ? json_count(number) :
								       json_text(text);
}

json_t *knobs_to_json(const GArray *knobs)
{
	json_t *object = json_object();

	for (guint i = 0; i < knobs->len; i++) {
		const struct knob *knob = &g_array_index(knobs, struct knob, i);

		json_object_set_new(object, knob->name, value_to_json(knob->name, knob->value));
	}
	return object;
}

static int show_all_knobs(bool json)
{
	g_autoptr(GArray) knobs = NULL;
	int err = knobs_list(&knobs);

	if (err)
		return err;
	if (json) {
		g_autoptr(json_t) object = knobs_to_json(knobs);

		json_print(object);
		return 0;
	}
	for (guint i = 0; i < knobs->len; i++) {
		const struct knob *knob = &g_array_index(knobs, struct knob, i);

		printf("%-21s %s\n", knob->name, knob->value);
	}
	return 0;
}

static int show_knob(const char *name, bool json)
{
	g_autofree char *value = NULL;
	int err = knob_read(name, &value);

	if (err)
		return err;
	if (json) {
		g_autoptr(json_t) object = json_pack("{so}", name, value_to_json(name, value));

		json_print(object);
	} else {
		puts(value);
	}
	return 0;
}

static int run_config(const struct command *command, int argc, char **argv)
{
	gboolean json = false;
	const GOptionEntry options[] = {
		{ "json", 0, 0, G_OPTION_ARG_NONE, &json,
		  "Print the knobs as JSON, with sizes in bytes", NULL },
		{},
	};
	int err;

	argc = command_parse(command, argc, argv, 0, 2, options, NULL);
	if (argc == 0)
		return exit_status(show_all_knobs(json));
	if (argc == 1)
		return exit_status(show_knob(argv[0], json));
	err = knob_write(argv[0], g_strstrip(argv[1]));
	return exit_status(err || !json ? err : show_knob(argv[0], json));
}

COMMAND(config, .name = "config", .group = GROUP_CONTROL, .arguments = "[KEY [VALUE]]",
	.summary = "Show the module's knobs, or show or set the knob named KEY", .run = run_config,
	.on_device = DEVICE_PASSED_ON);

static int set_enabled(const struct command *command, int argc, char **argv, const char *value,
		       const char *message)
{
	int err;

	command_parse(command, argc, argv, 0, 0, NULL);
	err = knob_write("enabled", value);
	if (!err)
		puts(message);
	return exit_status(err);
}

static int run_start(const struct command *command, int argc, char **argv)
{
	return set_enabled(command, argc, argv, "1", "Scheduling profile collection");
}

COMMAND(start, .name = "start", .group = GROUP_COLLECT, .summary = "Turn automatic collection on",
	.run = run_start, .on_device = DEVICE_PASSED_ON);

static int run_stop(const struct command *command, int argc, char **argv)
{
	return set_enabled(command, argc, argv, "0", "Terminating profile collection");
}

COMMAND(stop, .name = "stop", .group = GROUP_COLLECT, .summary = "Turn automatic collection off",
	.run = run_stop, .on_device = DEVICE_PASSED_ON);
