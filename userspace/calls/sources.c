// SPDX-License-Identifier: GPL-2.0
/*
 * A window decodes alone, from each CPU's first synchronisation, and profiles count from there. The
 * bytes before that are the window's head. They still hold calls and returns, so if nothing was lost
 * between two windows, the decoder of the first window logs the head of the second without counting.
 */
#include "calls/sources.h"

#include "calls/stream_reader.h"
#include "decode/packets.h"
#include "decode/unit_decoder.h"

/* In a stream of several trace units, one unit's chunk may be this far behind the others' chunks. */
#define INTERLEAVING_BYTES (2 << 20)

/* One trace unit in one stream. */
struct source {
	struct run_log *log;
	struct unit_decoder *decoder; /* of the current capture, or NULL */
	struct unit_decoder *carried; /* of an earlier window, until a head has ended, or NULL */
	bool has_logged_head;
	u64 stream_position; /* after its last chunk */
};

struct stream {
	struct stream_reader *reader;
	GPtrArray *sources; /* that it has had chunks of */
	u64 position;
	u64 frontier; /* as for run_order_release() */
};

struct sources {
	struct run_sink sink; /* must be first */
	struct run_order *order;
	struct decode_context context;
	struct block_cache blocks;
	GHashTable *by_key; /* see get_source() */
	/* The counts of heads go here, and are discarded. */
	struct totals head_totals;
	GHashTable *head_threads;
};

static void add_run(struct run_sink *sink, struct run *run)
{
	run_order_add(((struct sources *)sink)->order, run);
}

static void source_free(void *data)
{
	struct source *source = data;

	g_clear_pointer(&source->carried, unit_decoder_free);
	run_log_free(source->log);
	g_free(source);
}

struct sources *sources_new(const struct decode_context *model, struct steps *steps,
			    struct run_order *order)
{
	struct sources *sources = g_new0(struct sources, 1);

	sources->sink =
		(struct run_sink){ steps, .exclusions = model->exclusions, .take = add_run };
	sources->order = order;
	block_cache_init(&sources->blocks);
	sources->context = (struct decode_context){
		.decoder = model->decoder,
		.images = model->images,
		.exclusions = model->exclusions,
		.codes = code_cache_new(),
		.blocks = &sources->blocks,
		.steps = block_steps_new(&sources->blocks, steps),
	};
	sources->by_key = g_hash_table_new_full(NULL, NULL, NULL, source_free);
	sources->head_threads = thread_totals_new();
	return sources;
}

static void count_into(struct sources *sources, const struct capture_counts *counts)
{
	struct decode_context *context = &sources->context;

	sources->sink.is_counted = counts;
	context->totals = context->events.totals = counts ? counts->totals : &sources->head_totals;
	context->threads = counts ? counts->threads : sources->head_threads;
	context->events.consumer = counts ? counts->consumer : NULL;
}

static void emit_sums(struct sources *sources)
{
	block_cache_emit_sums(&sources->blocks, &sources->context.events);
	events_flush(&sources->context.events);
	g_hash_table_remove_all(sources->head_threads);
}

void sources_free(struct sources *sources)
{
	count_into(sources, NULL);
	g_hash_table_unref(sources->by_key);
	g_hash_table_unref(sources->head_threads);
	block_steps_free(sources->context.steps);
	code_cache_free(sources->context.codes);
	block_cache_clear(&sources->blocks);
	g_free(sources);
}

/* A window has a stream for each CPU, but their numbers differ from one window to the next. */
static struct source *get_source(struct sources *sources, size_t stream, u32 cpu)
{
	void *key = GSIZE_TO_POINTER((sources->context.capture->window ? 0 : stream) << 32 | cpu);
	struct source *source = g_hash_table_lookup(sources->by_key, key);

	if (!source) {
		source = g_new0(struct source, 1);
		source->log = run_log_new(&sources->sink, cpu, g_hash_table_size(sources->by_key));
		g_hash_table_insert(sources->by_key, key, source);
	}
	return source;
}

struct head {
	struct sources *sources;
	GByteArray *bytes; /* the end of the previous chunk, and then the current chunk */
	bool has_begun;
};

/* Cancels the reading once the head has ended. */
static int log_head(void *context, const struct chunk *chunk)
{
	struct head *head = context;
	struct source *source = get_source(head->sources, 0, chunk->unit->cpu);
	size_t old = MIN(head->bytes->len, sizeof(sync_packet) - 1);
	struct chunk part = *chunk;
	const u8 *sync;

	if (chunk->gap && (head->has_begun || !chunk->no_loss)) {
		g_clear_pointer(&source->carried, unit_decoder_free);
		source->has_logged_head = false;
	}
	if (!source->carried)
		return -ECANCELED;
	head->has_begun = source->has_logged_head = true;
	g_byte_array_remove_range(head->bytes, 0, head->bytes->len - old);
	g_byte_array_append(head->bytes, chunk->data, chunk->size);
	sync = memmem(head->bytes->data ?: sync_packet, head->bytes->len, sync_packet,
		      sizeof(sync_packet));
	part.gap = false;
	if (sync)
		part.size = MAX((size_t)(sync - head->bytes->data), old) - old;
	unit_decoder_decode(source->carried, &part);
	unit_decoder_settle(source->carried);
	run_log_flush(source->log);
	if (sync)
		g_clear_pointer(&source->carried, unit_decoder_free);
	return sync ? -ECANCELED : 0;
}

