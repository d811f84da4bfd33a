// SPDX-License-Identifier: GPL-2.0
#include "calls/clock.h"

#include <math.h>

#include "decode/packets.h"

/* CLOCK_BOOTTIME may be slewed by 500 parts in a million, in either direction. */
#define RATE_TOLERANCE 0.001
/* The bounds of a short recording are loose, so a rate that is fitted to them may be this far off. */
#define LOOSEST_RATE 0.9
/* How far a timestamp of the generic timer may seem to lie outside its chunk. */
#define OFFSET_TOLERANCE_NS 100000

/* Finds the first and the last timestamp of each chunk of one trace unit. */
struct unit_scan {
	struct packet_config config;
	struct scanner scanner;
	bool is_synced;
	GByteArray *bytes; /* not parsed yet */
};

struct scan {
	GHashTable *units; /* struct trace_unit -> struct unit_scan */
	struct trace_clock *clock;
	struct clock_bounds upper; /* of this capture alone */
	const GArray *clocks; /* NULL if the timestamps cannot be converted */
	bool has_untimed_unit;
	u64 first_ticks;
};

static void unit_scan_free(void *data)
{
	struct unit_scan *unit = data;

	g_byte_array_unref(unit->bytes);
	g_free(unit);
}

/* Of the bounds with one time, only the tightest is kept. @sign is 1 for an upper bound. */
static void add_bound(struct clock_bounds *bounds, struct clock_bound bound, int sign)
{
	for (size_t i = 0; i < bounds->len; i++) {
		if (bounds->points[i].time != bound.time)
			continue;
		if (compare_u64(bound.ticks, bounds->points[i].ticks) == sign)
			bounds->points[i] = bound;
		return;
	}
	if (bounds->len == CLOCK_BOUNDS_MAX) {
		bounds->len /= 2;
		for (size_t i = 0; i < bounds->len; i++)
			bounds->points[i] = bounds->points[2 * i];
	}
	bounds->points[bounds->len++] = bound;
}

static size_t last_sync(const u8 *data, size_t size)
{
	for (size_t end = size; end >= sizeof(sync_packet); end--)
		if (!memcmp(data + end - sizeof(sync_packet), sync_packet, sizeof(sync_packet)))
			return end - sizeof(sync_packet);
	return 0;
}

/* Sets @first and @last, if the unit's bytes have a timestamp. Skips most of what lies between. */
static void find_timestamps(struct unit_scan *unit, u64 *first, u64 *last)
{
	const u8 *data = unit->bytes->data;
	size_t at = 0, size = unit->bytes->len;

	while (at < size) {
		const u8 *sync = unit->is_synced ? data + at :
						   memmem(data + at, size - at, sync_packet,
							  sizeof(sync_packet));
		struct packet packet;

		if (!sync) {
			at = MAX(at, size - MIN(size, sizeof(sync_packet)));
			break;
		}
		at = sync - data;
		packet = packet_scan(&unit->config, &unit->scanner, sync, size - at);
		if (!packet.size)
			break;
		at += packet.size;
		unit->is_synced = packet.kind != PACKET_BAD && packet.kind != PACKET_OVERFLOW &&
				  packet.kind != PACKET_DISCARD;
		if (!packet.has_timestamp || !unit->scanner.timestamp)
			continue;
		*last = unit->scanner.timestamp;
		if (!*first) {
			*first = *last;
			at += last_sync(data + at, size - at);
		}
	}
	g_byte_array_remove_range(unit->bytes, 0, at);
}

/* Returns a time by which the trace of @chunk had been flushed, or 0. */
static u64 flush_time(const GArray *clocks, const struct chunk *chunk)
{
	const struct clock_entry *entries = (const struct clock_entry *)clocks->data;
	guint low = 0, high = clocks->len;

	while (low < high) {
		guint middle = low + (high - low) / 2;

		if (entries[middle].time < chunk->until)
			low = middle + 1;
		else
			high = middle;
	}
	return low < clocks->len ? entries[low].time : 0;
}

/* Cancels the reading once the rest of the stream cannot change the result. */
static int scan_chunk(void *context, const struct chunk *chunk)
{
	struct scan *scan = context;
	struct unit_scan *unit = g_hash_table_lookup(scan->units, chunk->unit);
	struct clock_bound upper = {};
	u64 first = 0;

	if (!unit) {
		unit = g_new0(struct unit_scan, 1);
		unit->bytes = g_byte_array_new();
		g_hash_table_insert(scan->units, (void *)chunk->unit, unit);
		scan->has_untimed_unit |= !trace_unit_has_timestamps(chunk->unit) ||
					  !packet_config_read(chunk->unit, &unit->config);
	}
	if (scan->has_untimed_unit)
		return -ECANCELED;
	if (chunk->gap) {
		unit->is_synced = false;
		g_byte_array_set_size(unit->bytes, 0);
	}
	g_byte_array_append(unit->bytes, chunk->data, chunk->size);
	find_timestamps(unit, &first, &upper.ticks);
	if (!first)
		return 0;
	scan->first_ticks = scan->first_ticks ?: first;
	scan->clock->has_timestamps |= upper.ticks != scan->first_ticks;
	if (!scan->clocks)
		return scan->clock->has_timestamps ? -ECANCELED : 0;
	add_bound(&scan->clock->lower, (struct clock_bound){ first, chunk->from }, -1);
	upper.time = flush_time(scan->clocks, chunk);
	if (upper.time) {
		add_bound(&scan->clock->upper, upper, 1);
		add_bound(&scan->upper, upper, 1);
	}
	return 0;
}

