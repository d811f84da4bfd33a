// SPDX-License-Identifier: GPL-2.0
/* Converts and merges. The options that simpleperf's "inject" has mean what they mean there. */
#include "cli/decode_options.h"
#include "input/input_list.h"
#include "analysis/dump.h"
#include "export/export.h"
#include "input/branch_list.h"
#include "profile/diagnose.h"
#include "profile/overlap.h"

#define DEFAULT_INPUT "perf.data"
#define DEFAULT_OUTPUT "perf_inject.data"
#define DEFAULT_FORMAT "autofdo"

static struct {
	char **inputs;
	char **weighted_inputs;
	char *output;
	char *format;
	char *binary;
	char **excluded_processes;
	char *address_base;
	char *compat;
	char *dump;
	gboolean exclude_perf;
	gboolean allow_mismatch;
	gboolean compress;
} flags;

static const GOptionEntry options[] = {
	{ "input", 'i', 0, G_OPTION_ARG_FILENAME_ARRAY, &flags.inputs,
	  "Read these; @FILE stands for those that FILE lists (default: " DEFAULT_INPUT ")",
	  "INPUT[,...]" },
	{ "weighted-input", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags.weighted_inputs,
	  "Read these, and multiply their counts by N", "N,INPUT[,...]" },
	{ "out", 'o', 0, G_OPTION_ARG_FILENAME, &flags.output,
	  "Write to FILE, to - or, one file for each binary, to DIR/ (default: " DEFAULT_OUTPUT ")",
	  "FILE" },
	{ "binary", 0, 0, G_OPTION_ARG_FILENAME, &flags.binary,
	  "Keep only the binaries whose paths match", "REGEX" },
	{ "exclude-perf", 0, 0, G_OPTION_ARG_NONE, &flags.exclude_perf,
	  "Leave out the process that made the recording", NULL },
	{ "exclude-process-name", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags.excluded_processes,
	  "Leave out the processes whose names match", "REGEX" },
	{ "allow-mismatched-build-id", 0, 0, G_OPTION_ARG_NONE, &flags.allow_mismatch,
	  "Take another build of a binary for the one that ran", NULL },
	{ "address-base", 0, 0, G_OPTION_ARG_FILENAME, &flags.address_base,
	  "AutoFDO's addresses: file-offset (default) or, up to its 0.19, first-load", "BASE" },
	{ "compat", 0, 0, G_OPTION_ARG_FILENAME, &flags.compat, "Write exactly what it would",
	  "simpleperf" },
	{ "compress", 'z', 0, G_OPTION_ARG_NONE, &flags.compress, "Compress a branch list", NULL },
	{ "dump", 0, 0, G_OPTION_ARG_FILENAME, &flags.dump, "The same as -i INPUT --output text",
	  "INPUT" },
	{},
};

/* Formats that keep the order of an input, and so cannot be written from a profile. */
static const struct listing {
	const char *name;
	int (*write)(const char *input, FILE *out);
} listings[] = {
	{ "text", list_input },
};

struct injection {
	GArray *inputs; /* struct weighted_input */
	const char *output;
	const struct listing *listing; /* or else... */
	const struct format *format;
	bool folds; /* the output may be one of the inputs */
	struct export_options export;
	struct load_options load;
	regex_t binary;
	regex_t excluded_process;
};

static char *output_names(void)
{
	g_autofree char *formats = format_names();
	GString *names = g_string_new(formats);

	for (size_t i = 0; i < ARRAY_SIZE(listings); i++)
		g_string_append_printf(names, ", %s", listings[i].name);
	return g_string_free(names, false);
}

static int choose_format(const struct command *command, struct injection *job)
{
	const char *name = flags.format ?: flags.dump ? "text" : DEFAULT_FORMAT;
	g_autofree char *names = output_names();

	for (size_t i = 0; i < ARRAY_SIZE(listings); i++)
		if (!g_ascii_strcasecmp(name, listings[i].name))
			job->listing = &listings[i];
	job->format = format_find(name);
	if (!job->format && !job->listing)
		return command_misuse(command,
				      "--output takes a format (%s), not '%s'; -o takes a file",
				      names, name);
	if (job->listing && (flags.binary || flags.excluded_processes || flags.exclude_perf ||
			     flags.weighted_inputs || flags.compat || flags.compress))
		return command_misuse(
			command,
			"--output %s shows inputs as they are: it takes no filter, weight, --compat or -z",
			name);

	job->output = flags.output ?: g_ascii_strcasecmp(name, "text") ? DEFAULT_OUTPUT : "-";
	return job->output[0] ? EXIT_SUCCESS : command_misuse(command, "-o names no file");
}

