// SPDX-License-Identifier: GPL-2.0
#include "export/streamed.h"

#include "export/profile_files.h"
#include "profile/diagnose.h"

static int add_part(struct exporter *exporter, const struct profile *part)
{
	struct streamed_exporter *self = (struct streamed_exporter *)exporter;

	totals_merge(&self->totals, &part->totals);
	if (part->stacks)
		timeline_merge_events(&self->timeline, &part->stacks->timeline);
	self->has_counts |= g_hash_table_size(part->binaries);
	self->has_trace |= part->totals.has_capture && !part->totals.value[TOTAL_SAMPLES];
	return 0;
}

/* A weight cannot apply to a sequence, and what has been written cannot be taken back. */
static int end_input(struct exporter *exporter, u64 weight)
{
	return 0;
}

int streamed_exporter_open(struct streamed_exporter *self, const struct format *format,
			   const struct export_options *options, const char *path)
{
	int err = export_open_single(format, path, &self->output);

	if (err)
		return err;
	self->exporter = (struct exporter){ .add_part = add_part, .end_input = end_input };
	self->options = options;
	timeline_init(&self->timeline);
	return 0;
}

void streamed_exporter_check(struct streamed_exporter *self)
{
	struct call_consumer *consumer = self->exporter.calls;

	if (ferror(self->output.file) && !consumer->err)
		consumer->err = fail_errno("cannot write %s", self->output.path);
}

static int explain_no_calls(const struct streamed_exporter *self)
{
	const char *name = self->options->inputs_name;
	struct profile *empty;
	int err;

	if (!self->has_trace)
		return fail(
			ENODATA,
			"%s: only trace has the order of calls; samples, profiles and reports do not",
			name);
	if (self->has_counts)
		return fail(ENODATA, "%s: no call matches the chosen threads, span and duration",
			    name);
	empty = profile_new();
	empty->totals = self->totals;
	err = profile_require_counts(empty, name);
	profile_free(empty);
	return err;
}

int streamed_exporter_finish(struct streamed_exporter *self, bool is_empty, int err)
{
	if (!err && is_empty)
		err = explain_no_calls(self);
	timeline_uninit(&self->timeline);
	return output_finish(&self->output, err);
}
