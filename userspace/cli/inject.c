// SPDX-License-Identifier: GPL-2.0
/* The "inject" command. An option that "simpleperf inject" also has means the same here. */
#include <malloc.h>

#include "analysis/dump.h"
#include "analysis/merge.h"
#include "cli/calls_options.h"
#include "cli/decode_options.h"
#include "cli/regex_option.h"
#include "cli/values.h"
#include "export/export.h"
#include "export/output.h"
#include "input/branch_list.h"
#include "input/input_list.h"
#include "util/huge_pages.h"

#define DEFAULT_INPUT "perf.data"
#define REUSED_TABLE_MAX (4 << 20)
#define HUGE_HEAP_SIZE (12 << 20)
#define DEFAULT_OUTPUT "perf_inject.data"
#define DEFAULT_FORMAT "autofdo"
/* The dump shows inputs as they are stored, without decoding them, so it is not a struct format. */
#define DUMP_FORMAT "text"

static struct {
	char **inputs;
	char **weighted_inputs;
	char *output;
	char *format;
	char *binary;
	char *build_id;
	char *since;
	char *max_device_share;
	char **excluded_processes;
	char *address_base;
	char *compat;
	char *dump;
	gboolean exclude_perf;
	gboolean allow_mismatch;
	gboolean allow_empty;
	gboolean compress;
} flags;

static const GOptionEntry options[] = {
	{ "input", 'i', 0, G_OPTION_ARG_FILENAME_ARRAY, &flags.inputs,
	  "Read these inputs; @FILE stands for the inputs that FILE lists (default: " DEFAULT_INPUT
	  ")",
	  "INPUT[,...]" },
	{ "weighted-input", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags.weighted_inputs,
	  "Read these inputs, and multiply their counts by N", "N,INPUT[,...]" },
	{ "out", 'o', 0, G_OPTION_ARG_FILENAME, &flags.output,
	  "Write to FILE, or to standard output for -; DIR/ gets a file for each binary (default: " DEFAULT_OUTPUT
	  ")",
	  "FILE" },
	{ "binary", 0, 0, G_OPTION_ARG_FILENAME, &flags.binary,
	  "Keep only the binaries whose paths match REGEX", "REGEX" },
	{ "build-id", 0, 0, G_OPTION_ARG_FILENAME, &flags.build_id,
	  "Keep only the build whose ID is HEX, or starts with it", "HEX" },
	{ "since", 0, 0, G_OPTION_ARG_FILENAME, &flags.since,
	  "Keep what was recorded since a date such as 2026-01-31, or within a span such as 7d",
	  "TIME" },
	{ "max-device-share", 0, 0, G_OPTION_ARG_FILENAME, &flags.max_device_share,
	  "Scale down the reports of any device that has more than this share of the counts",
	  "PERCENT" },
	{ "exclude-perf", 0, 0, G_OPTION_ARG_NONE, &flags.exclude_perf,
	  "Leave out the perf or simpleperf process that wrote the trace file", NULL },
	{ "exclude-process-name", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags.excluded_processes,
	  "Leave out the processes whose names match REGEX", "REGEX" },
	{ "allow-mismatched-build-id", 0, 0, G_OPTION_ARG_NONE, &flags.allow_mismatch,
	  "Use a binary even if its build ID differs; counts may be wrong", NULL },
	{ "allow-empty", 0, 0, G_OPTION_ARG_NONE, &flags.allow_empty,
	  "Write a branch-list even if it has no counts, for one stage of a larger merge", NULL },
	{ "address-base", 0, 0, G_OPTION_ARG_FILENAME, &flags.address_base,
	  "Origin of autofdo addresses: file-offset (default), or first-load for AutoFDO 0.19 and older",
	  "BASE" },
	{ "compat", 0, 0, G_OPTION_ARG_FILENAME, &flags.compat,
	  "Write the same output as simpleperf inject", "simpleperf" },
	{ "compress", 'z', 0, G_OPTION_ARG_NONE, &flags.compress,
	  "Compress the output of --output branch-list", NULL },
	{ "dump", 0, 0, G_OPTION_ARG_FILENAME, &flags.dump, "The same as -i INPUT --output text",
	  "INPUT" },
	{},
};

struct injection {
	GArray *inputs; /* struct weighted_input */
	const char *output;
	const struct format *format; /* NULL for DUMP_FORMAT */
	bool streams_calls; /* the output is written from call events */
	bool merges_into_output; /* the output may be one of the inputs */
	struct export_options export;
	struct load_options load;
	regex_t binary;
	regex_t excluded_process;
};

static char *output_names(void)
{
	g_autofree char *formats = format_names();

	return g_strconcat(formats, ", " DUMP_FORMAT, NULL);
}

