// SPDX-License-Identifier: GPL-2.0
/* The "profile" command. Its options follow those of Perfetto's cpu_profile script. */
#include <stdio.h>

#include "cli/decode_options.h"
#include "cli/record_options.h"
#include "cli/values.h"
#include "service/profiler.h"

#define DEFAULT_FREQUENCY 100
#define MAX_PATHS_LISTED 10
#define LABEL "%-13s"

static struct {
	char **names;
	gboolean partial;
	char *duration;
	char *frequency;
	char *call_graph;
	char *config;
	char *output;
	char *input;
	gboolean record_only;
} flags;

static const GOptionEntry options[] = {
	{ "name", 'n', 0, G_OPTION_ARG_FILENAME_ARRAY, &flags.names,
	  "Keep only the processes with these names, even if they start later", "NAME[,NAME]" },
	{ "partial-matching", 'p', 0, G_OPTION_ARG_NONE, &flags.partial,
	  "Let each name of -n match any part of a process's name", NULL },
	{ "duration", 'd', 0, G_OPTION_ARG_FILENAME, &flags.duration,
	  "Stop after MS milliseconds (default: run until Ctrl-C, or until COMMAND exits)", "MS" },
	{ "frequency", 'f', 0, G_OPTION_ARG_FILENAME, &flags.frequency,
	  "Take HZ samples a second on each CPU" HELP_DEFAULT(DEFAULT_FREQUENCY), "HZ" },
	{ "call-graph", 0, 0, G_OPTION_ARG_FILENAME, &flags.call_graph,
	  "Unwind user stacks by frame pointers (default), or by DWARF unwind tables", "fp|dwarf" },
	{ "config", 'c', 0, G_OPTION_ARG_FILENAME, &flags.config,
	  "Read a Perfetto text TraceConfig from FILE, or from standard input for -", "FILE" },
	{ "output", 'o', 0, G_OPTION_ARG_FILENAME, &flags.output,
	  "Write the files into DIR (default: a new directory in $TMPDIR)", "DIR" },
	{ "input", 'i', 0, G_OPTION_ARG_FILENAME, &flags.input,
	  "Read the samples from the trace file FILE instead of recording", "FILE" },
	/* This is what --device runs on the device. */
	{ "record-only", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &flags.record_only, NULL,
	  NULL },
	{},
};

static int parse_call_graph(const struct command *command, bool *copy_stacks)
{
	*copy_stacks = !g_ascii_strcasecmp(flags.call_graph, "dwarf");
	if (!*copy_stacks && g_ascii_strcasecmp(flags.call_graph, "fp") != 0)
		return command_misuse(command, "--call-graph takes fp or dwarf, not '%s'",
				      flags.call_graph);
	if (flags.input)
		return command_misuse(
			command, "--call-graph applies only while recording, so -i cannot take it");
	return EXIT_SUCCESS;
}

/* Reads the configuration file into @config, and fills in @profiler. Returns an exit status. */
static int configure(const struct command *command, struct trace_config *config,
		     struct profiler *profiler)
{
	int status = exit_status(flags.config && trace_config_read(flags.config, config));

	for (char **names = flags.names; !status && names && *names; names++)
		if (!process_list_add_names(&config->selection.wanted, *names))
			status = command_misuse(command, "-n names no process");
	if (!status && flags.partial && !config->selection.wanted.names)
		status = command_misuse(command, "-p needs -n");
	if (!status && flags.input &&
	    (profiler->recording.command || flags.duration || flags.frequency || device_option))
		status = command_misuse(
			command, "-i records nothing, so it takes no -d, -f, --device or command");
	if (!status && flags.call_graph)
		status = parse_call_graph(command, &profiler->recording.settings.copy_stacks);
	config->selection.partial = flags.partial;
	config->frequency = config->frequency ?: DEFAULT_FREQUENCY;
	profiler->selection = &config->selection;
	profiler->output_dir = flags.output;
	profiler->input = flags.input;
	profiler->device = device_option;
	profiler->records_only = flags.record_only;
	if (config->output_path)
		pr_warn("%s: profile ignores output_path; use -o", flags.config);

	status = status ?: parse_time(command, "-d", flags.duration, &config->duration_ms);
	status = status ?: parse_count(command, "-f", flags.frequency, &config->frequency);
	status = status ?: record_options_apply(command, config, &profiler->recording);
	return status ?: decoding_setup(command, &profiler->load);
}

static void print_started(void *context, const struct recording_info *info)
{
	const struct profiler *profiler = context;
	const struct recording *recording = &profiler->recording;
	g_autofree char *what = record_options_describe(info), *dir = printable(profiler->dir);

	if (info->filter)
		pr_warn("binaries that the filter '%s' rejects will have no names", info->filter);
	g_printerr("Recording %s into %s%s\n", what, dir,
		   recording->duration_ms || recording->command ? "" : "; press Ctrl-C to stop");
}

static void print_path(const char *label, const char *path)
{
	g_autofree char *safe = printable(path);

	printf(LABEL "%s\n", label, safe);
}

static void print_samples(const char *trace_path, u64 nr_samples)
{
	printf(LABEL "%" PRIu64 "\n", "Samples:", nr_samples);
	print_path("Raw trace:", trace_path);
}

static void print_output(enum profiler_output output, const GPtrArray *paths)
{
	static const char *const labels[NR_PROFILER_OUTPUTS] = {
		[PROFILER_FLAME_GRAPH] = "Flame graph:",
		[PROFILER_PERFETTO] = "Perfetto:",
		[PROFILER_PPROF] = "pprof:",
	};

	for (guint i = 0; i < MIN(paths->len, MAX_PATHS_LISTED); i++)
		print_path(i ? "" : labels[output], paths->pdata[i]);
	if (paths->len > MAX_PATHS_LISTED)
		printf(LABEL "and %u more\n", "", paths->len - MAX_PATHS_LISTED);
}

static int run_profile(const struct command *command, int argc, char **argv)
{
	struct profiler profiler = {
		.recording.started = print_started,
		.recording.context = &profiler,
		.samples_loaded = print_samples,
		.output_written = print_output,
	};
	struct trace_config config = {};
	int status;

	if (command_parse(command, argc, argv, 0, -1, options, decoding_options, NULL))
		profiler.recording.command = argv;
	status = configure(command, &config, &profiler);
	if (!status) {
		status = exit_status(profiler_run(&profiler));
		images_free(profiler.load.images);
	}
	trace_config_clear(&config);
	return status;
}

COMMAND(profile, .name = "profile", .group = GROUP_COLLECT, .arguments = "[-- COMMAND...]",
	.summary = "Sample call stacks, and write flame graph, pprof and Perfetto files",
	.run = run_profile, .on_device = DEVICE_BY_ITSELF);
