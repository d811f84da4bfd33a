// SPDX-License-Identifier: GPL-2.0
#include "load/share.h"

#include "decode/split_point.h"

/* In batch sizes. A trace unit need not synchronise at all, and its batch must not grow forever. */
#define BATCH_LIMIT 4

/* Where the chunks of one trace unit go at present: to @batch or, if that is NULL, to @decoder. */
struct route {
	struct batch *batch;
	struct unit_decoder *decoder;
	struct packet_config config;
};

struct share {
	struct shared_work *work;
	struct decode_context *context;
	bool is_reader; /* of the queue of batches */
	GHashTable *routes; /* struct trace_unit -> struct route, for the current stream */
};

static void stop_splitting(struct share *share)
{
	if (share->is_reader)
		batch_queue_remove_reader(&share->work->queue);
	share->is_reader = false;
}

static struct route *route_of(struct share *share, const struct trace_unit *unit)
{
	struct route *route = g_hash_table_lookup(share->routes, unit);

	if (route)
		return route;
	route = g_new0(struct route, 1);
	route->decoder = unit_decoder_new(unit, share->context, NULL);
	packet_config_read(unit, &route->config);
	g_hash_table_insert(share->routes, (void *)unit, route);
	/* Let the other threads go on to the next capture, instead of waiting for batches. */
	if (!unit_decoder_can_hand_over(route->decoder))
		stop_splitting(share);
	return route;
}

static void close_route(struct share *share, struct route *route)
{
	if (route->batch)
		batch_queue_push(&share->work->queue, g_steal_pointer(&route->batch));
	else
		unit_decoder_free(g_steal_pointer(&route->decoder));
}

static int send_chunk(struct share *share, struct route *route, const struct chunk *chunk)
{
	if (!route->batch)
		return unit_decoder_decode(route->decoder, chunk);
	batch_add(route->batch, chunk);
	if (batch_size(route->batch) < BATCH_LIMIT * share->work->queue.batch_size)
		return 0;
	return batch_decode(g_steal_pointer(&route->batch), share->context, &route->decoder);
}

static bool wants_split(struct share *share, const struct route *route)
{
	struct batch_queue *queue = &share->work->queue;

	if (route->batch)
		return batch_size(route->batch) >= queue->batch_size;
	return share->is_reader && batch_queue_has_room(queue);
}

/* Ends the current batch or decoder at @point of @chunk, and begins the next. */
static void change_route(struct share *share, struct route *route, const struct chunk *chunk,
			 const struct split_point *point)
{
	struct batch_queue *queue = &share->work->queue;

	if (route->batch)
		route->batch->ends_at_split_point = true;
	else
		unit_decoder_hand_over(route->decoder);
	close_route(share, route);

	if (wants_split(share, route)) {
		route->batch = batch_new(&point->scanner, queue->batch_size + 2 * chunk->size);
		return;
	}
	route->decoder = unit_decoder_new(chunk->unit, share->context, NULL);
	unit_decoder_take_over(route->decoder, &point->scanner, chunk->tid);
}

static int take_chunk(void *context, const struct chunk *chunk)
{
	struct share *share = context;
	struct route *route = route_of(share, chunk->unit);
	struct chunk before = *chunk, after = *chunk;
	struct split_point point;
	int err;

	share->work->progress(share->work->progress_context, chunk->size);
	if (!wants_split(share, route) || !split_point_find(&route->config, chunk, &point))
		return send_chunk(share, route, chunk);

	before.size = point.offset;
	err = send_chunk(share, route, &before);
	if (err)
		return err;
	change_route(share, route, chunk, &point);
	after.data += point.offset;
	after.size -= point.offset;
	after.gap = false;
	return send_chunk(share, route, &after);
}

static gboolean remove_route(void *unit, void *route, void *share)
{
	close_route(share, route);
	return true;
}

static int read_streams(struct share *share)
{
	const struct capture *capture = share->context->capture;
	size_t index;
	int err = 0;

	while (!err &&
	       (index = g_atomic_int_add(&share->work->next_stream, 1)) < capture->nr_streams) {
		err = capture->read_stream(capture, index, take_chunk, share,
					   share->context->totals);
		g_hash_table_foreach_remove(share->routes, remove_route, share);
	}
	return err;
}

int share_decode(struct shared_work *work, struct decode_context *context)
{
	g_autoptr(GHashTable) routes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	struct share share = { work, context, work->queue.batch_size, routes };
	struct batch *batch;
	int err;

	if (share.is_reader)
		batch_queue_add_reader(&work->queue);
	err = read_streams(&share);
	stop_splitting(&share);

	while ((batch = batch_queue_pop(&work->queue))) {
		struct unit_decoder *decoder;
		int batch_err = batch_decode(batch, context, &decoder);

		unit_decoder_free(decoder);
		err = err ?: batch_err;
	}
	return err;
}
