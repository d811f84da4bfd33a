// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdio.h>
#include <syslog.h>
#include <unistd.h>

#include "cli/record_options.h"
#include "cli/values.h"
#include "kernel/knobs.h"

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
	gboolean background;
} flags;

static const GOptionEntry options[] = {
	{ "out", 'o', 0, G_OPTION_ARG_FILENAME, &flags.output,
	  "Write to FILE, or to - (default: a new folder under $TMPDIR)", "FILE" },
	{ "config", 'c', 0, G_OPTION_ARG_FILENAME, &flags.config,
	  "Take settings from a Perfetto text TraceConfig, or from -", "FILE" },
	{ "duration", 'd', 0, G_OPTION_ARG_STRING, &flags.duration,
	  "Stop after this long, such as 30s (default: at Ctrl-C)", "TIME" },
	{ "file-write-period", 0, 0, G_OPTION_ARG_STRING, &flags.period,
	  "Write at least this often, from 100ms (default: 1s)", "TIME" },
	{ "max-file-size", 0, 0, G_OPTION_ARG_STRING, &flags.max_size,
	  "Stop before writing more than this", "SIZE" },
	{ "rotate", 0, 0, G_OPTION_ARG_STRING, &flags.rotate,
	  "Begin a new, numbered file once one is this large", "SIZE" },
	{ "keep", 0, 0, G_OPTION_ARG_STRING, &flags.keep, "Remove all but the last N of those",
	  "N" },
	{ "background", 0, 0, G_OPTION_ARG_NONE, &flags.background,
	  "Return once it runs, and outlive the terminal", NULL },
	{ "provider", 0, 0, G_OPTION_ARG_STRING, &flags.provider,
	  "etm or sampling (default: as the knob says)", "NAME" },
	{ "frequency", 'f', 0, G_OPTION_ARG_STRING, &flags.frequency,
	  "Samples a second (default: as the knob says)", "HZ" },
	{},
};

struct job {
	struct trace_config config;
	struct trace_limits limits;
	struct recorder recorder;
	char *path;
	int parent; /* a pipe to the process that waits for the start, or -1 */
};

static int choose_provider(const struct command *command, struct job *job)
{
	enum profcollect_provider *provider = &job->recorder.how.provider;

	if (!flags.provider)
		*provider = job->config.samples ? PROFCOLLECT_PROVIDER_SAMPLING : 0;
	else if (!g_ascii_strcasecmp(flags.provider, "etm"))
		*provider = PROFCOLLECT_PROVIDER_ETM;
	else if (!g_ascii_strcasecmp(flags.provider, "sampling"))
		*provider = PROFCOLLECT_PROVIDER_SAMPLING;
	else if (g_ascii_strcasecmp(flags.provider, "auto"))
		return command_misuse(command, "--provider takes etm or sampling, not '%s'",
				      flags.provider);
	return EXIT_SUCCESS;
}

static int configure(const struct command *command, struct job *job)
{
	struct trace_config *config = &job->config;
	const struct selection *selection = &config->selection;
	bool piped;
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
	status = status ?: parse_size(command, "--rotate", flags.rotate, &job->limits.rotate_size);
	status = status ?: parse_count(command, "--keep", flags.keep, &job->limits.keep);
	status = status ?: choose_provider(command, job);
	status = status ?: recording_configure(command, config, &job->recorder);
	if (status)
		return status;
	job->limits.max_size = config->max_file_size_bytes;
	job->path = g_strdup(flags.output ?: config->output_path);

	piped = !g_strcmp0(job->path, "-");
	if (job->limits.keep && !job->limits.rotate_size)
		return command_misuse(command, "--keep needs --rotate");
	if (piped && (job->limits.rotate_size || flags.background))
		return command_misuse(command, "--rotate and --background need a file, not -o -");
	if (selection->wanted.names || selection->wanted.pids || selection->excluded.names ||
	    selection->excluded.pids)
		pr_warn("%s: a recording holds every process; 'profile -i' applies the scope",
			flags.config);
	return EXIT_SUCCESS;
}

static void log_message(const char *text)
{
	syslog(LOG_ERR, "%s", text);
}

/* Returns only in the child. The parent exits once that has started, or has failed to. */
static int go_to_background(struct job *job)
{
	int ends[2];
	pid_t child;
	char started;

	child = pipe2(ends, O_CLOEXEC) ?: fork();
	if (child < 0)
		return fail_errno("cannot go to the background");
	close(ends[!!child]);
	if (child)
		exit(read(ends[0], &started, 1) == 1 ? EXIT_SUCCESS : EXIT_FAILURE);
	job->parent = ends[1];
	setsid();
	return 0;
}

static int leave_terminal(struct job *job)
{
	int null = open("/dev/null", O_RDWR);

	printf("It runs as process %d. To stop it: kill %d\n", getpid(), getpid());
	fflush(stdout);
	g_set_printerr_handler(log_message);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		dup2(null, fd);
	close(null);
	return write(job->parent, "", 1) < 0 ? fail_errno("cannot go to the background") : 0;
}

static int run(struct job *job, struct trace_writer *writer)
{
	g_autofree char *what = recording_describe(&job->recorder), *size = NULL;
	g_autofree char *name = printable(writer->name);
	FILE *out = strcmp(job->path, "-") ? stdout : stderr;
	int err = 0;

	fprintf(out, "Recording %s to %s%s\n", what, name,
		job->recorder.duration_ms || flags.background ? "" : "; Ctrl-C stops it");
	fflush(out);
	if (flags.background)
		err = leave_terminal(job);
	err = err ?: recorder_run(&job->recorder, writer);
	size = g_format_size_full(writer->size, G_FORMAT_SIZE_IEC_UNITS);
	fprintf(out, "Wrote %s in %" PRIu64 " windows%s\n", size, writer->nr_windows,
		writer->full ? ", and stopped at the limit of size" : "");
	return err;
}

static int record(struct job *job)
{
	struct trace_writer writer;
	int err = module_require();

	if (!err && !job->path) {
		g_autofree char *dir = recording_new_dir();

		job->path = dir ? g_build_filename(dir, RECORDING_FILE, NULL) : NULL;
		err = dir ? 0 : -EIO;
	}
	if (!err && flags.background)
		err = go_to_background(job);
	if (err)
		return err;

	err = trace_writer_open(&writer, job->path, &job->limits);
	if (!err) {
		err = recorder_start(&job->recorder) ?: run(job, &writer);
		recorder_close(&job->recorder);
	}
	return trace_writer_close(&writer) ?: err;
}

static int run_record(const struct command *command, int argc, char **argv)
{
	struct job job = { .parent = -1 };
	int status;

	command_parse(command, argc, argv, 0, 0, options, NULL);
	status = configure(command, &job) ?: exit_status(record(&job));
	trace_config_clear(&job.config);
	g_free(job.path);
	return status;
}

COMMAND(record, .name = "record", .group = GROUP_COLLECT,
	.summary = "Record without a break, into a file or a pipe", .run = run_record);
