// SPDX-License-Identifier: GPL-2.0
#include "analysis/dump.h"

#include "analysis/dump_binary.h"
#include "analysis/dump_etmtrace.h"
#include "etmtrace/reader.h"
#include "input/input.h"

static void dump_atom_run(const struct atom_run *run, FILE *out)
{
	fprintf(out, "  atoms address=0x%" PRIx64, run->address);
	if (run->kernel_start)
		fprintf(out, " kernel_start=0x%" PRIx64, run->kernel_start);
	fprintf(out, " count=%" PRIu64 " taken=", run->count);
	for (u32 i = 0; i < run->nr_atoms; i++)
		fputc(run->atoms[i / 8] & BIT(i % 8) ? 'E' : 'N', out);
	fputc('\n', out);
}

static void dump_binary_profile(const struct binary_profile *entry, FILE *out)
{
	fprintf(out, "binary instructions=%" PRIu64, entry->instructions);
	dump_binary(entry->binary, out);
	for (int kind = 0; kind < NR_COUNT_KINDS; kind++) {
		g_autofree struct count *sorted = counts_sorted(&entry->counts[kind]);

		for (size_t i = 0; i < entry->counts[kind].len; i++)
			fprintf(out, "  %s from=0x%" PRIx64 " to=0x%" PRIx64 " count=%" PRIu64 "\n",
				count_kind_name(kind), sorted[i].from, sorted[i].to,
				sorted[i].count);
	}
	atom_runs_for_each(run, entry->atom_runs)
		dump_atom_run(run, out);
}

static void dump_totals(const char *what, const struct totals *totals, FILE *out)
{
	fprintf(out, "%s trace_bytes=%" PRIu64, what, totals->value[TOTAL_TRACE_BYTES]);
	for (int loss = 0; loss < NR_LOSSES; loss++)
		if (totals->lost[loss])
			fprintf(out, " %s=%" PRIu64, loss_name(loss), totals->lost[loss]);
	fputc('\n', out);
}

static int dump_profile(void *out, struct profile *profile)
{
	g_autoptr(GPtrArray) entries = profile_sorted(profile);

	dump_totals("profile", &profile->totals, out);
	for (guint i = 0; i < entries->len; i++)
		dump_binary_profile(entries->pdata[i], out);
	profile_free(profile);
	return 0;
}

static int dump_chunk(void *out, const struct chunk *chunk)
{
	fprintf(out, "  chunk cpu=%u trace_id=%u bytes=%zu gap=%d\n", chunk->unit->cpu,
		chunk->unit->trctraceidr, chunk->size, chunk->gap);
	return 0;
}

static int dump_capture(void *out, struct capture *capture)
{
	struct totals ignored_losses = {};
	int err = 0;

	dump_totals("capture", &capture->totals, out);
	for (size_t i = 0; !err && i < capture->nr_streams; i++)
		err = capture->read_stream(capture, i, dump_chunk, out, &ignored_losses);
	capture->free(capture);
	return err;
}

int dump_input(const char *path, FILE *out)
{
	struct input_reader reader = { .capture = dump_capture,
				       .profile = dump_profile,
				       .context = out };
	g_autoptr(input_file_t) file = NULL;
	int err;

	if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return input_read(path, &reader);
	err = input_file_open(path, &file);
	if (err)
		return err;
	return is_etmtrace_file(file) ? dump_etmtrace(file, out) : input_read(path, &reader);
}
