// SPDX-License-Identifier: GPL-2.0
#include "etmtrace/entries.h"

#include <endian.h>

enum body_shape {
	BODY_SINGLE, /* one entry; later versions may append fields to it */
	BODY_ARRAY, /* entries of one size */
	BODY_VARIABLE, /* entries that each end in a string or a stack, and are then padded */
};

struct entry_layout {
	enum body_shape shape;
	size_t fixed_size;
	/* @iter->offset is already past the fixed-size fields, at which @fixed points. */
	void (*parse)(struct entry_iter *iter, const void *fixed, union entry *entry);
};

size_t entry_iter_remaining(const struct entry_iter *iter)
{
	return iter->size - MIN(iter->offset, iter->size);
}

/* Consumes the @size bytes that end an entry, and their padding. Returns how many are there. */
static size_t consume_tail(struct entry_iter *iter, size_t size)
{
	size_t present = MIN(size, entry_iter_remaining(iter));

	iter->malformed |= present < size;
	iter->offset += size + -size % PROFCOLLECT_RECORD_ALIGN;
	return present;
}

static struct entry_string consume_string(struct entry_iter *iter, size_t size, size_t max_size)
{
	struct entry_string string = { .text = (const char *)iter->body +
					       MIN(iter->offset, iter->size) };

	string.size = consume_tail(iter, size);
	iter->malformed |= !string.size || size > max_size || string.text[string.size - 1];
	return string;
}

static void parse_window_begin(struct entry_iter *iter, const void *fixed, union entry *entry)
{
	const struct profcollect_window_begin *raw = fixed;

	entry->begin = (struct window_begin_entry){
		.instance = le64toh(raw->instance),
		.time = le64toh(raw->time),
		.realtime = le64toh(raw->realtime),
		.trigger = le16toh(raw->trigger),
		.provider = le16toh(raw->provider),
		.pid = le32toh(raw->pid),
	};
}

static void parse_window_end(struct entry_iter *iter, const void *fixed, union entry *entry)
{
	const struct profcollect_window_end *raw = fixed;

	entry->end.time = le64toh(raw->time);
}

static void parse_source(struct entry_iter *iter, const void *fixed, union entry *entry)
{
	const struct profcollect_source *raw = fixed;

	entry->source = (struct source_entry){
		.cpu = le32toh(raw->cpu),
		.sink = le32toh(raw->sink),
		.trctraceidr = le32toh(raw->trctraceidr),
		.trcconfigr = le32toh(raw->trcconfigr),
		.trcidr0 = le32toh(raw->trcidr0),
		.trcidr1 = le32toh(raw->trcidr1),
		.trcidr2 = le32toh(raw->trcidr2),
		.trcidr8 = le32toh(raw->trcidr8),
		.trcauthstatus = le32toh(raw->trcauthstatus),
		.trcdevarch = le32toh(raw->trcdevarch),
	};
}

static void parse_file(struct entry_iter *iter, const void *fixed, union entry *entry)
{
	const struct profcollect_file *raw = fixed;

	entry->file = (struct file_entry){
		.id = le32toh(raw->id),
		.size = le64toh(raw->size),
		.mtime = le64toh(raw->mtime),
		.build_id = raw->build_id,
		.build_id_size = MIN(raw->build_id_size, sizeof(raw->build_id)),
		.path = consume_string(iter, le16toh(raw->path_size), SIZE_MAX),
	};
}

static void parse_binary(struct entry_iter *iter, const void *fixed, union entry *entry)
{
	const struct profcollect_binary *raw = fixed;
	struct binary_entry *binary = &entry->binary;
	size_t nr_segments =
		consume_tail(iter, le16toh(raw->nr_segments) * sizeof(*raw->segments)) /
		sizeof(*raw->segments);

	*binary = (struct binary_entry){
		.file = le32toh(raw->file),
		.major = le32toh(raw->major),
		.minor = le32toh(raw->minor),
		.nr_segments = MIN(nr_segments, PROFCOLLECT_SEGMENTS_MAX),
		.raw_segments = raw->segments,
		.handle_type = le32toh(raw->handle_type),
		.handle = iter->body + MIN(iter->offset, iter->size),
	};
	binary->handle_size = consume_tail(iter, le16toh(raw->handle_size));
	binary->path = consume_string(iter, le16toh(raw->path_size), SIZE_MAX);
	iter->malformed |= nr_segments > PROFCOLLECT_SEGMENTS_MAX ||
			   binary->handle_size > PROFCOLLECT_HANDLE_MAX;
}