static int choose_dialect(const struct command *command, struct injection *job)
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
	job->export.like_simpleperf = flags.compat;
	job->export.compress = flags.compress;
	return EXIT_SUCCESS;
}

static int compile(const struct command *command, const char *option, const char *pattern,
		   regex_t *regex)
{
	int code = regcomp(regex, pattern, REG_EXTENDED | REG_NOSUB);
	char problem[128];

	if (!code)
		return EXIT_SUCCESS;
	regerror(code, regex, problem, sizeof(problem));
	return command_misuse(command, "%s '%s': %s", option, pattern, problem);
}

static int choose_filters(const struct command *command, struct injection *job)
{
	job->load.exclusions.recorder = flags.exclude_perf;
	if (flags.binary) {
		if (compile(command, "--binary", flags.binary, &job->binary))
			return EXIT_MISUSE;
		job->load.exclusions.kept_binaries = &job->binary;
	}
	if (flags.excluded_processes) {
		g_autofree char *any = g_strjoinv("|", flags.excluded_processes);

		if (compile(command, "--exclude-process-name", any, &job->excluded_process))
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
	return inputs->len ? EXIT_SUCCESS : command_misuse(command, "-i names no input");
}

/* A profile may be folded into itself. Anything else would lose the input for good. */
static int check_output(struct injection *job)
{
	int err;

	job->folds = job->format && job->format->keeps_atom_runs && !flags.compat &&
		     is_branch_list_file(job->output);
	err = job->folds ? 0 : inputs_check_overwrite(job->inputs, job->output);
	return err ?: export_check(job->output);
}

/* An input counts only once all of it has been read. */
struct reading {
	const char *path;
	struct profile *profile;
	struct overlap *overlap;
};

static int add_part(void *context, const struct input_part *part)
{
	struct reading *reading = context;

	overlap_note(reading->overlap, part->profile, reading->path);
	profile_merge(reading->profile, part->profile, 1);
	return 0;
}

static int merge_inputs(const struct injection *job, struct profile *sum)
{
	struct overlap *overlap = overlap_new();
	g_autoptr(GArray) skipped = inputs_new();

	for (guint i = 0; i < job->inputs->len; i++) {
		const struct weighted_input *input = inputs_at(job->inputs, i);
		struct reading reading = { input->path, profile_new(), overlap };
		int err = load_parts(input->path, &job->load, add_part, &reading);

		if (!err)
			profile_merge(sum, reading.profile, input->weight);
		else
			inputs_add(skipped, input->path, input->weight);
		if (err && job->inputs->len > 1)
			pr_warn("skipped %s", input->path);
		profile_free(reading.profile);
	}
	overlap_finish(overlap);

	if (skipped->len == job->inputs->len)
		return skipped->len > 1 ? fail(EINVAL, "none of the inputs can be read") : -EINVAL;
	if (job->folds && inputs_check_overwrite(skipped, job->output))
		return -EINVAL;
	if (skipped->len)
		pr_warn("skipped %u of %u inputs", skipped->len, job->inputs->len);
	return 0;
}

/* Each binary becomes the build that stands in for it or, if none does, just its path. */
static struct profile *merge_builds(struct profile *profile, struct images *images)
{
	g_autoptr(GPtrArray) entries = profile_sorted(profile);
	struct profile *merged = profile_new();

	merged->totals = profile->totals;
	merged->stacks = g_steal_pointer(&profile->stacks);
	for (guint i = 0; i < entries->len; i++) {
		const struct binary_profile *entry = entries->pdata[i];
		struct binary binary = *entry->binary;
		const struct image *image;

		if (!binary.is_dump) {
			binary = (struct binary){ .path = binary.path, .type = binary.type };
			if (!images_find(images, entry->binary, &image))
				binary.build_id = image->build_id;
		}
		binary_profile_merge(profile_binary(merged, &binary), entry, 1);
	}
	profile_free(profile);
	return merged;
}

static bool is_saturated(const struct binary_profile *entry)
{
	for (int kind = 0; kind < NR_COUNT_KINDS; kind++)
		counts_for_each(count, &entry->counts[kind])
			if (count->count == UINT64_MAX)
				return true;
	atom_runs_for_each(run, entry->atom_runs)
		if (run->count == UINT64_MAX)
			return true;
	return false;
}

/* Warns of what the output will not show, and gives whether it keeps any runs. */
static bool review(const struct injection *job, const struct profile *profile)
{
	g_autoptr(GPtrArray) entries = profile_sorted(profile);
	bool keeps_atom_runs = false;

	for (guint i = 0; i < entries->len; i++) {
		const struct binary_profile *entry = entries->pdata[i];

		if (is_saturated(entry))
			pr_warn("%s: some counts stopped at 2^64-1; use smaller weights",
				entry->binary->path);
		if (entry->atom_runs && !job->format->keeps_atom_runs)
			pr_warn("%s: left out %" PRIu64 " branches that need its code",
				entry->binary->path, atom_runs_count_branches(entry->atom_runs));
		keeps_atom_runs |= entry->atom_runs && job->format->keeps_atom_runs;
	}
	return keeps_atom_runs;
}

static int inject(struct injection *job)
{
	struct profile *profile = profile_new();
	const char *name = job->inputs->len > 1 ? "the inputs" : inputs_at(job->inputs, 0)->path;
	int err;

	job->export.images = job->load.images;
	job->load.keep_timeline = job->format->needs_timeline;
	if (flags.allow_mismatch)
		images_allow_mismatch(job->load.images);
	err = merge_inputs(job, profile);
	if (!err && flags.allow_mismatch)
		profile = merge_builds(profile, job->load.images);
	if (!err && !review(job, profile) && !export_takes_stacks(profile, job->format))
		err = job->format->keeps_atom_runs ? profile_require_content(profile, name) :
						     profile_require_counts(profile, name);
	err = err ?: export_profile(profile, job->format, &job->export, job->output);
	profile_free(profile);
	return err;
}

/* Written as it is read, because it grows with the input. */
static int list(const struct injection *job)
{
	bool to_file = strcmp(job->output, "-");
	FILE *out = to_file ? fopen(job->output, "we") : stdout;
	int err = 0;

	if (!out)
		return fail_errno("%s", job->output);
	for (guint i = 0; i < job->inputs->len; i++)
		err = job->listing->write(inputs_at(job->inputs, i)->path, out) ?: err;
	if (to_file && (ferror(out) | fclose(out)))
		return fail_errno("%s", job->output);
	return err;
}

static int prepare(const struct command *command, struct injection *job, char **arguments)
{
	int status = choose_format(command, job);

	status = status ?: choose_dialect(command, job);
	status = status ?: choose_filters(command, job);
	status = status ?: choose_inputs(command, job->inputs, arguments);
	status = status ?: exit_status(check_output(job));
	return status ?: decoding_setup(command, &job->load);
}

static int run_inject(const struct command *command, int argc, char **argv)
{
	g_autofree char *names = output_names();
	g_autofree char *help =
		g_strconcat("One of ", names, " (default: " DEFAULT_FORMAT ")", NULL);
	const GOptionEntry format_option[] = {
		{ "output", 0, 0, G_OPTION_ARG_FILENAME, &flags.format, help, "FORMAT" },
		{},
	};
	g_autoptr(GArray) inputs = inputs_new();
	struct injection job = { .inputs = inputs };
	int status;

	command_parse(command, argc, argv, 0, -1, format_option, options, decoding_options, NULL);
	status = prepare(command, &job, argv);
	if (!status) {
		status = exit_status(job.listing ? list(&job) : inject(&job));
		images_free(job.load.images);
	}
	/* The user did not say where, so we do. */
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
