// SPDX-License-Identifier: GPL-2.0
/*
 * Each CPU, or with --per-thread each thread, has an AUX buffer. The kernel
 * announces each span of the buffer that a sink filled without a gap. The recorder
 * writes the buffer's contents to the file as payloads. Their bounds need not
 * match those of the spans, and a payload may come before or after the spans in
 * it.
 */
#include "input/perf_aux.h"

#define AUX_FLAG_RAW 0x100
#define PAYLOAD_PADDING_MAX 7

/* A position in an AUX buffer. @start counts every byte ever written, so it does not wrap. */
struct aux_position {
	u32 buffer; /* the buffer's CPU or thread */
	u64 start;
};

struct span {
	struct aux_position position;
	u64 size;
	u64 time;
	u32 cpu;
	u32 tid;
	bool raw; /* one trace unit's packets, not frames */
	bool is_lossy; /* trace is missing before or after the span */
};

struct payload {
	struct aux_position position;
	struct perf_section section;
};

struct perf_aux {
	struct totals *totals;
	GArray *spans;
	GArray *payloads;
	bool per_thread;
	bool snapshot; /* perf's snapshot mode: payloads overlap, and hold stale bytes */
};

struct perf_aux *perf_aux_new(struct totals *totals)
{
	struct perf_aux *aux = g_new0(struct perf_aux, 1);

	aux->totals = totals;
	aux->spans = g_array_new(false, false, sizeof(struct span));
	aux->payloads = g_array_new(false, false, sizeof(struct payload));
	return aux;
}

void perf_aux_free(struct perf_aux *aux)
{
	g_array_unref(aux->payloads);
	g_array_unref(aux->spans);
	g_free(aux);
}

void perf_aux_add_span(struct perf_aux *aux, struct perf_record *record)
{
	struct span span = { .time = record->time, .cpu = record->cpu, .tid = record->tid };
	u64 flags;

	span.position.start = cursor_u64(&record->body);
	span.size = cursor_u64(&record->body);
	flags = cursor_u64(&record->body);
	span.raw = flags & AUX_FLAG_RAW;
	span.is_lossy = flags & (PERF_AUX_FLAG_TRUNCATED | PERF_AUX_FLAG_OVERWRITE |
				 PERF_AUX_FLAG_PARTIAL | PERF_AUX_FLAG_COLLISION);
	if (flags & PERF_AUX_FLAG_TRUNCATED)
		aux->totals->lost[LOSS_TRUNCATED]++;
	if (flags & PERF_AUX_FLAG_OVERWRITE) {
		/* In snapshot mode the record gives the end of the span, not its start. */
		aux->snapshot = true;
		span.size = MIN(span.size, span.position.start);
		span.position.start -= span.size;
	}
	span.size = MIN(span.size, UINT64_MAX - span.position.start);
	if (span.size && !record->body.overrun)
		g_array_append_val(aux->spans, span);
}

void perf_aux_add_payload(struct perf_aux *aux, struct perf_record *record)
{
	struct payload payload = { .section = record->payload };
	struct cursor *c = &record->body;
	u32 tid, cpu;

	cursor_u64(c); /* the size, which @record->payload already has */
	payload.position.start = cursor_u64(c);
	cursor_u64(c); /* reference */
	cursor_u32(c); /* index */
	tid = cursor_u32(c);
	cpu = cursor_u32(c);
	if (c->overrun || !payload.section.size)
		return;
	aux->per_thread = cpu == PERF_NONE;
	payload.position.buffer = aux->per_thread ? tid : cpu;
	g_array_append_val(aux->payloads, payload);
}

/* Also compares struct span and struct payload, which both start with their position. */
static int compare_positions(const void *position_a, const void *position_b)
{
	const struct aux_position *a = position_a, *b = position_b;

	return compare_u64(a->buffer, b->buffer) ?: compare_u64(a->start, b->start);
}

/*
 * Returns the last payload of the same buffer that starts before the end of @span,
 * or NULL. Spans must be looked up in order, because the search resumes from index
 * @next.
 */
static const struct payload *find_payload(const struct perf_aux *aux, const struct span *span,
					  guint *next)
{
	const struct payload *payloads = (struct payload *)aux->payloads->data;
	struct aux_position end = { span->position.buffer, span->position.start + span->size };

	while (*next < aux->payloads->len && compare_positions(&payloads[*next], &end) < 0)
		++*next;
	return *next && payloads[*next - 1].position.buffer == end.buffer ? &payloads[*next - 1] :
									    NULL;
}

