// SPDX-License-Identifier: GPL-2.0
#include "analysis/dump_etmtrace.h"

#include "analysis/dump_binary.h"
#include "etmtrace/reader.h"
#include "profile/totals.h"

#define print_decimal(out, entry, field) fprintf(out, " " #field "=%" PRIu64, (u64)(entry)->field)
#define print_hex(out, entry, field) fprintf(out, " " #field "=0x%" PRIx64, (u64)(entry)->field)

/* Also ends the line. @name need not end with a NUL. */
static void print_name(FILE *out, const char *key, const char *name, size_t size)
{
	g_autofree char *terminated = g_strndup(name, size);
	g_autofree char *text = printable(terminated);

	fprintf(out, " %s=%s\n", key, text);
}

static void dump_window_begin(const union entry *entry, FILE *out)
{
	const struct window_begin_entry *begin = &entry->begin;

	print_decimal(out, begin, time);
	print_decimal(out, begin, realtime);
	print_hex(out, begin, instance);
	print_decimal(out, begin, pid);
	fprintf(out, " provider=%s trigger=%s\n", provider_name(begin->provider),
		trigger_name(begin->trigger));
}

static void dump_window_end(const union entry *entry, FILE *out)
{
	print_decimal(out, &entry->end, time);
	fputc('\n', out);
}

static void dump_source(const union entry *entry, FILE *out)
{
	const struct source_entry *source = &entry->source;

	print_decimal(out, source, cpu);
	print_decimal(out, source, sink);
	print_hex(out, source, trctraceidr);
	print_hex(out, source, trcconfigr);
	print_hex(out, source, trcidr0);
	print_hex(out, source, trcidr1);
	print_hex(out, source, trcidr2);
	print_hex(out, source, trcidr8);
	print_hex(out, source, trcauthstatus);
	print_hex(out, source, trcdevarch);
	fputc('\n', out);
}

static void dump_file(const union entry *entry, FILE *out)
{
	const struct file_entry *file = &entry->file;
	g_autofree char *path = g_strndup(file->path.text, file->path.size);
	struct binary binary = { .path = path, .size = file->size, .mtime = file->mtime };

	build_id_set(&binary.build_id, file->build_id, file->build_id_size);
	print_decimal(out, file, id);
	dump_binary(&binary, out);
}

static void dump_binary_entry(const union entry *entry, FILE *out)
{
	const struct binary_entry *binary = &entry->binary;

	print_decimal(out, binary, file);
	/* Each segment is shown as OFFSET+SIZE@ADDRESS. */
	for (size_t i = 0; i < binary->nr_segments; i++) {
		struct segment_entry segment = binary_entry_segment(binary, i);

		fprintf(out, "%s0x%" PRIx64 "+0x%" PRIx64 "@0x%" PRIx64,
			i ? "," : " segments=", segment.offset, segment.size, segment.address);
	}
	fprintf(out, " device=%u:%u handle=%u:", binary->major, binary->minor, binary->handle_type);
	for (size_t i = 0; i < binary->handle_size; i++)
		fprintf(out, "%02x", binary->handle[i]);
	print_name(out, "path", binary->path.text, binary->path.size);
}

static void dump_thread(const union entry *entry, FILE *out)
{
	const struct thread_entry *thread = &entry->thread;

	print_decimal(out, thread, time);
	print_decimal(out, thread, tid);
	print_decimal(out, thread, pid);
	print_decimal(out, thread, space);
	print_name(out, "comm", thread->comm, sizeof(thread->comm));
}

static void dump_map(const union entry *entry, FILE *out)
{
	const struct map_entry *map = &entry->map;

	print_decimal(out, map, time);
	print_decimal(out, map, space);
	print_hex(out, map, start);
	print_hex(out, map, end);
	print_hex(out, map, offset);
	if (map->file == PROFCOLLECT_MAP_NAMELESS)
		fputs(" file=nameless\n", out);
	else if (map->file == PROFCOLLECT_MAP_GONE)
		fputs(" file=gone\n", out);
	else
		fprintf(out, " file=%u\n", map->file);
}

static void dump_trace(const union entry *entry, FILE *out)
{
	const struct trace_entry *trace = &entry->trace;

	print_decimal(out, trace, from);
	print_decimal(out, trace, until);
	print_decimal(out, trace, cpu);
	fprintf(out, " bytes=%zu gap=%d\n", trace->size, trace->gap);
}

static void dump_loss(const union entry *entry, FILE *out)
{
	const struct loss_entry *loss = &entry->loss;
	enum loss cause = loss_of_cause(loss->cause);

	print_decimal(out, loss, from);
	print_decimal(out, loss, until);
	print_decimal(out, loss, bytes);
	print_decimal(out, loss, count);
	fprintf(out, " cause=%s\n", cause < NR_LOSSES ? loss_name(cause) : "unknown");
}

static void dump_target(const union entry *entry, FILE *out)
{
	print_decimal(out, &entry->target, pid);
	fputc('\n', out);
}

static void dump_thread_event(const union entry *entry, FILE *out)
{
	const struct thread_event_entry *event = &entry->thread_event;

	print_decimal(out, event, time);
	print_decimal(out, event, kind);
	print_decimal(out, event, tid);
	print_decimal(out, event, cpu);
	print_decimal(out, event, signal);
	print_hex(out, event, address);
	print_hex(out, event, handler);
	fputc('\n', out);
}

static void dump_clock(const union entry *entry, FILE *out)
{
	print_decimal(out, &entry->clock, time);
	print_decimal(out, &entry->clock, count);
	fputc('\n', out);
}

