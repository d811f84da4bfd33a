// SPDX-License-Identifier: GPL-2.0
#include "analysis/dump.h"

#include "input/input.h"

void list_binary(const struct binary *binary, FILE *out)
{
	g_autofree char *id = build_id_to_hex(&binary->build_id);
	g_autofree char *path = printable(binary->path);

	if (*id)
		fprintf(out, " build_id=%s", id);
	else if (binary->mtime)
		fprintf(out, " size=%" PRIu64 " mtime=%" PRIu64, binary->size, binary->mtime);
	fprintf(out, " path=%s\n", path);
}

static void list_run(const struct atom_run *run, FILE *out)
{
	fprintf(out, "  atoms address=0x%" PRIx64, run->address);
	if (run->kernel_start)
		fprintf(out, " kernel_start=0x%" PRIx64, run->kernel_start);
	fprintf(out, " count=%" PRIu64 " taken=", run->count);
	for (u32 i = 0; i < run->nr_atoms; i++)
		fputc(run->atoms[i / 8] & BIT(i % 8) ? 'E' : 'N', out);
	fputc('\n', out);
}

static void list_entry(const struct binary_profile *entry, FILE *out)
{
	fprintf(out, "binary instructions=%" PRIu64, entry->instructions);
	list_binary(entry->binary, out);
	for (int kind = 0; kind < NR_COUNT_KINDS; kind++) {
		g_autofree struct count *sorted = counts_sorted(&entry->counts[kind]);

		for (size_t i = 0; i < entry->counts[kind].len; i++)
			fprintf(out, "  %s from=0x%" PRIx64 " to=0x%" PRIx64 " count=%" PRIu64 "\n",
				count_kind_name(kind), sorted[i].from, sorted[i].to,
				sorted[i].count);
	}
	atom_runs_for_each(run, entry->atom_runs)
		list_run(run, out);
}

static void list_totals(const char *what, const struct totals *totals, FILE *out)
{
	fprintf(out, "%s trace_bytes=%" PRIu64, what, totals->value[TOTAL_TRACE_BYTES]);
	for (int loss = 0; loss < NR_LOSSES; loss++)
		if (totals->lost[loss])
			fprintf(out, " %s=%" PRIu64, loss_name(loss), totals->lost[loss]);
	fputc('\n', out);
}

static int list_profile(void *out, struct profile *profile)
{
	g_autoptr(GPtrArray) entries = profile_sorted(profile);

	list_totals("profile", &profile->totals, out);
	for (guint i = 0; i < entries->len; i++)
		list_entry(entries->pdata[i], out);
	profile_free(profile);
	return 0;
}

static int list_chunk(void *out, const struct chunk *chunk)
{
	fprintf(out, "  chunk cpu=%u trace_id=%u bytes=%zu gap=%d\n", chunk->unit->cpu,
		chunk->unit->trctraceidr, chunk->size, chunk->gap);
	return 0;
}

static int list_capture(void *out, struct capture *capture)
{
	struct totals unlisted = {};
	int err = 0;

	list_totals("capture", &capture->totals, out);
	for (size_t i = 0; !err && i < capture->nr_streams; i++)
		err = capture->read_stream(capture, i, list_chunk, out, &unlisted);
	capture->free(capture);
	return err;
}

int list_input(const char *path, FILE *out)
{
	struct input_reader reader = { .capture = list_capture,
				       .profile = list_profile,
				       .context = out };
	g_autoptr(input_file_t) file = NULL;
	struct profcollect_file_header header;
	int err;

	if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return input_read(path, &reader);
	err = input_file_open(path, &file);
	if (err)
		return err;
	if (file->size >= sizeof(header) && !input_file_read(file, 0, &header, sizeof(header)) &&
	    !memcmp(header.magic, PROFCOLLECT_FILE_MAGIC, sizeof(header.magic)))
		return list_records(file, out);
	return input_read(path, &reader);
}