struct segment_entry binary_entry_segment(const struct binary_entry *binary, size_t index)
{
	const struct profcollect_segment *raw =
		(const struct profcollect_segment *)binary->raw_segments + index;

	return (struct segment_entry){ le64toh(raw->offset), le64toh(raw->address),
				       le64toh(raw->size) };
}

static void parse_thread(struct entry_iter *iter, const void *fixed, union entry *entry)
{
	const struct profcollect_thread *raw = fixed;

	G_STATIC_ASSERT(sizeof(entry->thread.comm) > sizeof(raw->comm));
	entry->thread = (struct thread_entry){
		.time = le64toh(raw->time),
		.tid = le32toh(raw->tid),
		.pid = le32toh(raw->pid),
		.space = le32toh(raw->space),
	};
	memcpy(entry->thread.comm, raw->comm, sizeof(raw->comm));
}

static void parse_map(struct entry_iter *iter, const void *fixed, union entry *entry)
{
	const struct profcollect_map *raw = fixed;

	entry->map = (struct map_entry){
		.time = le64toh(raw->time),
		.start = le64toh(raw->start),
		.end = le64toh(raw->end),
		.offset = le64toh(raw->offset),
		.space = le32toh(raw->space),
		.file = le32toh(raw->file),
	};
}

static void parse_trace(struct entry_iter *iter, const void *fixed, union entry *entry)
{
	const struct profcollect_trace *raw = fixed;

	entry->trace = (struct trace_entry){
		.from = le64toh(raw->from),
		.until = le64toh(raw->until),
		.cpu = le32toh(raw->cpu),
		.gap = le32toh(raw->flags) & PROFCOLLECT_TRACE_F_GAP,
		.no_loss = le32toh(raw->flags) & PROFCOLLECT_TRACE_F_NO_LOSS,
		.data = raw->data,
		.size = entry_iter_remaining(iter),
	};
}

static void parse_loss(struct entry_iter *iter, const void *fixed, union entry *entry)
{
	const struct profcollect_loss *raw = fixed;

	entry->loss = (struct loss_entry){
		.from = le64toh(raw->from),
		.until = le64toh(raw->until),
		.bytes = le64toh(raw->bytes),
		.cause = le32toh(raw->cause),
		.count = le32toh(raw->count),
	};
}

static void parse_sampling(struct entry_iter *iter, const void *fixed, union entry *entry)
{
	const struct profcollect_sampling *raw = fixed;

	entry->sampling = (struct sampling_entry){
		.event = le32toh(raw->event),
		.frequency = le32toh(raw->frequency),
	};
}

static void parse_process(struct entry_iter *iter, const void *fixed, union entry *entry)
{
	const struct profcollect_process *raw = fixed;

	entry->process = (struct process_entry){
		.time = le64toh(raw->time),
		.pid = le32toh(raw->pid),
		.parent = le32toh(raw->parent),
		.name = consume_string(iter, le16toh(raw->name_size), PROFCOLLECT_NAME_MAX),
	};
}

static void parse_symbol(struct entry_iter *iter, const void *fixed, union entry *entry)
{
	const struct profcollect_symbol *raw = fixed;

	entry->symbol = (struct symbol_entry){
		.start = le64toh(raw->start),
		.size = le32toh(raw->size),
		.name = consume_string(iter, le16toh(raw->name_size), PROFCOLLECT_NAME_MAX),
	};
}