static int choose_format(const struct command *command, struct injection *job)
{
	const char *name = flags.format ?: flags.dump ? DUMP_FORMAT : DEFAULT_FORMAT;
	bool dumps = !g_ascii_strcasecmp(name, DUMP_FORMAT);
	g_autofree char *names = output_names();

	job->format = format_find(name);
	if (!job->format && !dumps)
		return command_misuse(command,
				      "--output takes a format (%s), not '%s'; -o takes a file",
				      names, name);
	if (dumps && (flags.binary || flags.build_id || flags.excluded_processes ||
		      flags.exclude_perf || flags.since || flags.max_device_share ||
		      flags.weighted_inputs || flags.compat || flags.compress))
		return command_misuse(
			command,
			"--output %s shows inputs as they are: it takes no filter, weight, --compat or -z",
			name);

	/* These formats are lists that people read. */
	job->output = flags.output ?: dumps || !job->format->open ? "-" : DEFAULT_OUTPUT;
	return job->output[0] ? EXIT_SUCCESS : command_misuse(command, "-o names no file");
}

static int choose_format_options(const struct command *command, struct injection *job)
{
	const char *base = flags.address_base;

	if (flags.compat && g_ascii_strcasecmp(flags.compat, "simpleperf"))
		return command_misuse(command, "--compat takes 'simpleperf', not '%s'",
				      flags.compat);
	if (flags.compat && !job->format->in_simpleperf)
		return command_misuse(command, "simpleperf has no format '%s'", job->format->name);
	if (base && !g_ascii_strcasecmp(base, "first-load"))
		job->export.address_base = BASE_FIRST_LOAD;
	else if (base && g_ascii_strcasecmp(base, "file-offset"))
		return command_misuse(
			command, "--address-base takes file-offset or first-load, not '%s'", base);
	if (base && job->format != format_find("autofdo"))
		return command_misuse(command, "--address-base is for --output autofdo only");
	if (flags.compress && !job->format->keeps_atom_runs)
		pr_warn("-z compresses only --output branch-list");
	if (flags.allow_empty && !job->format->keeps_atom_runs)
		return command_misuse(command, "--allow-empty is for --output branch-list only");
	job->export.like_simpleperf = flags.compat;
	job->export.compress = flags.compress;
	return EXIT_SUCCESS;
}

static int choose_calls(const struct command *command, struct injection *job)
{
	const struct format *format = job->format;
	struct call_options *calls = &job->load.calls;
	bool streams_calls = format && format->open_calls && (calls_wanted() || !format->open);

	job->streams_calls = streams_calls;
	calls->keeps_contexts = format && format->takes_contexts && calls_wanted();
	job->export.from_contexts = calls->keeps_contexts;
	job->export.has_selection = calls_selected();
	if (calls_wanted() && (flags.compat || !(streams_calls || calls->keeps_contexts)))
		return command_misuse(
			command,
			"--calls is for --output flamegraph, folded, pprof, perfetto, call-trace, order, llvm or branch-list, without --compat");
	if (streams_calls && flags.weighted_inputs)
		return command_misuse(command,
				      "a sequence of calls cannot have a --weighted-input");
	if (calls_selected() && !streams_calls && !(calls->keeps_contexts && format->write_stacks))
		return command_misuse(
			command,
			"--thread, --from, --until and --min-duration need --calls, and an output of stacks or calls");
	if (calls_parse_selection(command, calls))
		return EXIT_MISUSE;
	if (calls->min_duration.option && (!streams_calls || format->write_binary))
		return command_misuse(command,
				      "--min-duration is for --output perfetto or call-trace");
	return EXIT_SUCCESS;
}

static int choose_build(const struct command *command, struct injection *job)
{
	const char *hex = flags.build_id;

	if (!hex)
		return EXIT_SUCCESS;
	if (!g_ascii_strncasecmp(hex, "0x", 2))
		hex += 2;
	if (!hex[0] || hex[strspn(hex, "0123456789abcdefABCDEF")])
		return command_misuse(
			command,
			"--build-id takes hexadecimal digits, as 'summary' shows them, not '%s'",
			flags.build_id);
	job->load.exclusions.kept_build = hex;
	return EXIT_SUCCESS;
}

static int choose_exclusions(const struct command *command, struct injection *job)
{
	job->load.exclusions.recorder = flags.exclude_perf;
	if (flags.binary) {
		if (regex_option_compile(command, "--binary", flags.binary, &job->binary))
			return EXIT_MISUSE;
		job->load.exclusions.kept_binaries = &job->binary;
	}
	if (flags.excluded_processes) {
		g_autofree char *any = g_strjoinv("|", flags.excluded_processes);

		if (regex_option_compile(command, "--exclude-process-name", any,
					 &job->excluded_process))
			return EXIT_MISUSE;
		job->load.exclusions.processes = &job->excluded_process;
	}
	return EXIT_SUCCESS;
}

