// SPDX-License-Identifier: GPL-2.0
/* The "record" command. */
#include <stdio.h>
#include <unistd.h>

#include "cli/glib_text.h"
#include "cli/record_options.h"
#include "cli/values.h"
#include "profile/totals.h"
#include "service/remote_recording.h"

static struct {
	char *output;
	char *config;
	char *provider;
	char *frequency;
	char *duration;
	char *period;
	char *max_size;
	char *rotate;
	char *keep;
	char *pid;
	char *last;
	char *scope;
	gboolean timestamps;
	gboolean background;
} flags;

static const GOptionEntry options[] = {
	{ "out", 'o', 0, G_OPTION_ARG_FILENAME, &flags.output,
	  "Write to FILE, or to standard output for - (default: a new directory in $TMPDIR)",
	  "FILE" },
	{ "pid", 'p', 0, G_OPTION_ARG_FILENAME, &flags.pid,
	  "Record only the process PID and its descendants, until that process ends", "PID" },
	{ "config", 'c', 0, G_OPTION_ARG_FILENAME, &flags.config,
	  "Read a Perfetto text TraceConfig from FILE, or from standard input for -", "FILE" },
	{ "duration", 'd', 0, G_OPTION_ARG_FILENAME, &flags.duration,
	  "Stop after TIME, such as 30s (default: run until Ctrl-C, or until the process ends)",
	  "TIME" },
	{ "file-write-period", 0, 0, G_OPTION_ARG_FILENAME, &flags.period,
	  "Write to the file at least every TIME (default: 1s; minimum: 100ms)", "TIME" },
	{ "max-file-size", 0, 0, G_OPTION_ARG_FILENAME, &flags.max_size,
	  "Stop before writing more than SIZE in total, such as 500M", "SIZE" },
	{ "rotate", 0, 0, G_OPTION_ARG_FILENAME, &flags.rotate,
	  "Write numbered files, and start a new file when the current file reaches SIZE", "SIZE" },
	{ "keep", 0, 0, G_OPTION_ARG_FILENAME, &flags.keep,
	  "With --rotate, keep only the last N files", "N" },
	{ "last", 0, 0, G_OPTION_ARG_FILENAME, &flags.last,
	  "Keep only the latest SIZE of trace, in memory; write it at the end, and on SIGUSR2",
	  "SIZE" },
	{ "scope", 0, 0, G_OPTION_ARG_FILENAME, &flags.scope,
	  "Trace user, kernel or all (default: the trace_scope knob)", "SCOPE" },
	{ "timestamps", 0, 0, G_OPTION_ARG_NONE, &flags.timestamps,
	  "Put time into the trace (default: the timestamps knob)", NULL },
	{ "background", 0, 0, G_OPTION_ARG_NONE, &flags.background,
	  "Return once recording has started, and continue in the background", NULL },
	{ "provider", 0, 0, G_OPTION_ARG_FILENAME, &flags.provider,
	  "Record with etm or sampling (default: the provider knob)", "NAME" },
	{ "frequency", 'f', 0, G_OPTION_ARG_FILENAME, &flags.frequency,
	  "Take HZ samples a second on each CPU (default: the sample_frequency knob)", "HZ" },
	{},
};

static bool writes_to_stdout(const struct recording *recording)
{
	return !g_strcmp0(recording->path, "-");
}

static int choose_provider(const struct command *command, const struct trace_config *config,
			   enum profcollect_provider *provider)
{
	if (!flags.provider)
		*provider = config->samples ? PROFCOLLECT_PROVIDER_SAMPLING : 0;
	else if (!g_ascii_strcasecmp(flags.provider, "etm"))
		*provider = PROFCOLLECT_PROVIDER_ETM;
	else if (!g_ascii_strcasecmp(flags.provider, "sampling"))
		*provider = PROFCOLLECT_PROVIDER_SAMPLING;
	else if (g_ascii_strcasecmp(flags.provider, "auto"))
		return command_misuse(command, "--provider takes etm or sampling, not '%s'",
				      flags.provider);
	return EXIT_SUCCESS;
}

static int choose_scope(const struct command *command, struct module_recording *settings)
{
	if (!flags.scope)
		return EXIT_SUCCESS;
	for (unsigned int i = PROFCOLLECT_SCOPE_USER; scope_name(i); i++)
		if (!g_ascii_strcasecmp(flags.scope, scope_name(i)))
			settings->scope = i;
	if (!settings->scope)
		return command_misuse(command, "--scope takes user, kernel or all, not '%s'",
				      flags.scope);
	if (settings->provider == PROFCOLLECT_PROVIDER_SAMPLING)
		return command_misuse(command, "--scope applies to trace, and not to samples");
	/* Falling back to samples would silently ignore the option. */
	settings->provider = PROFCOLLECT_PROVIDER_ETM;
	return EXIT_SUCCESS;
}

static int choose_process(const struct command *command, struct recording *recording)
{
	u64 pid = 0;
	int status = parse_count(command, "-p", flags.pid, &pid);

	if (pid && recording->command)
		return command_misuse(command, "give either -p or a COMMAND, not both");
	if (pid > INT32_MAX)
		return command_misuse(command, "-p takes the ID of a process, not '%s'", flags.pid);
	recording->settings.pid = pid;
	return status;
}

static int choose_last(const struct command *command, struct recording *recording)
{
	int status = parse_size(command, "--last", flags.last, &recording->last_size);

	if (status || !flags.last)
		return status;
	if (recording->last_size < FLIGHT_SIZE_MIN)
		return command_misuse(command, "--last takes a size of at least %dK, not '%s'",
				      FLIGHT_SIZE_MIN >> 10, flags.last);
	if (recording->limits.rotate_size || recording->limits.max_size)
		return command_misuse(command,
				      "--last cannot be combined with another limit on size");
	return EXIT_SUCCESS;
}