static void log_heads(struct sources *sources, const struct capture *capture)
{
	for (size_t i = 0; i < capture->nr_streams; i++) {
		g_autoptr(GByteArray) bytes = g_byte_array_new();

		/* The decoding reads the streams again, and counts their losses. */
		capture->read_stream(capture, i, log_head, &(struct head){ sources, bytes, false },
				     &(struct totals){});
	}
	emit_sums(sources);
}

static u64 find_frontier(const struct sources *sources, const struct stream *stream,
			 const struct chunk *chunk)
{
	const struct capture *capture = sources->context.capture;
	u64 frontier = UINT64_MAX;

	/* No other stream has runs of this stream's threads. */
	if (chunk->tid != TID_UNKNOWN || (capture->window && capture->nr_streams == 1))
		return UINT64_MAX;
	if (!sources->sink.has_timestamps)
		return chunk->from;
	if (!capture->window && stream->position < INTERLEAVING_BYTES)
		return 0;
	for (guint i = 0; i < stream->sources->len; i++) {
		const struct source *source = stream->sources->pdata[i];

		if (stream->position - source->stream_position < INTERLEAVING_BYTES)
			frontier = MIN(frontier, run_log_frontier(source->log));
	}
	return frontier;
}

static int decode_chunk(struct sources *sources, struct stream *stream, size_t index,
			const struct chunk *chunk)
{
	struct source *source = get_source(sources, index, chunk->unit->cpu);
	int err;

	if (!source->decoder) {
		/* With a carried decoder left, the whole stream was its head, and has been logged. */
		source->decoder = unit_decoder_new(chunk->unit, &sources->context,
						   source->carried ? NULL : source->log);
		if (source->has_logged_head)
			unit_decoder_continue_log(source->decoder);
		source->has_logged_head = false;
		g_ptr_array_add(stream->sources, source);
	}
	err = unit_decoder_decode(source->decoder, chunk);
	source->stream_position = stream->position += chunk->size;
	stream->frontier = find_frontier(sources, stream, chunk);
	return err;
}

static int close_stream(struct sources *sources, struct stream *stream)
{
	int err = stream_reader_close(g_steal_pointer(&stream->reader), sources->context.totals);

	for (guint i = 0; i < stream->sources->len; i++) {
		struct source *source = stream->sources->pdata[i];

		unit_decoder_settle(source->decoder);
		run_log_flush(source->log);
		if (sources->context.capture->window && !source->carried) {
			/* The window's counts are the same as if it were decoded alone. */
			sources->context.totals->lost[LOSS_UNSYNCED_BYTES] +=
				unit_decoder_nr_pending_bytes(source->decoder);
			source->carried = g_steal_pointer(&source->decoder);
		}
		g_clear_pointer(&source->decoder, unit_decoder_free);
	}
	g_ptr_array_unref(stream->sources);
	return err;
}

/* Returns the open stream that is furthest behind, or NULL. */
static struct stream *find_slowest(struct stream *streams, size_t nr_streams)
{
	struct stream *slowest = NULL;

	for (size_t i = 0; i < nr_streams; i++)
		if (streams[i].reader && (!slowest || streams[i].frontier < slowest->frontier))
			slowest = &streams[i];
	return slowest;
}

static int decode_streams(struct sources *sources, const struct capture_counts *counts)
{
	const struct capture *capture = sources->context.capture;
	g_autofree struct stream *streams = g_new0(struct stream, capture->nr_streams);
	struct stream *stream;
	int err = 0;

	for (size_t i = 0; i < capture->nr_streams; i++) {
		streams[i].reader = stream_reader_new(capture, i);
		streams[i].sources = g_ptr_array_new();
	}
	while ((stream = find_slowest(streams, capture->nr_streams))) {
		const struct chunk *chunk;
		int close_err;

		err = err ?: run_order_release(sources->order, stream->frontier);
		chunk = err ? NULL : stream_reader_next(stream->reader);
		if (chunk) {
			err = decode_chunk(sources, stream, stream - streams, chunk);
			counts->progress(counts->context, chunk->size);
			continue;
		}
		close_err = close_stream(sources, stream);
		err = err ?: close_err;
	}
	return run_order_release(sources->order, UINT64_MAX) ?: err;
}

static void change_capture(void *key, void *value, void *unused)
{
	struct source *source = value;

	if (source->carried)
		unit_decoder_change_capture(source->carried);
}

int sources_decode(struct sources *sources, const struct capture *capture, bool continues,
		   bool has_timestamps, const struct capture_counts *counts)
{
	int err;

	sources->context.capture = sources->sink.capture = capture;
	sources->sink.has_timestamps = has_timestamps;
	count_into(sources, NULL);
	if (!continues)
		g_hash_table_remove_all(sources->by_key);
	g_hash_table_foreach(sources->by_key, change_capture, NULL);
	if (continues)
		log_heads(sources, capture);
	events_flush(&sources->context.events);

	count_into(sources, counts);
	err = decode_streams(sources, counts);
	emit_sums(sources);
	return err;
}
