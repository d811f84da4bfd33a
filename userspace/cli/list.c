// SPDX-License-Identifier: GPL-2.0
/* The "list" command: the events and the trace that this machine can record. */
#include <stdio.h>

#include "cli/command.h"
#include "kernel/module.h"
#include "profile/totals.h"
#include "util/json.h"

struct recordable {
	const char *kind;
	const char *name;
	const char *why_unusable; /* NULL if this machine can record the event */
};

/* Prints the items of @kind or, if @kind is NULL, all items. */
static void print_recordables(const struct recordable *item, size_t count, const char *kind,
			      bool json)
{
	g_autoptr(json_t) list = json_array();

	for (; count--; item++) {
		if (kind && g_ascii_strcasecmp(kind, item->kind))
			continue;
		if (json)
			json_array_append_new(list, json_pack("{s:s, s:s, s:b, s:s?}", "name",
							      item->name, "kind", item->kind,
							      "available", !item->why_unusable,
							      "reason", item->why_unusable));
		else if (item->why_unusable)
			pr_warn("%s cannot be recorded: %s", item->name, item->why_unusable);
		else
			puts(item->name);
	}
	if (json)
		json_print(list);
}

static struct recordable recordable_event(const struct module_status *status,
					  enum profcollect_event event, const char *kind)
{
	return (struct recordable){ kind, event_name(event),
				    module_event_why_unusable(status, event) };
}

static int run_list(const struct command *command, int argc, char **argv)
{
	gboolean json = false;
	const GOptionEntry options[] = {
		{ "json", 0, 0, G_OPTION_ARG_NONE, &json,
		  "Print JSON, including the events that cannot be recorded", NULL },
		{},
	};
	struct module_status status = {};
	struct module *module;
	int err;

	if (command_parse(command, argc, argv, 0, 1, options, NULL) &&
	    g_ascii_strcasecmp(argv[0], "hw") && g_ascii_strcasecmp(argv[0], "sw") &&
	    g_ascii_strcasecmp(argv[0], "etm"))
		return command_misuse(command, "expected hw, sw or etm, not '%s'", argv[0]);
	err = module_open(&module) ?: module_status(module, &status);
	if (!err) {
		const struct recordable all[] = {
			recordable_event(&status, PROFCOLLECT_EVENT_CPU_CYCLES, "hw"),
			recordable_event(&status, PROFCOLLECT_EVENT_CPU_CLOCK, "sw"),
			{ "etm", "cs-etm", status.etm_reason },
		};

		print_recordables(all, ARRAY_SIZE(all), argv[0], json);
	}
	module_status_clear(&status);
	module_close(module);
	return exit_status(err);
}

COMMAND(list, .name = "list", .group = GROUP_CONTROL, .arguments = "[hw|sw|etm]",
	.summary = "List the events that this machine can record", .run = run_list,
	.on_device = DEVICE_PASSED_ON);
