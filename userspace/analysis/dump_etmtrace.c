// SPDX-License-Identifier: GPL-2.0
/* Lists an .etmtrace file: a line for each record, and under it one for each of its entries. */
#include <endian.h>

#include "analysis/dump.h"
#include "etmtrace/reader.h"
#include "profile/totals.h"

#define decimal(out, entry, field) put_decimal(out, #field, value_of((entry)->field))
#define hex(out, entry, field) put_hex(out, #field, value_of((entry)->field))
#define value_of(field) (sizeof(field) == sizeof(u64) ? le64toh(field) : le32toh(field))

static void put_decimal(FILE *out, const char *name, u64 value)
{
	fprintf(out, " %s=%" PRIu64, name, value);
}

static void put_hex(FILE *out, const char *name, u64 value)
{
	fprintf(out, " %s=0x%" PRIx64, name, value);
}

/* Ends the line, and gives the size that the name takes with its padding. */
static size_t put_name(FILE *out, const char *key, const char *name, size_t size, size_t left)
{
	g_autofree char *stored = g_strndup(name, MIN(size, left));
	g_autofree char *text = printable(stored);

	fprintf(out, " %s=%s\n", key, text);
	return size + -size % PROFCOLLECT_RECORD_ALIGN;
}

/* Each prints one entry, of which @left bytes are there, and gives its size. */

static size_t list_begin(const void *entry, size_t left, FILE *out)
{
	const struct profcollect_window_begin *begin = entry;

	decimal(out, begin, time);
	decimal(out, begin, realtime);
	hex(out, begin, instance);
	decimal(out, begin, pid);
	fprintf(out, " provider=%s trigger=%s\n", provider_name(le16toh(begin->provider)),
		trigger_name(le16toh(begin->trigger)));
	return left;
}

static size_t list_end(const void *entry, size_t left, FILE *out)
{
	decimal(out, (const struct profcollect_window_end *)entry, time);
	fputc('\n', out);
	return left;
}

static size_t list_source(const void *entry, size_t left, FILE *out)
{
	const struct profcollect_source *source = entry;

	decimal(out, source, cpu);
	decimal(out, source, sink);
	hex(out, source, trctraceidr);
	hex(out, source, trcconfigr);
	hex(out, source, trcidr0);
	hex(out, source, trcidr1);
	hex(out, source, trcidr2);
	hex(out, source, trcidr8);
	hex(out, source, trcauthstatus);
	hex(out, source, trcdevarch);
	fputc('\n', out);
	return sizeof(*source);
}

static size_t list_file(const void *entry, size_t left, FILE *out)
{
	const struct profcollect_file *file = entry;
	size_t size = sizeof(*file) + le16toh(file->path_size);
	g_autofree char *path = g_strndup(file->path, MIN(size, left) - sizeof(*file));
	struct binary binary = { path, .size = le64toh(file->size), .mtime = le64toh(file->mtime) };

	build_id_set(&binary.build_id, file->build_id, file->build_id_size);
	decimal(out, file, id);
	list_binary(&binary, out);
	return size + -size % PROFCOLLECT_RECORD_ALIGN;
}

static size_t list_thread(const void *entry, size_t left, FILE *out)
{
	const struct profcollect_thread *thread = entry;

	decimal(out, thread, time);
	decimal(out, thread, tid);
	decimal(out, thread, pid);
	decimal(out, thread, space);
	put_name(out, "comm", thread->comm, sizeof(thread->comm), left);
	return sizeof(*thread);
}

static size_t list_map(const void *entry, size_t left, FILE *out)
{
	const struct profcollect_map *map = entry;
	u32 file = le32toh(map->file);

	decimal(out, map, time);
	decimal(out, map, space);
	hex(out, map, start);
	hex(out, map, end);
	hex(out, map, offset);
	if (file == PROFCOLLECT_MAP_NAMELESS || file == PROFCOLLECT_MAP_GONE)
		fprintf(out, " file=%s\n", file == PROFCOLLECT_MAP_GONE ? "gone" : "nameless");
	else
		fprintf(out, " file=%u\n", file);
	return sizeof(*map);
}

static size_t list_trace(const void *entry, size_t left, FILE *out)
{
	const struct profcollect_trace *trace = entry;

	decimal(out, trace, from);
	decimal(out, trace, until);
	decimal(out, trace, cpu);
	fprintf(out, " bytes=%zu gap=%d\n", left - sizeof(*trace),
		!!(le32toh(trace->flags) & PROFCOLLECT_TRACE_F_GAP));
	return left;
}

static size_t list_loss(const void *entry, size_t left, FILE *out)
{
	const struct profcollect_loss *loss = entry;
	enum loss cause = loss_of_cause(le32toh(loss->cause));

	decimal(out, loss, from);
	decimal(out, loss, until);
	decimal(out, loss, bytes);
	decimal(out, loss, count);
	fprintf(out, " cause=%s\n", cause < NR_LOSSES ? loss_name(cause) : "unknown");
	return sizeof(*loss);
}