/* Points @extent at as much of @span as @payload holds. Frames must stay aligned. */
static void locate_span(const struct span *span, const struct payload *payload, bool compressed,
			struct trace_extent *extent)
{
	u64 missing = payload->position.start - MIN(span->position.start, payload->position.start);
	u64 skip;

	if (!span->raw)
		missing = add_saturating(missing, -missing % FRAME_SIZE);
	if (missing >= span->size)
		return;
	skip = span->position.start + missing - payload->position.start;
	if (compressed) {
		extent->offset = payload->section.offset;
		extent->stored_size = payload->section.size;
		extent->skip = skip;
		extent->size = span->size - missing;
	} else if (skip < payload->section.size) {
		extent->offset = payload->section.offset + skip;
		extent->size = MIN(span->size - missing, payload->section.size - skip);
	}
}

/* Returns whether the times of spans can be compared with the times of mappings. */
static bool times_are_comparable(const struct perf_aux *aux, const struct perf_file *perf)
{
	const struct span *spans = (struct span *)aux->spans->data;

	if (perf->nr_timed_events)
		return perf->nr_timed_events == perf->events->len;
	/*
	 * Without timestamps, record numbers serve as times if there is only one thread's
	 * buffer.
	 */
	return aux->per_thread && aux->spans->len &&
	       spans[0].position.buffer == spans[aux->spans->len - 1].position.buffer;
}

static void add_loss(struct perf_aux *aux, enum loss loss, u64 bytes)
{
	aux->totals->lost[loss] = add_saturating(aux->totals->lost[loss], bytes);
}

/*
 * Counts the trace that no span announces as lost. It may have gaps anywhere, so
 * it is not decoded.
 */
static void count_unannounced(struct perf_aux *aux)
{
	u64 stored = 0, announced = aux->totals->value[TOTAL_TRACE_BYTES];

	for (guint i = 0; i < aux->payloads->len; i++)
		stored += g_array_index(aux->payloads, struct payload, i).section.size;
	if (stored <= announced + (u64)aux->payloads->len * PAYLOAD_PADDING_MAX)
		return;
	aux->totals->value[TOTAL_TRACE_BYTES] = stored;
	add_loss(aux, LOSS_UNSYNCED_BYTES, stored - announced);
}

void perf_aux_find_extents(struct perf_aux *aux, const struct perf_file *perf,
			   const struct perf_etm *etm, bool compressed, GArray *extents)
{
	u64 *trace_bytes = &aux->totals->value[TOTAL_TRACE_BYTES];
	struct span *spans = (struct span *)aux->spans->data;
	const struct span *previous = NULL;
	guint next_payload = 0;
	bool timed;

	for (guint i = 0; i < aux->spans->len; i++)
		spans[i].position.buffer = aux->per_thread ? spans[i].tid : spans[i].cpu;
	g_array_sort(aux->spans, compare_positions);
	g_array_sort(aux->payloads, compare_positions);
	timed = times_are_comparable(aux, perf);

	for (guint i = 0; i < aux->spans->len; i++) {
		const struct span *span = &spans[i];
		struct trace_extent extent = { .model = { .until = UINT64_MAX,
							  .tid = TID_UNKNOWN } };
		const struct payload *payload;

		if (previous && previous->position.buffer != span->position.buffer)
			previous = NULL;
		if (previous && span->position.start - previous->position.start < previous->size) {
			add_loss(aux, LOSS_DAMAGED_RECORDS, 1);
			continue;
		}
		/*
		 * Other CPUs may have written to the sink ever since this buffer's previous span.
		 */
		if (timed) {
			extent.model.from = previous ? MIN(previous->time, span->time) : 0;
			extent.model.until = add_saturating(span->time, 1);
		}
		if (aux->per_thread)
			extent.model.tid = span->tid;
		else
			extent.cpu = span->position.buffer;
		extent.model.no_loss = previous && !previous->is_lossy && !span->is_lossy &&
				       !aux->totals->lost[LOSS_MISSING_BYTES];
		previous = span;

		payload = find_payload(aux, span, &next_payload);
		if (payload)
			locate_span(span, payload, compressed, &extent);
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