static int choose_inputs(const struct command *command, GArray *inputs, char **arguments)
{
	bool named = flags.inputs || flags.weighted_inputs || flags.dump || arguments[0];

	if (flags.dump)
		inputs_add(inputs, flags.dump, 1);
	for (char **item = flags.inputs; item && *item; item++)
		if (inputs_add_list(inputs, *item, 1))
			return EXIT_FAILURE;
	for (char **item = flags.weighted_inputs; item && *item; item++) {
		g_auto(GStrv) parts = g_strsplit(*item, ",", 2);
		guint64 weight;

		if (g_strv_length(parts) != 2 || !parts[1][0] ||
		    !g_ascii_string_to_unsigned(parts[0], 10, 1, UINT64_MAX, &weight, NULL))
			return command_misuse(
				command,
				"--weighted-input takes a whole number from 1, a comma and inputs, not '%s'",
				*item);
		if (inputs_add_list(inputs, parts[1], weight))
			return EXIT_FAILURE;
	}
	for (; *arguments; arguments++)
		if (inputs_add_list(inputs, *arguments, 1))
			return EXIT_FAILURE;
	if (!named)
		inputs_add(inputs, DEFAULT_INPUT, 1);
	if (!inputs->len && flags.inputs && flags.inputs[0] &&
	    !flags.inputs[0][strspn(flags.inputs[0], ",")])
		return command_misuse(command, "-i names no input");
	return exit_status(inputs_require(inputs));
}

/*
 * A stored profile may be both an input and the output, because the output then includes it.
 * Overwriting any other input would lose its data.
 */
static int check_output(struct injection *job)
{
	int err;

	job->merges_into_output = job->format && job->format->keeps_atom_runs && !flags.compat &&
				  is_branch_list_file(job->output);
	err = job->merges_into_output ? 0 : inputs_check_overwrite(job->inputs, job->output);
	return err ?: export_check(job->output);
}

static int export_inputs(struct injection *job)
{
	struct exporter *exporter;
	int err;

	job->export.images = job->load.images;
	job->export.merge_builds = flags.allow_mismatch;
	job->export.inputs_name = inputs_name(job->inputs);
	job->load.keep_timeline = job->format->needs_timeline;
	if (flags.allow_mismatch)
		images_allow_mismatch(job->load.images);

	err = (job->streams_calls ? job->format->open_calls : job->format->open)(
		job->format, &job->export, job->output, &exporter);
	if (err)
		return err;
	exporter->allows_empty = flags.allow_empty;
	err = merge_inputs(job->inputs, &job->load, exporter,
			   job->merges_into_output ? job->output : NULL);
	return exporter->finish(exporter, err);
}

/* The dump is kept even if an input is damaged: it shows where the damage is. */
static int dump_inputs(const struct injection *job)
{
	struct output output;
	int err = output_open(&output, job->output);

	if (err)
		return err;
	for (guint i = 0; i < job->inputs->len; i++)
		err = dump_input(inputs_at(job->inputs, i)->path, output.file) ?: err;
	return output_commit(&output) ?: err;
}

static int prepare(const struct command *command, struct injection *job, char **arguments)
{
	int status = choose_format(command, job);

	status = status ?: choose_format_options(command, job);
	status = status ?: choose_calls(command, job);
	status = status ?: choose_build(command, job);
	status = status ?: parse_since(command, "--since", flags.since, &job->load.since);
	status = status ?:
			  parse_percent(command, "--max-device-share", flags.max_device_share,
					&job->load.max_device_share);
	status = status ?: choose_exclusions(command, job);
	status = status ?: choose_inputs(command, job->inputs, arguments);
	status = status ?: exit_status(check_output(job));
	return status ?: decoding_setup(command, &job->load);
}

/*
 * Page faults would take a fifth of a short run. So the heap begins with huge pages, which a freed
 * block leaves in it, and it keeps the pages of freed tables for the next ones.
 */
static void prepare_heap(void)
{
	const int with_alignment = HUGE_HEAP_SIZE + 2 * HUGE_PAGE_SIZE;

	mallopt(M_TRIM_THRESHOLD, with_alignment);
	mallopt(M_MMAP_THRESHOLD, with_alignment);
	g_aligned_free(huge_pages_alloc(1, HUGE_HEAP_SIZE));
	mallopt(M_MMAP_THRESHOLD, REUSED_TABLE_MAX);
}

static int run_inject(const struct command *command, int argc, char **argv)
{
	g_autofree char *names = output_names();
	g_autofree char *help = g_strconcat("The output format: one of ", names,
					    " (default: " DEFAULT_FORMAT ")", NULL);
	const GOptionEntry format_option[] = {
		{ "output", 0, 0, G_OPTION_ARG_FILENAME, &flags.format, help, "FORMAT" },
		{},
	};
	g_autoptr(GArray) inputs = inputs_new();
	struct injection job = { .inputs = inputs };
	int status;

	command_parse(command, argc, argv, 0, -1, format_option, options, calls_option,
		      call_selection_options, decoding_options, NULL);
	prepare_heap();
	status = prepare(command, &job, argv);
	if (!status) {
		status = exit_status(job.format ? export_inputs(&job) : dump_inputs(&job));
		images_free(job.load.images);
	}
	/* Name the file if the user did not choose it. */
	if (!status && !flags.output && strcmp(job.output, "-"))
		g_printerr("Wrote %s\n", job.output);
	if (job.load.exclusions.kept_binaries)
		regfree(&job.binary);
	if (job.load.exclusions.processes)
		regfree(&job.excluded_process);
	return status;
}

COMMAND(inject, .name = "inject", .group = GROUP_ANALYSE, .arguments = "[INPUT...]",
	.summary = "Convert and merge traces, profiles and reports", .run = run_inject);
