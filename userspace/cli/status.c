// SPDX-License-Identifier: GPL-2.0
/* The "status" command. */
#include "service/status.h"

#include <stdio.h>

#include "cli/config.h"
#include "cli/glib_text.h"
#include "kernel/knobs.h"
#include "profile/totals.h"

static const struct {
	const char *json_key;
	const char *label;
} stored_kinds[NR_STORED_KINDS] = {
	[STORED_TRACES] = { "traces", "Traces:" },
	[STORED_HELD_TRACES] = { "held", "Held traces:" },
	[STORED_PROFILES] = { "profiles", "Profiles:" },
	[STORED_REPORTS] = { "reports", "Reports:" },
};

G_GNUC_PRINTF(2, 3)
static void print_row(const char *label, const char *format, ...)
{
	g_autofree char *text = NULL, *safe = NULL;
	va_list args;

	va_start(args, format);
	text = g_strdup_vprintf(format, args);
	va_end(args);
	safe = printable(text);
	printf("%-16s%s\n", label, safe);
}

static void print_devices(const struct module_status *module)
{
	for (guint i = 0; i < module->sinks->len; i++) {
		const struct module_device *sink =
			&g_array_index(module->sinks, struct module_device, i);
		g_autofree char *size = glib_text_size(sink->buffer_size);

		if (sink->reason)
			print_row("Sink:", "%s, not used: %s", sink->name, sink->reason);
		else if (sink->buffer_size)
			print_row("Sink:", "%s, with a buffer of %s", sink->name, size);
		else
			print_row("Sink:", "%s", sink->name);
	}
	for (guint i = 0; i < module->cpus->len; i++) {
		const struct module_device *cpu =
			&g_array_index(module->cpus, struct module_device, i);
		g_autofree char *label = g_strdup_printf("CPU %u:", cpu->cpu);

		if (cpu->reason)
			print_row(label, "not traced: %s", cpu->reason);
		else
			print_row(label, "traced by %s into %s", cpu->name, cpu->sink);
	}
	if (module->cpus_per_window)
		print_row(
			"Each window:",
			"traces %u of these CPUs, in turn: sink_memory_limit or the trace IDs allow no more",
			module->cpus_per_window);
}

static void print_provider(const struct module_status *module)
{
	if (module->provider != PROFCOLLECT_PROVIDER_SAMPLING)
		print_row("Provider:", "%s", provider_name(module->provider));
	else
		print_row("Provider:", "%ssampling %s", module->etm_reason ? "fell back to " : "",
			  event_name(module_best_event(module)));
	if (module->etm_reason)
		print_row("No ETM:", "%s", module->etm_reason);
}

static void print_module(const struct status *status)
{
	const struct module_status *module = &status->module;
	g_autofree char *used = glib_text_size(module->ring_used),
			*limit = glib_text_size(status->ring_limit);

	print_row("State:", "%s", module->state);
	print_provider(module);
	print_row("Filter:", "%s", module->filter ?: "none: every binary matches");
	print_row("Launches:", "%s",
		  module->exec_hold ? "held until tracing has started" :
				      "not held, so the start of each launch is missed");
	print_devices(module);
	print_row("Ring:", "%s of %s, in %" PRIu64 " records", used, limit,
		  module->ring_next - module->ring_first);
}

static void print_files(const struct status *status)
{
	print_row("Data directory:", "%s", status->data_dir);
	for (int i = 0; i < NR_STORED_KINDS; i++) {
		g_autofree char *size = glib_text_size(status->files[i].bytes);

		print_row(stored_kinds[i].label, "%u (%s)", status->files[i].count, size);
	}
	if (status_storage_exhausted(status))
		print_row("Storage:", "over max_trace_limit, so new windows wait in the ring");
}

static void print_counters(const GArray *counters)
{
	puts("Counters since the module was loaded:");
	for (guint i = 0; i < counters->len; i++) {
		const struct knob *counter = &g_array_index(counters, struct knob, i);

		printf("  %-28s %s\n", counter->name, counter->value);
	}
}