static void parse_sample(struct entry_iter *iter, const void *fixed, union entry *entry)
{
	const struct profcollect_sample *raw = fixed;
	size_t nr_kernel = le16toh(raw->nr_kernel), nr_user = le16toh(raw->nr_user);
	size_t stack_size = consume_tail(iter, (nr_kernel + nr_user) * sizeof(raw->stack[0]));

	iter->malformed |= MAX(nr_kernel, nr_user) > PROFCOLLECT_STACK_MAX;
	entry->sample = (struct sample_entry){
		.time = le64toh(raw->time),
		.period = le64toh(raw->period),
		.link = le64toh(raw->link),
		.pid = le32toh(raw->pid),
		.tid = le32toh(raw->tid),
		.cpu = le32toh(raw->cpu),
		.flags = le32toh(raw->flags),
		.nr_kernel = nr_kernel,
		.nr_user = nr_user,
		.nr_addresses = stack_size / sizeof(raw->stack[0]),
		.raw_stack = raw->stack,
	};
}

static void parse_stack_sample(struct entry_iter *iter, const void *fixed, union entry *entry)
{
	const struct profcollect_stack_copy *copy;

	parse_sample(iter, fixed, entry);
	copy = (const void *)(iter->body + MIN(iter->offset, iter->size));
	if (consume_tail(iter, sizeof(*copy)) < sizeof(*copy))
		return;
	entry->sample.copy = copy;
	entry->sample.copy_size =
		consume_tail(iter, MIN(le64toh(copy->size), PROFCOLLECT_BODY_MAX));
}

void sample_entry_addresses(const struct sample_entry *sample, u64 *addresses)
{
	const __le64 *stack = sample->raw_stack;

	for (size_t i = 0; i < sample->nr_addresses; i++)
		addresses[i] = le64toh(stack[i]);
}

static void parse_target(struct entry_iter *iter, const void *fixed, union entry *entry)
{
	const struct profcollect_target *raw = fixed;

	entry->target.pid = le32toh(raw->pid);
}

static void parse_thread_event(struct entry_iter *iter, const void *fixed, union entry *entry)
{
	const struct profcollect_thread_event *raw = fixed;

	entry->thread_event = (struct thread_event_entry){
		.time = le64toh(raw->time),
		.address = le64toh(raw->address),
		.handler = le64toh(raw->handler),
		.tid = le32toh(raw->tid),
		.cpu = le16toh(raw->cpu),
		.kind = raw->kind,
		.signal = raw->signal,
	};
}

static void parse_clock(struct entry_iter *iter, const void *fixed, union entry *entry)
{
	const struct profcollect_clock *raw = fixed;

	entry->clock = (struct clock_entry){ le64toh(raw->time), le64toh(raw->count) };
}

static void parse_text(struct entry_iter *iter, const void *fixed, union entry *entry)
{
	const struct profcollect_text *raw = fixed;

	G_STATIC_ASSERT(sizeof(entry->text.name) > sizeof(raw->name));
	entry->text = (struct text_entry){
		.time = le64toh(raw->time),
		.start = le64toh(raw->start),
		.link_address = le64toh(raw->link_address),
		.size = le32toh(raw->size),
		.number = le32toh(raw->number),
		.build_id_size = MIN(raw->build_id_size, sizeof(raw->build_id)),
	};
	memcpy(entry->text.build_id, raw->build_id, sizeof(raw->build_id));
	memcpy(entry->text.name, raw->name, sizeof(raw->name));
}

static void parse_text_change(struct entry_iter *iter, const void *fixed, union entry *entry)
{
	const struct profcollect_text_change *raw = fixed;

	entry->text_change = (struct text_change_entry){
		.text = le32toh(raw->text),
		.kind = le32toh(raw->kind),
		.offset = le64toh(raw->offset),
		.value = le64toh(raw->value),
	};
}

static void parse_text_part(struct entry_iter *iter, const void *fixed, union entry *entry)
{
	const struct profcollect_text_part *raw = fixed;

	entry->text_part = (struct text_part_entry){
		.instance = le64toh(raw->instance),
		.text = le32toh(raw->text),
		.offset = le32toh(raw->offset),
		.size = le32toh(raw->size),
		.data = raw->data,
		.data_size = entry_iter_remaining(iter),
	};
}

#define LAYOUT(shape, name) { shape, sizeof(struct profcollect_##name), parse_##name }

