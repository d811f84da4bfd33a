// SPDX-License-Identifier: GPL-2.0
/*
 * Each CPU, or with --per-thread each thread, has an AUX buffer. The kernel
 * announces each span of it that a sink filled without a break. The recorder
 * copies the buffer to the file in pieces of its own, before or after that.
 */
#include "input/perf_aux.h"

#define AUX_FLAG_RAW 0x100
#define COPY_PADDING_MAX 7

/* A stretch of an AUX buffer, by the count of bytes that have gone through it. */
struct place {
	u32 buffer; /* its CPU or thread */
	u64 start;
};

struct span {
	struct place place;
	u64 size;
	u64 time;
	u32 cpu;
	u32 tid;
	bool raw;
};

struct copy {
	struct place place;
	struct perf_section payload;
};

struct perf_aux {
	struct totals *totals;
	GArray *spans;
	GArray *copies;
	bool per_thread;
	bool snapshot; /* copies overlap, and hold stale bytes */
};

struct perf_aux *perf_aux_new(struct totals *totals)
{
	struct perf_aux *aux = g_new0(struct perf_aux, 1);

	aux->totals = totals;
	aux->spans = g_array_new(false, false, sizeof(struct span));
	aux->copies = g_array_new(false, false, sizeof(struct copy));
	return aux;
}

void perf_aux_free(struct perf_aux *aux)
{
	g_array_unref(aux->copies);
	g_array_unref(aux->spans);
	g_free(aux);
}

void perf_aux_add_span(struct perf_aux *aux, struct perf_record *record)
{
	struct span span = { .time = record->time, .cpu = record->cpu, .tid = record->tid };
	u64 flags;

	span.place.start = cursor_u64(&record->body);
	span.size = cursor_u64(&record->body);
	flags = cursor_u64(&record->body);
	span.raw = flags & AUX_FLAG_RAW;
	if (flags & PERF_AUX_FLAG_TRUNCATED)
		aux->totals->lost[LOSS_TRUNCATED]++;
	if (flags & PERF_AUX_FLAG_OVERWRITE) {
		/* In snapshot mode the kernel gives the end. */
		aux->snapshot = true;
		span.size = MIN(span.size, span.place.start);
		span.place.start -= span.size;
	}
	span.size = MIN(span.size, UINT64_MAX - span.place.start);
	if (span.size && !record->body.overrun)
		g_array_append_val(aux->spans, span);
}

void perf_aux_add_copy(struct perf_aux *aux, struct perf_record *record)
{
	struct copy copy = { .payload = record->payload };
	struct cursor *c = &record->body;
	u32 tid, cpu;

	cursor_u64(c); /* the size, as the payload has it */
	copy.place.start = cursor_u64(c);
	cursor_u64(c); /* reference */
	cursor_u32(c); /* index */
	tid = cursor_u32(c);
	cpu = cursor_u32(c);
	if (c->overrun || !copy.payload.size)
		return;
	aux->per_thread = cpu == PERF_NONE;
	copy.place.buffer = aux->per_thread ? tid : cpu;
	g_array_append_val(aux->copies, copy);
}

/* For struct span and struct copy. */
static int compare_places(const void *place_a, const void *place_b)
{
	const struct place *a = place_a, *b = place_b;

	return compare_u64(a->buffer, b->buffer) ?: compare_u64(a->start, b->start);
}

/* The last copy that starts before the end of @span. Spans come in order, so @next only grows. */
static const struct copy *find_copy(const struct perf_aux *aux, const struct span *span,
				    guint *next)
{
	const struct copy *copies = (struct copy *)aux->copies->data;
	struct place end = { span->place.buffer, span->place.start + span->size };

	while (*next < aux->copies->len && compare_places(&copies[*next], &end) < 0)
		++*next;
	return *next && copies[*next - 1].place.buffer == end.buffer ? &copies[*next - 1] : NULL;
}

/* Points @extent at as much of @span as @copy holds. */
static void locate(const struct span *span, const struct copy *copy, bool compressed,
		   struct trace_extent *extent)
{
	u64 cut = copy->place.start - MIN(span->place.start, copy->place.start), skip;

