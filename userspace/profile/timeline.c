// SPDX-License-Identifier: GPL-2.0
#include "profile/timeline.h"

void timeline_init(struct timeline *timeline)
{
	timeline->windows = g_array_new(false, false, sizeof(struct timeline_window));
	timeline->losses = g_array_new(false, false, sizeof(struct timeline_loss));
	timeline->samples = g_array_new(false, false, sizeof(struct timeline_sample));
	timeline->parents = g_array_new(false, false, sizeof(struct process_parent));
}

void timeline_uninit(struct timeline *timeline)
{
	g_array_unref(timeline->parents);
	g_array_unref(timeline->samples);
	g_array_unref(timeline->losses);
	g_array_unref(timeline->windows);
}

void timeline_merge_events(struct timeline *timeline, const struct timeline *other)
{
	g_array_append_vals(timeline->windows, other->windows->data, other->windows->len);
	g_array_append_vals(timeline->losses, other->losses->data, other->losses->len);
	g_array_append_vals(timeline->parents, other->parents->data, other->parents->len);
}
