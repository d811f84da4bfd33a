// SPDX-License-Identifier: GPL-2.0
/* Call-stack sampling on demand. The options are those of Perfetto's cpu_profile. */
#include <sys/wait.h>
#include <unistd.h>

#include "cli/decode_options.h"
#include "cli/record_options.h"
#include "cli/values.h"
#include "export/export.h"
#include "export/pprof_stacks.h"
#include "kernel/knobs.h"

#define DEFAULT_FREQUENCY 100
#define FILES_LISTED 10

static struct {
	char **names;
	gboolean partial;
	char *duration;
	char *frequency;
	char *config;
	char *output;
	char *input;
} flags;

static const GOptionEntry options[] = {
	{ "name", 'n', 0, G_OPTION_ARG_FILENAME_ARRAY, &flags.names,
	  "Keep these processes, also if they start later (default: all)", "NAME[,NAME]" },
	{ "partial-matching", 'p', 0, G_OPTION_ARG_NONE, &flags.partial,
	  "A NAME may be any part of a process's name", NULL },
	{ "duration", 'd', 0, G_OPTION_ARG_STRING, &flags.duration,
	  "Stop after this long (default: at Ctrl-C, or when COMMAND ends)", "MS" },
	{ "frequency", 'f', 0, G_OPTION_ARG_STRING, &flags.frequency,
	  "Samples a second on each CPU (default: " G_STRINGIFY(DEFAULT_FREQUENCY) ")", "HZ" },
	{ "config", 'c', 0, G_OPTION_ARG_FILENAME, &flags.config,
	  "Take settings from a Perfetto text TraceConfig, or from -", "FILE" },
	{ "output", 'o', 0, G_OPTION_ARG_FILENAME, &flags.output,
	  "Write into DIR (default: a new folder under $TMPDIR)", "DIR" },
	{ "input", 'i', 0, G_OPTION_ARG_FILENAME, &flags.input,
	  "Do not record: make the outputs from an earlier raw trace", "FILE" },
	{},
};

struct job {
	char **command; /* NULL if there is none */
	struct trace_config config;
	struct recorder recorder;
	struct load_options load;
	char *dir;
	char *trace;
};

static int configure(const struct command *command, struct job *job)
{
	struct trace_config *config = &job->config;
	int status = exit_status(flags.config && trace_config_read(flags.config, config));

	for (char **names = flags.names; !status && names && *names; names++)
		if (!process_list_add_names(&config->selection.wanted, *names))
			status = command_misuse(command, "-n names no process");
	if (!status && flags.partial && !config->selection.wanted.names)
		status = command_misuse(command, "-p needs -n");
	if (!status && flags.input && (job->command || flags.duration || flags.frequency))
		status = command_misuse(command,
					"-i records nothing, so it takes no -d, -f or command");
	config->selection.partial = flags.partial;
	config->frequency = config->frequency ?: DEFAULT_FREQUENCY;
	job->recorder.how.provider = PROFCOLLECT_PROVIDER_SAMPLING;
	job->load.keep_timeline = true;
	if (config->output_path)
		pr_warn("%s: output_path has no effect here; use -o", flags.config);

	status = status ?: parse_time(command, "-d", flags.duration, &config->duration_ms);
	status = status ?: parse_count(command, "-f", flags.frequency, &config->frequency);
	status = status ?: recording_configure(command, config, &job->recorder);
	return status ?: decoding_setup(command, &job->load);
}

static int make_dir(struct job *job)
{
	job->dir = flags.output ? g_strdup(flags.output) : recording_new_dir();
	if (!job->dir)
		return -EIO;
	job->trace = flags.input ? g_strdup(flags.input) :
				   g_build_filename(job->dir, RECORDING_FILE, NULL);
	if (g_mkdir_with_parents(job->dir, 0700))
		return fail_errno("cannot write to %s", job->dir);
	return export_check(job->dir);
}

static void restore_signals(void *mask)
{
	sigprocmask(SIG_SETMASK, mask, NULL);
}

static int launch(struct job *job)
{
	g_autoptr(GError) error = NULL;

	if (!g_spawn_async(NULL, job->command, NULL,
			   G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD |
				   G_SPAWN_CHILD_INHERITS_STDIN | G_SPAWN_LEAVE_DESCRIPTORS_OPEN,
			   restore_signals, &job->recorder.old_mask, &job->recorder.child, &error))
		return fail(ENOENT, "%s", error->message);
	job->config.selection.ancestor = job->recorder.child;
	/* Until its exec, the child is a copy of us. */
	if (!g_str_has_suffix(job->command[0], program_invocation_short_name))
		process_list_add_names(&job->config.selection.excluded,
				       program_invocation_short_name);
	return 0;
}