static const struct entry_layout layouts[] = {
	[PROFCOLLECT_RECORD_WINDOW_BEGIN] = LAYOUT(BODY_SINGLE, window_begin),
	[PROFCOLLECT_RECORD_WINDOW_END] = LAYOUT(BODY_SINGLE, window_end),
	[PROFCOLLECT_RECORD_SOURCES] = LAYOUT(BODY_ARRAY, source),
	[PROFCOLLECT_RECORD_FILES] = LAYOUT(BODY_VARIABLE, file),
	[PROFCOLLECT_RECORD_THREADS] = LAYOUT(BODY_ARRAY, thread),
	[PROFCOLLECT_RECORD_MAPS] = LAYOUT(BODY_ARRAY, map),
	[PROFCOLLECT_RECORD_TRACE] = LAYOUT(BODY_SINGLE, trace),
	[PROFCOLLECT_RECORD_LOSSES] = LAYOUT(BODY_ARRAY, loss),
	[PROFCOLLECT_RECORD_SAMPLING] = LAYOUT(BODY_SINGLE, sampling),
	[PROFCOLLECT_RECORD_PROCESSES] = LAYOUT(BODY_VARIABLE, process),
	[PROFCOLLECT_RECORD_SYMBOLS] = LAYOUT(BODY_VARIABLE, symbol),
	[PROFCOLLECT_RECORD_SAMPLES] = LAYOUT(BODY_VARIABLE, sample),
	[PROFCOLLECT_RECORD_BINARIES] = LAYOUT(BODY_VARIABLE, binary),
	[PROFCOLLECT_RECORD_TARGET] = LAYOUT(BODY_SINGLE, target),
	[PROFCOLLECT_RECORD_STACK_SAMPLES] = { BODY_VARIABLE, sizeof(struct profcollect_sample),
					       parse_stack_sample },
	[PROFCOLLECT_RECORD_THREAD_EVENTS] = LAYOUT(BODY_ARRAY, thread_event),
	[PROFCOLLECT_RECORD_CLOCK] = LAYOUT(BODY_ARRAY, clock),
	[PROFCOLLECT_RECORD_TEXTS] = LAYOUT(BODY_ARRAY, text),
	[PROFCOLLECT_RECORD_TEXT_CHANGES] = LAYOUT(BODY_ARRAY, text_change),
	[PROFCOLLECT_RECORD_TEXT_PART] = LAYOUT(BODY_SINGLE, text_part),
};

void entry_iter_init(struct entry_iter *iter, u16 type, const void *body, size_t size)
{
	const struct entry_layout *layout;

	if (type >= ARRAY_SIZE(layouts) || !layouts[type].parse) {
		*iter = (struct entry_iter){};
		return;
	}
	layout = &layouts[type];
	*iter = (struct entry_iter){ .layout = layout, .body = body, .size = size };
	iter->malformed = !body || (layout->shape == BODY_SINGLE && size < layout->fixed_size) ||
			  (layout->shape == BODY_ARRAY && size % layout->fixed_size);
}

bool entry_iter_next_lenient(struct entry_iter *iter, union entry *entry)
{
	const struct entry_layout *layout = iter->layout;
	size_t start = iter->offset;

	if (!iter->body || start >= iter->size)
		return false;
	if (iter->size - start < layout->fixed_size) {
		iter->malformed = true;
		return false;
	}
	iter->offset += layout->fixed_size;
	layout->parse(iter, iter->body + start, entry);
	if (layout->shape == BODY_SINGLE)
		iter->offset = iter->size;
	return true;
}

bool entry_iter_next(struct entry_iter *iter, union entry *entry)
{
	return entry_iter_next_lenient(iter, entry) && !iter->malformed;
}

bool record_parse_window_begin(const struct profcollect_record *record,
			       struct window_begin_entry *begin)
{
	struct entry_iter iter;
	union entry entry;

	if (le16toh(record->type) != PROFCOLLECT_RECORD_WINDOW_BEGIN || record->flags)
		return false;
	entry_iter_init(&iter, PROFCOLLECT_RECORD_WINDOW_BEGIN, record + 1,
			le32toh(record->stored_size));
	if (!entry_iter_next(&iter, &entry))
		return false;
	*begin = entry.begin;
	return true;
}