static json_t *text_or_null(const char *text)
{
	return text ? json_text(text) : json_null();
}

static json_t *devices_to_json(const GArray *devices, bool are_cpus)
{
	json_t *array = json_array();

	for (guint i = 0; i < devices->len; i++) {
		const struct module_device *device =
			&g_array_index(devices, struct module_device, i);
		json_t *object = json_object();

		if (are_cpus) {
			json_object_set_new(object, "cpu", json_count(device->cpu));
			json_object_set_new(object, "sink", text_or_null(device->sink));
		} else {
			json_object_set_new(object, "buffer_size",
					    device->buffer_size ? json_count(device->buffer_size) :
								  json_null());
		}
		json_object_set_new(object, "name", text_or_null(device->name));
		json_object_set_new(object, are_cpus ? "traced" : "used",
				    json_boolean(!device->reason));
		json_object_set_new(object, "reason", text_or_null(device->reason));
		json_array_append_new(array, object);
	}
	return array;
}

static void add_module_to_json(json_t *root, const struct status *status)
{
	const struct module_status *module = &status->module;

	json_object_set_new(root, "state", json_text(module->state));
	json_object_set_new(root, "provider", json_string(provider_name(module->provider)));
	json_object_set_new(root, "event",
			    text_or_null(module->provider == PROFCOLLECT_PROVIDER_SAMPLING ?
						 event_name(module_best_event(module)) :
						 NULL));
	json_object_set_new(root, "etm_reason", text_or_null(module->etm_reason));
	json_object_set_new(root, "filter", text_or_null(module->filter));
	json_object_set_new(root, "exec_hold", json_boolean(module->exec_hold));
	json_object_set_new(root, "sinks", devices_to_json(module->sinks, false));
	json_object_set_new(root, "cpus", devices_to_json(module->cpus, true));
	json_object_set_new(root, "cpus_per_window",
			    module->cpus_per_window ? json_count(module->cpus_per_window) :
						      json_null());
	json_object_set_new(root, "ring",
			    json_pack("{sososo}", "bytes", json_count(module->ring_used), "limit",
				      json_count(status->ring_limit), "records",
				      json_count(module->ring_next - module->ring_first)));
	json_object_set_new(root, "storage_exhausted",
			    json_boolean(status_storage_exhausted(status)));
	json_object_set_new(root, "stats", knobs_to_json(status->counters));
}

static void print_json(const struct status *status)
{
	g_autoptr(json_t) root = json_pack("{sb}", "loaded", status->module_loaded);

	if (status->has_module)
		add_module_to_json(root, status);
	json_object_set_new(root, "data_dir", json_text(status->data_dir));
	for (int i = 0; i < NR_STORED_KINDS && status->has_files; i++)
		json_object_set_new(root, stored_kinds[i].json_key,
				    json_pack("{soso}", "files", json_count(status->files[i].count),
					      "bytes", json_count(status->files[i].bytes)));
	json_print(root);
}

static void print_text(const struct status *status)
{
	if (status->has_module)
		print_module(status);
	if (status->has_files)
		print_files(status);
	if (status->has_module)
		print_counters(status->counters);
}

static int run_status(const struct command *command, int argc, char **argv)
{
	gboolean json = false;
	const GOptionEntry options[] = {
		{ "json", 0, 0, G_OPTION_ARG_NONE, &json, "Print the status as JSON", NULL },
		{},
	};
	struct status status;
	int err;

	command_parse(command, argc, argv, 0, 0, options, NULL);
	/* Print what is known even if the module or the data directory could not be read. */
	err = status_gather(data_dir_option, &status);
	if (json)
		print_json(&status);
	else
		print_text(&status);
	status_clear(&status);
	return exit_status(err);
}

COMMAND(status, .name = "status", .group = GROUP_CONTROL,
	.summary = "Show the module's state, hardware and counters, and the stored files",
	.run = run_status, .on_device = DEVICE_PASSED_ON);
