/* SPDX-License-Identifier: GPL-2.0 */
/* Samples call stacks, and writes flame graph, pprof and Perfetto files, for "profile". */
#ifndef SERVICE_PROFILER_H
#define SERVICE_PROFILER_H

#include "load/load.h"
#include "profile/selection.h"
#include "service/recording.h"

enum profiler_output {
	PROFILER_FLAME_GRAPH,
	PROFILER_PERFETTO, /* written only if the input has a timeline */
	PROFILER_PPROF, /* one file for each process */
	NR_PROFILER_OUTPUTS,
};

struct profiler {
	const char *output_dir; /* NULL for a new temporary directory */
	const char *input; /* an existing trace file to convert, or NULL to record a new one */
	const char *device; /* the machine on which to record, or NULL for this one */
	bool records_only; /* for another machine, which converts the samples */
	/* Unused if there is an @input. profiler_run() chooses the path and the provider. */
	struct recording recording;
	/* The processes and frames to keep. profiler_run() adds the recording's command. */
	struct selection *selection;
	struct load_options load;

	/* Called before any output is written, with the number of samples that were kept. */
	void (*samples_loaded)(const char *trace_path, u64 nr_samples);
	/* Called after each output has been written, with the paths of its files. */
	void (*output_written)(enum profiler_output output, const GPtrArray *paths);

	/* The directory that was chosen. Valid only in the callbacks, including the recording's. */
	const char *dir;
};

/* Fails if no sample is left after the selection. */
int profiler_run(struct profiler *profiler);

#endif /* SERVICE_PROFILER_H */