	if (!span->raw)
		cut = add_saturating(cut, -cut % FRAME_SIZE);
	if (cut >= span->size)
		return;
	skip = span->place.start + cut - copy->place.start;
	if (compressed) {
		extent->offset = copy->payload.offset;
		extent->stored_size = copy->payload.size;
		extent->skip = skip;
		extent->size = span->size - cut;
	} else if (skip < copy->payload.size) {
		extent->offset = copy->payload.offset + skip;
		extent->size = MIN(span->size - cut, copy->payload.size - skip);
	}
}

/* Whether the times of spans can be compared with those of mappings. */
static bool times_compare(const struct perf_aux *aux, const struct perf_file *perf)
{
	const struct span *spans = (struct span *)aux->spans->data;

	if (perf->nr_timed_events)
		return perf->nr_timed_events == perf->nr_events;
	/* The order of the records will do, if all came through one thread's buffer. */
	return aux->per_thread && aux->spans->len &&
	       spans[0].place.buffer == spans[aux->spans->len - 1].place.buffer;
}

static void add_loss(struct perf_aux *aux, enum loss loss, u64 bytes)
{
	aux->totals->lost[loss] = add_saturating(aux->totals->lost[loss], bytes);
}

/* Trace that no span announces may have breaks anywhere, so it is not decoded. */
static void count_unannounced(struct perf_aux *aux)
{
	u64 held = 0, announced = aux->totals->value[TOTAL_TRACE_BYTES];

	for (guint i = 0; i < aux->copies->len; i++)
		held += g_array_index(aux->copies, struct copy, i).payload.size;
	if (held <= announced + (u64)aux->copies->len * COPY_PADDING_MAX)
		return;
	aux->totals->value[TOTAL_TRACE_BYTES] = held;
	add_loss(aux, LOSS_UNSYNCED_BYTES, held - announced);
}

void perf_aux_blocks(struct perf_aux *aux, const struct perf_file *perf, const struct perf_etm *etm,
		     bool compressed, GArray *extents)
{
	u64 *trace_bytes = &aux->totals->value[TOTAL_TRACE_BYTES];
	struct span *spans = (struct span *)aux->spans->data;
	const struct span *previous = NULL;
	guint next_copy = 0;
	bool timed;

	for (guint i = 0; i < aux->spans->len; i++)
		spans[i].place.buffer = aux->per_thread ? spans[i].tid : spans[i].cpu;
	g_array_sort(aux->spans, compare_places);
	g_array_sort(aux->copies, compare_places);
	timed = times_compare(aux, perf);

	for (guint i = 0; i < aux->spans->len; i++) {
		const struct span *span = &spans[i];
		struct trace_extent extent = { .model = { .until = UINT64_MAX,
							  .tid = TID_UNKNOWN } };
		const struct copy *copy;

		if (previous && previous->place.buffer != span->place.buffer)
			previous = NULL;
		if (previous && span->place.start - previous->place.start < previous->size) {
			add_loss(aux, LOSS_DAMAGED_RECORDS, 1);
			continue;
		}
		/* Other CPUs may have fed the sink ever since this buffer last emptied it. */
		if (timed) {
			extent.model.from = previous ? MIN(previous->time, span->time) : 0;
			extent.model.until = add_saturating(span->time, 1);
		}
		if (aux->per_thread)
			extent.model.tid = span->tid;
		previous = span;

		copy = find_copy(aux, span, &next_copy);
		if (copy)
			locate(span, copy, compressed, &extent);
		add_loss(aux, LOSS_MISSING_BYTES, span->size - extent.size);
		*trace_bytes = add_saturating(*trace_bytes, extent.size);
		if (extent.size && perf_etm_assign(etm, span->cpu, span->raw, &extent))
			g_array_append_val(extents, extent);
		else
			add_loss(aux, LOSS_UNSYNCED_BYTES, extent.size);
	}
	if (!compressed && !aux->snapshot)
		count_unannounced(aux);
}