/* Reads the configuration file into @config, and fills in @recording. Returns an exit status. */
static int configure(const struct command *command, struct trace_config *config,
		     struct recording *recording)
{
	const struct selection *selection = &config->selection;
	struct trace_limits *limits = &recording->limits;
	int status;

	status = exit_status(flags.config && trace_config_read(flags.config, config));
	status = status ?: parse_time(command, "--duration", flags.duration, &config->duration_ms);
	status = status ?:
			  parse_time(command, "--file-write-period", flags.period,
				     &config->file_write_period_ms);
	status = status ?:
			  parse_size(command, "--max-file-size", flags.max_size,
				     &config->max_file_size_bytes);
	status = status ?: parse_count(command, "--frequency", flags.frequency, &config->frequency);
	status = status ?: parse_size(command, "--rotate", flags.rotate, &limits->rotate_size);
	status = status ?: parse_count(command, "--keep", flags.keep, &limits->keep);
	status = status ?: choose_provider(command, config, &recording->settings.provider);
	status = status ?: choose_scope(command, &recording->settings);
	status = status ?: choose_process(command, recording);
	status = status ?: record_options_apply(command, config, recording);
	status = status ?: choose_last(command, recording);
	if (status)
		return status;
	recording->path = flags.output ?: config->output_path;
	recording->background = flags.background;
	recording->settings.timestamps = flags.timestamps;
	/* These recordings are made to follow a program, and each gap would break its call stacks. */
	recording->settings.for_calls = flags.timestamps || flags.last || flags.pid ||
					recording->command;

	if (device_option && flags.background)
		return command_misuse(command, "--background cannot be combined with --device");
	if (limits->keep && !limits->rotate_size)
		return command_misuse(command, "--keep needs --rotate");
	if (writes_to_stdout(recording) && (limits->rotate_size || flags.background))
		return command_misuse(command, "--rotate and --background need a file, not -o -");
	if (selection->wanted.names || selection->wanted.pids || selection->excluded.names ||
	    selection->excluded.pids)
		pr_warn("%s: record ignores the scope; 'profile -i' can apply it later",
			flags.config);
	return EXIT_SUCCESS;
}

/* Standard output belongs to the trace or to the COMMAND, if either uses it. */
static FILE *progress_stream(const struct recording *recording)
{
	return writes_to_stdout(recording) || recording->command ? stderr : stdout;
}

static void print_started(void *context, const struct recording_info *info)
{
	g_autofree char *what = record_options_describe(info), *name = printable(info->file_name);
	const struct recording *recording = context;
	bool needs_ctrl_c = !recording->duration_ms && !recording->background &&
			    !recording->command;
	pid_t pid = recording->command_pid ?: (pid_t)recording->settings.pid;
	FILE *out = progress_stream(recording);

	fprintf(out, "Recording %s", what);
	if (pid)
		fprintf(out, " of process %d", pid);
	fprintf(out, " to %s%s\n", name, needs_ctrl_c ? "; press Ctrl-C to stop" : "");
	if (recording->background)
		fprintf(out, "The recording runs as process %d. To stop it: kill %d\n", getpid(),
			getpid());
	if (recording->last_size && !writes_to_stdout(recording))
		fprintf(out, "To write the latest trace and go on: kill -USR2 %d\n", getpid());
	fflush(out);
}

static void print_ended(void *context, const struct recording_result *result)
{
	g_autofree char *size = glib_text_size(result->size);

	fprintf(progress_stream(context), "Wrote %s in %" PRIu64 " windows%s\n", size,
		result->nr_windows,
		result->reached_max_size ? ", and stopped at the limit on file size" : "");
}

static void print_snapshot(void *context, const char *path)
{
	g_autofree char *name = printable(path);

	fprintf(progress_stream(context), "Wrote %s\n", name);
	fflush(progress_stream(context));
}

/* Returns the number of words after the first "--", or -1 if there is no "--". */
static int count_command_words(int argc, char **argv)
{
	for (int i = 1; i < argc; i++)
		if (!strcmp(argv[i], "--"))
			return argc - i - 1;
	return -1;
}

static int run_record(const struct command *command, int argc, char **argv)
{
	struct recording recording = {
		.only_command = true,
		.started = print_started,
		.ended = print_ended,
		.wrote_snapshot = print_snapshot,
		.context = &recording,
	};
	struct trace_config config = {};
	int nr_words = count_command_words(argc, argv), status;

	argc = command_parse(command, argc, argv, 0, -1, options, NULL);
	/* Without this check, "record FILE" would run FILE. */
	if (argc > MAX(nr_words, 0))
		return command_misuse(
			command,
			"unexpected argument '%s': put -o before a file, or -- before a command",
			argv[0]);
	if (!nr_words)
		return command_misuse(command, "expected a COMMAND after --");
	recording.command = argc ? argv : NULL;
	status = configure(command, &config, &recording);
	if (!status && device_option)
		status = exit_status(remote_record(device_option, &recording, command_print_path));
	else if (!status)
		status = exit_status(recording_run(&recording));
	trace_config_clear(&config);
	return status;
}

COMMAND(record, .name = "record", .group = GROUP_COLLECT, .arguments = "[-- COMMAND...]",
	.summary = "Record a command, a process or the whole machine, into a file or a pipe",
	.run = run_record, .on_device = DEVICE_BY_ITSELF);
