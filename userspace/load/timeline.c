// SPDX-License-Identifier: GPL-2.0
#include "load/timeline.h"

#include "input/samples.h"

static void add_losses(struct timeline *timeline, const struct window *window)
{
	for (guint i = 0; i < window->losses->len; i++) {
		const struct loss_entry *loss =
			&g_array_index(window->losses, struct loss_entry, i);
		struct timeline_loss entry = {
			.instance = window->instance,
			.from = loss->from,
			.until = loss->until,
			.bytes = loss->bytes,
			.cause = loss->cause,
			.count = loss->count,
		};

		g_array_append_val(timeline->losses, entry);
	}
}

void timeline_add_window(struct profile *profile, const struct capture *capture)
{
	const struct samples *samples = capture->samples;
	const struct window *window = capture->window;
	const u64 *lost = capture->totals.lost;
	struct timeline *timeline;
	struct timeline_window entry = {
		.instance = window->instance,
		.number = window->number,
		.trigger = window->trigger,
		.provider = window->provider,
		.pid = window->pid,
		.from = window->from,
		.until = window->until,
		.bytes = capture->totals.value[TOTAL_TRACE_BYTES],
		.incomplete = lost[LOSS_TRUNCATED] || lost[LOSS_DAMAGED_WINDOWS],
	};

	profile->stacks = profile->stacks ?: stacks_new();
	timeline = &profile->stacks->timeline;
	g_array_append_val(timeline->windows, entry);
	add_losses(timeline, window);
	if (samples)
		g_array_append_vals(timeline->parents, samples->parents->data,
				    samples->parents->len);
}