static double slope(struct clock_bound a, struct clock_bound b)
{
	return (double)(s64)(b.time - a.time) / (double)(s64)(b.ticks - a.ticks);
}

/* Whether the timestamps fit their chunks if they are the generic timer's count. */
static bool try_generic_timer(struct trace_clock *clock, const struct window *window,
			      const struct clock_bounds *upper)
{
	for (size_t i = 0; i < upper->len; i++) {
		u64 time = trace_clock_time(clock, upper->points[i].ticks);

		if (time > add_saturating(upper->points[i].time, OFFSET_TOLERANCE_NS) ||
		    add_saturating(time, OFFSET_TOLERANCE_NS) < window->from)
			return false;
	}
	return true;
}

/*
 * A flush makes a timestamp, so most upper bounds are only a little late. The line that runs closest
 * below them all is the edge of their convex hull at their middle. Returns its slope, or INFINITY.
 */
static double slope_below(const struct clock_bounds *upper)
{
	u64 first = UINT64_MAX, last = 0, middle;
	double lowest = INFINITY, rate = INFINITY;

	for (size_t i = 0; i < upper->len; i++) {
		first = MIN(first, upper->points[i].ticks);
		last = MAX(last, upper->points[i].ticks);
	}
	middle = first + (last - first) / 2;
	for (size_t i = 0; i < upper->len; i++) {
		for (size_t j = 0; j < upper->len; j++) {
			struct clock_bound a = upper->points[i], b = upper->points[j];
			double time;

			if (a.ticks > middle || b.ticks <= middle)
				continue;
			time = (double)a.time + slope(a, b) * (double)(middle - a.ticks);
			rate = time < lowest ? slope(a, b) : rate;
			lowest = MIN(lowest, time);
		}
	}
	return rate;
}

/* Returns the rate that fits the bounds. That is @usual, the generic timer's, if it can be. */
static double fit_rate(const struct trace_clock *clock, double usual)
{
	double lowest = 0, highest = INFINITY, rate = slope_below(&clock->upper);

	for (size_t i = 0; i < clock->lower.len; i++) {
		for (size_t j = 0; j < clock->upper.len; j++) {
			struct clock_bound lower = clock->lower.points[i];
			struct clock_bound upper = clock->upper.points[j];

			if (upper.ticks > lower.ticks)
				highest = MIN(highest, slope(lower, upper));
			else if (upper.ticks < lower.ticks)
				lowest = MAX(lowest, slope(upper, lower));
		}
	}
	rate = MIN(MAX(rate, lowest), highest);
	if (usual <= MIN(highest * (1 + RATE_TOLERANCE), rate / LOOSEST_RATE) &&
	    usual >= MAX(lowest * (1 - RATE_TOLERANCE), rate * LOOSEST_RATE))
		return usual;
	return rate;
}

static void fit(struct trace_clock *clock, const struct window *window,
		const struct clock_bounds *upper)
{
	const struct clock_entry *first = &g_array_index(window->clocks, struct clock_entry, 0);
	const struct clock_entry *last = first + window->clocks->len - 1;

	clock->origin = (struct clock_bound){ first->count, first->time };
	clock->nanoseconds_per_tick =
		slope(clock->origin, (struct clock_bound){ last->count, last->time });
	clock->has_time = isfinite(clock->nanoseconds_per_tick) && clock->nanoseconds_per_tick > 0;
	if (!clock->has_time || try_generic_timer(clock, window, upper))
		return;

	clock->nanoseconds_per_tick = fit_rate(clock, clock->nanoseconds_per_tick);
	clock->has_time = isfinite(clock->nanoseconds_per_tick) && clock->nanoseconds_per_tick > 0;
	/* The line goes through the tightest upper bound. */
	clock->origin = upper->points[0];
	for (size_t i = 1; clock->has_time && i < upper->len; i++)
		if (trace_clock_time(clock, upper->points[i].ticks) > upper->points[i].time)
			clock->origin = upper->points[i];
}

void trace_clock_calibrate(struct trace_clock *clock, const struct capture *capture, bool continues)
{
	g_autoptr(GHashTable) units = g_hash_table_new_full(NULL, NULL, NULL, unit_scan_free);
	const struct window *window = capture->window;
	struct scan scan = {
		.units = units,
		.clock = clock,
		.clocks = window && window->clocks->len > 1 ? window->clocks : NULL,
	};

	/* A window may have too little trace for two timestamps. The last calibration then holds. */
	if (!continues)
		*clock = (struct trace_clock){};
	/* The decoding reads the streams again, and counts their losses. */
	for (size_t i = 0; i < capture->nr_streams; i++)
		capture->read_stream(capture, i, scan_chunk, &scan, &(struct totals){});
	if (scan.has_untimed_unit)
		*clock = (struct trace_clock){};
	if (window && clock->has_timestamps && scan.upper.len)
		fit(clock, window, &scan.upper);
}