static void dump_sampling(const union entry *entry, FILE *out)
{
	print_decimal(out, &entry->sampling, event);
	print_decimal(out, &entry->sampling, frequency);
	fputc('\n', out);
}

static void dump_process(const union entry *entry, FILE *out)
{
	const struct process_entry *process = &entry->process;

	print_decimal(out, process, time);
	print_decimal(out, process, pid);
	print_decimal(out, process, parent);
	print_name(out, "name", process->name.text, process->name.size);
}

static void dump_symbol(const union entry *entry, FILE *out)
{
	const struct symbol_entry *symbol = &entry->symbol;

	print_hex(out, symbol, start);
	print_decimal(out, symbol, size);
	print_name(out, "name", symbol->name.text, symbol->name.size);
}

static void dump_sample(const union entry *entry, FILE *out)
{
	const struct sample_entry *sample = &entry->sample;
	g_autofree u64 *addresses = g_new(u64, sample->nr_addresses);

	print_decimal(out, sample, time);
	print_decimal(out, sample, period);
	print_decimal(out, sample, pid);
	print_decimal(out, sample, tid);
	print_decimal(out, sample, cpu);
	print_hex(out, sample, flags);
	print_hex(out, sample, link);
	if (sample->copy)
		print_decimal(out, sample, copy_size);
	sample_entry_addresses(sample, addresses);
	for (size_t i = 0; i < sample->nr_addresses; i++) {
		if (i == sample->nr_kernel)
			fputs(" user=", out);
		else
			fputs(i ? "," : " kernel=", out);
		fprintf(out, "0x%" PRIx64, addresses[i]);
	}
	fputc('\n', out);
}

static void dump_text(const union entry *entry, FILE *out)
{
	const struct text_entry *text = &entry->text;
	g_autofree char *name = printable(text->name), *hex = NULL;
	struct build_id id;

	build_id_set(&id, text->build_id, text->build_id_size);
	hex = build_id_to_hex(&id);
	print_decimal(out, text, number);
	print_decimal(out, text, time);
	print_hex(out, text, start);
	print_hex(out, text, link_address);
	print_decimal(out, text, size);
	fprintf(out, " build_id=%s name=%s\n", hex, name);
}

static void dump_text_change(const union entry *entry, FILE *out)
{
	const struct text_change_entry *change = &entry->text_change;

	print_decimal(out, change, text);
	print_decimal(out, change, kind);
	print_hex(out, change, offset);
	print_hex(out, change, value);
	fputc('\n', out);
}

static void dump_text_part(const union entry *entry, FILE *out)
{
	const struct text_part_entry *part = &entry->text_part;

	print_hex(out, part, instance);
	print_decimal(out, part, text);
	print_decimal(out, part, offset);
	print_decimal(out, part, size);
	fputc('\n', out);
}

static void (*const dump_entry[])(const union entry *entry, FILE *out) = {
	[PROFCOLLECT_RECORD_WINDOW_BEGIN] = dump_window_begin,
	[PROFCOLLECT_RECORD_WINDOW_END] = dump_window_end,
	[PROFCOLLECT_RECORD_SOURCES] = dump_source,
	[PROFCOLLECT_RECORD_FILES] = dump_file,
	[PROFCOLLECT_RECORD_THREADS] = dump_thread,
	[PROFCOLLECT_RECORD_MAPS] = dump_map,
	[PROFCOLLECT_RECORD_TRACE] = dump_trace,
	[PROFCOLLECT_RECORD_LOSSES] = dump_loss,
	[PROFCOLLECT_RECORD_SAMPLING] = dump_sampling,
	[PROFCOLLECT_RECORD_PROCESSES] = dump_process,
	[PROFCOLLECT_RECORD_SYMBOLS] = dump_symbol,
	[PROFCOLLECT_RECORD_SAMPLES] = dump_sample,
	[PROFCOLLECT_RECORD_BINARIES] = dump_binary_entry,
	[PROFCOLLECT_RECORD_TARGET] = dump_target,
	[PROFCOLLECT_RECORD_STACK_SAMPLES] = dump_sample,
	[PROFCOLLECT_RECORD_THREAD_EVENTS] = dump_thread_event,
	[PROFCOLLECT_RECORD_CLOCK] = dump_clock,
	[PROFCOLLECT_RECORD_TEXTS] = dump_text,
	[PROFCOLLECT_RECORD_TEXT_CHANGES] = dump_text_change,
	[PROFCOLLECT_RECORD_TEXT_PART] = dump_text_part,
};

static void dump_record(struct record_iter *iter, const struct record *record, FILE *out)
{
	struct entry_iter entries;
	union entry entry;

	fprintf(out, "%s offset=%" PRIu64 " type=%u window=%u seq=%" PRIu64 " size=%u stored=%u\n",
		record_type_name(record->type) ?: "unknown", record->offset, record->type,
		record->window, record->seq, record->size, record->stored_size);
	if (record->type >= ARRAY_SIZE(dump_entry) || !dump_entry[record->type])
		return;
	record_iter_entries(iter, &entries);
	while (entry_iter_next_lenient(&entries, &entry)) {
		fputc(' ', out);
		dump_entry[record->type](&entry, out);
	}
	if (entry_iter_remaining(&entries))
		fprintf(out, "  unreadable bytes=%zu\n", entry_iter_remaining(&entries));
}

int dump_etmtrace(struct input_file *file, FILE *out)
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
		dump_record(iter, &record, out);
	}
	return err;
}
