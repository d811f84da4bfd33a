// SPDX-License-Identifier: GPL-2.0
#include "service/profiler.h"

#include <unistd.h>

#include "export/export.h"
#include "export/pprof_stacks.h"
#include "kernel/knobs.h"
#include "service/perf_map_saver.h"
#include "service/remote_recording.h"

/* Suggest another way of unwinding if more than this share of the stacks break off. */
#define BROKEN_STACKS_PERCENT 20

static int prepare_dir(const char *dir)
{
	if (g_mkdir_with_parents(dir, 0700))
		return fail_errno("cannot write to %s", dir);
	return export_check(dir);
}

static int record_samples(const struct profiler *profiler, const char *trace_path)
{
	struct perf_map_saver *saver = perf_map_saver_start();
	struct recording recording = profiler->recording;
	int err;

	recording.path = trace_path;
	recording.settings.provider = PROFCOLLECT_PROVIDER_SAMPLING;
	/* Let Ctrl-C interrupt the symbolization. The user can repeat that step with -i. */
	recording.restore_signals = true;
	err = recording_run(&recording);
	perf_map_saver_finish(saver, profiler->dir);
	profiler->selection->ancestor = recording.command_pid;
	return err;
}

static int record_on_device(struct profiler *profiler)
{
	int err = remote_sample(profiler->device, &profiler->recording, profiler->dir);

	profiler->selection->ancestor = profiler->recording.command_pid;
	return err;
}

static int save_command_pid(const struct profiler *profiler)
{
	g_autofree char *path = g_build_filename(profiler->dir, COMMAND_PID_FILE, NULL);
	g_autofree char *text = g_strdup_printf("%u\n", profiler->selection->ancestor);

	return output_write(path, text, strlen(text));
}

/* Writes an output that holds all processes in one file. */
static int write_single_file(const struct profiler *profiler, const struct named_stacks *named,
			     enum profiler_output output, const char *format_name)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
	const struct format *format = format_find(format_name);
	char *path = g_strconcat(profiler->dir, "/profile", format->suffix, NULL);
	int err = export_stacks(named, format, path);

	g_ptr_array_add(paths, path);
	if (!err)
		profiler->output_written(output, paths);
	return err;
}

/* A pprof file is named after a PID, so a new run does not replace those of an earlier one. */
static void warn_of_stale_files(const char *path, const GPtrArray *written)
{
	g_autoptr(GDir) dir = g_dir_open(path, 0, NULL);
	unsigned int nr_files = 0;
	const char *name;

	while (dir && (name = g_dir_read_name(dir)))
		nr_files += g_str_has_suffix(name, ".pb.gz");
	if (nr_files > written->len)
		pr_warn("%s also has %u pprof files that are not from this run", path,
			nr_files - written->len);
}

static int write_pprof_files(const struct profiler *profiler, const struct named_stacks *named)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
	int err = pprof_stacks_write_each(named, profiler->dir, paths);

	if (err)
		return err;
	profiler->output_written(PROFILER_PPROF, paths);
	warn_of_stale_files(profiler->dir, paths);
	return 0;
}

static void suggest_dwarf(const struct named_stacks *named)
{
	double percent = 100.0 * (double)named_stacks_count_broken(named) /
			 (double)stacks_total(named->stacks, WEIGHT_SAMPLES);

	if (percent > BROKEN_STACKS_PERCENT)
		pr_warn("%.0f%% of the stacks end early, probably in code that has no frame pointers: record with --call-graph dwarf",
			percent);
}

/* Frees @stacks. */
static int write_outputs(const struct profiler *profiler, struct stacks *stacks,
			 const char *trace_path)
{
	u64 nr_samples = stacks_total(stacks, WEIGHT_SAMPLES);
	struct named_stacks *named = named_stacks_take(stacks, profiler->load.images);
	int err;

	if (!profiler->recording.settings.copy_stacks)
		suggest_dwarf(named);
	profiler->samples_loaded(trace_path, nr_samples);
	err = write_single_file(profiler, named, PROFILER_FLAME_GRAPH, "flamegraph");
	if (!err && named->stacks->timeline.windows->len)
		err = write_single_file(profiler, named, PROFILER_PERFETTO, "perfetto");
	err = err ?: write_pprof_files(profiler, named);
	named_stacks_free(named);
	return err;
}

static int convert(const struct profiler *profiler, const char *trace_path)
{
	struct load_options load = profiler->load;
	struct profile *profile;
	const u64 *lost;
	int err;

	load.keep_timeline = true;
	err = load_profile(trace_path, &load, &profile);
	if (err)
		return err;
	lost = profile->totals.lost;
	if (lost[LOSS_DROPPED_SAMPLES] || lost[LOSS_RING_DROPS])
		pr_warn("samples were lost: 'profcollectctl summary %s' says why", trace_path);
	err = selection_apply(profiler->selection, &profile->stacks);
	if (!err && !stacks_total(profile->stacks, WEIGHT_SAMPLES))
		err = fail(ENODATA,
			   "%s holds no samples: record for longer, on a busier machine, "
			   "or with a higher -f",
			   trace_path);
	err = err ?: write_outputs(profiler, g_steal_pointer(&profile->stacks), trace_path);
	profile_free(profile);
	return err;
}

int profiler_run(struct profiler *profiler)
{
	g_autofree char *temp_dir = NULL, *trace_path = NULL;
	/* Check for the module first, so that its absence leaves no empty directory behind. */
	int err = profiler->input || profiler->device ? 0 : module_require();

	if (err)
		return err;
	if (!profiler->output_dir)
		temp_dir = recording_make_temp_dir();
	profiler->dir = profiler->output_dir ?: temp_dir;
	err = profiler->dir ? prepare_dir(profiler->dir) : -EIO;
	if (err)
		return err;
	if (profiler->input)
		return convert(profiler, profiler->input);
	trace_path = g_build_filename(profiler->dir, RECORDING_FILE, NULL);
	err = profiler->device ? record_on_device(profiler) : record_samples(profiler, trace_path);
	if (err && temp_dir)
		rmdir(temp_dir); /* succeeds only if nothing has been recorded */
	return err			      ?:
		       profiler->records_only ? save_command_pid(profiler) :
						convert(profiler, trace_path);
}