static int sample(struct job *job, struct trace_writer *writer)
{
	struct recorder *recorder = &job->recorder;
	g_autofree char *what = recording_describe(recorder), *dir = printable(job->dir);
	int err;

	if (recorder->status.filter)
		pr_warn("binaries that the filter '%s' rejects will have no names",
			recorder->status.filter);
	g_printerr("Recording %s into %s%s\n", what, dir,
		   recorder->duration_ms || job->command ? "" : "; Ctrl-C stops it");
	err = job->command ? launch(job) : 0;
	err = err ?: recorder_run(recorder, writer);
	if (recorder->child)
		pr_warn("%s still runs, as process %d", job->command[0], recorder->child);
	else if (recorder->child_status)
		pr_warn("%s ended with %s %d", job->command[0],
			WIFEXITED(recorder->child_status) ? "status" : "signal",
			WEXITSTATUS(recorder->child_status) ?: WTERMSIG(recorder->child_status));
	return err;
}

static int record(struct job *job)
{
	struct trace_limits limits = { .max_size = job->config.max_file_size_bytes };
	struct trace_writer writer;
	int err = trace_writer_open(&writer, job->trace, &limits);

	if (!err) {
		err = recorder_start(&job->recorder) ?: sample(job, &writer);
		recorder_close(&job->recorder);
		/* Ctrl-C can now interrupt the symbolization, which -i can repeat. */
		restore_signals(&job->recorder.old_mask);
	}
	return trace_writer_close(&writer) ?: err;
}

static void print_path(const char *label, const char *path)
{
	g_autofree char *safe = printable(path);

	printf("%-13s%s\n", label, safe);
}

static int write_whole(const struct job *job, const struct named_stacks *named, const char *label,
		       const char *name)
{
	const struct format *format = format_find(name);
	g_autofree char *path = g_strconcat(job->dir, "/profile", format->suffix, NULL);
	int err = export_stacks(named, format, path);

	if (!err)
		print_path(label, path);
	return err;
}

static int write_outputs(const struct job *job, const struct stacks *stacks)
{
	struct named_stacks *named = named_stacks_new(stacks, job->load.images);
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
	int err;

	printf("%-13s%" PRIu64 "\n", "Samples:", stacks_total(stacks, WEIGHT_SAMPLES));
	print_path("Raw trace:", job->trace);
	err = write_whole(job, named, "Flame graph:", "flamegraph");
	if (stacks->timeline.windows->len)
		err = err ?: write_whole(job, named, "Perfetto:", "perfetto");
	err = err ?: pprof_stacks_write_each(named, job->dir, paths);
	for (guint i = 0; !err && i < MIN(paths->len, FILES_LISTED); i++)
		print_path(i ? "" : "pprof:", paths->pdata[i]);
	if (!err && paths->len > FILES_LISTED)
		printf("%-13sand %u more\n", "", paths->len - FILES_LISTED);
	named_stacks_free(named);
	return err;
}

static int convert(const struct job *job)
{
	struct profile *profile;
	const u64 *lost;
	int err = load_profile(job->trace, &job->load, &profile);

	if (err)
		return err;
	lost = profile->totals.lost;
	if (lost[LOSS_DROPPED_SAMPLES] || lost[LOSS_RING_DROPS])
		pr_warn("samples were lost: 'profcollectctl summary %s' says why", job->trace);
	err = selection_apply(&job->config.selection, &profile->stacks);
	if (!err && !stacks_total(profile->stacks, WEIGHT_SAMPLES))
		err = fail(
			ENODATA,
			"%s holds no samples: record a busier machine, for longer or with a higher -f",
			job->trace);
	err = err ?: write_outputs(job, profile->stacks);
	profile_free(profile);
	return err;
}

static int run_profile(const struct command *command, int argc, char **argv)
{
	struct job job = {};
	int status, err;

	if (command_parse(command, argc, argv, 0, -1, options, decoding_options, NULL))
		job.command = argv;
	status = configure(command, &job);
	if (!status) {
		if (flags.input)
			err = make_dir(&job);
		else
			err = module_require() ?: make_dir(&job) ?: record(&job);
		status = exit_status(err ?: convert(&job));
		images_free(job.load.images);
	}
	trace_config_clear(&job.config);
	g_free(job.trace);
	g_free(job.dir);
	return status;
}

COMMAND(profile, .name = "profile", .group = GROUP_COLLECT, .arguments = "[-- COMMAND...]",
	.summary = "Sample call stacks, for a flame graph, pprof and Perfetto", .run = run_profile);