static size_t list_sampling(const void *entry, size_t left, FILE *out)
{
	const struct profcollect_sampling *sampling = entry;

	decimal(out, sampling, event);
	decimal(out, sampling, frequency);
	fputc('\n', out);
	return left;
}

static size_t list_process(const void *entry, size_t left, FILE *out)
{
	const struct profcollect_process *process = entry;

	decimal(out, process, time);
	decimal(out, process, pid);
	decimal(out, process, parent);
	return put_name(out, "name", process->name, le16toh(process->name_size),
			left - sizeof(*process)) +
	       sizeof(*process);
}

static size_t list_symbol(const void *entry, size_t left, FILE *out)
{
	const struct profcollect_symbol *symbol = entry;

	hex(out, symbol, start);
	decimal(out, symbol, size);
	return put_name(out, "name", symbol->name, le16toh(symbol->name_size),
			left - sizeof(*symbol)) +
	       sizeof(*symbol);
}

static size_t list_sample(const void *entry, size_t left, FILE *out)
{
	const struct profcollect_sample *sample = entry;
	size_t nr_kernel = le16toh(sample->nr_kernel), depth = nr_kernel + le16toh(sample->nr_user);

	decimal(out, sample, time);
	decimal(out, sample, period);
	decimal(out, sample, pid);
	decimal(out, sample, tid);
	decimal(out, sample, cpu);
	hex(out, sample, flags);
	hex(out, sample, link);
	for (size_t i = 0; i < MIN(depth, (left - sizeof(*sample)) / sizeof(u64)); i++)
		fprintf(out, "%s0x%" PRIx64,
			i == nr_kernel ? " user=" :
			i	       ? "," :
					 " kernel=",
			le64toh(sample->stack[i]));
	fputc('\n', out);
	return sizeof(*sample) + depth * sizeof(u64);
}

static const struct lister {
	size_t (*list)(const void *entry, size_t left, FILE *out);
	size_t least; /* bytes in an entry */
} listers[] = {
	[PROFCOLLECT_RECORD_WINDOW_BEGIN] = { list_begin, sizeof(struct profcollect_window_begin) },
	[PROFCOLLECT_RECORD_WINDOW_END] = { list_end, sizeof(struct profcollect_window_end) },
	[PROFCOLLECT_RECORD_SOURCES] = { list_source, sizeof(struct profcollect_source) },
	[PROFCOLLECT_RECORD_FILES] = { list_file, sizeof(struct profcollect_file) },
	[PROFCOLLECT_RECORD_THREADS] = { list_thread, sizeof(struct profcollect_thread) },
	[PROFCOLLECT_RECORD_MAPS] = { list_map, sizeof(struct profcollect_map) },
	[PROFCOLLECT_RECORD_TRACE] = { list_trace, sizeof(struct profcollect_trace) },
	[PROFCOLLECT_RECORD_LOSSES] = { list_loss, sizeof(struct profcollect_loss) },
	[PROFCOLLECT_RECORD_SAMPLING] = { list_sampling, sizeof(struct profcollect_sampling) },
	[PROFCOLLECT_RECORD_PROCESSES] = { list_process, sizeof(struct profcollect_process) },
	[PROFCOLLECT_RECORD_SYMBOLS] = { list_symbol, sizeof(struct profcollect_symbol) },
	[PROFCOLLECT_RECORD_SAMPLES] = { list_sample, sizeof(struct profcollect_sample) },
};

static void list_record(struct record_iter *iter, const struct record *record, FILE *out)
{
	const struct lister *lister = record->type < ARRAY_SIZE(listers) ? &listers[record->type] :
									   NULL;
	const u8 *body = record_iter_body(iter, record->size);
	size_t at = 0;

	fprintf(out, "%s offset=%" PRIu64 " type=%u window=%u seq=%" PRIu64 " size=%u stored=%u\n",
		record_type_name(record->type) ?: "unknown", record->offset, record->type,
		record->window, record->seq, record->size, record->stored_size);
	if (!lister || !lister->list)
		return;
	while (body && at + lister->least <= record->size) {
		fputc(' ', out);
		at += lister->list(body + at, record->size - at, out);
	}
	if (at < record->size)
		fprintf(out, "  unreadable bytes=%zu\n", record->size - at);
}

int list_records(struct input_file *file, FILE *out)
{
	g_autoptr(record_iter_t) iter = NULL;
	int err = record_iter_new(file, &iter);

	while (!err) {
		struct record record;
		int found = record_iter_next(iter, &record);

		if (found < 0)
			return found;
		if (record.damaged_bytes)
			fprintf(out, "damage offset=%" PRIu64 " bytes=%" PRIu64 "\n",
				record.offset - record.damaged_bytes, record.damaged_bytes);
		if (!found)
			break;
		list_record(iter, &record, out);
	}
	return err;
}
