// SPDX-License-Identifier: GPL-2.0
#include "profile/timeline.h"

void history_init(struct history *history)
{
	history->windows = g_array_new(false, false, sizeof(struct past_window));
	history->losses = g_array_new(false, false, sizeof(struct past_loss));
	history->moments = g_array_new(false, false, sizeof(struct moment));
	history->lineages = g_array_new(false, false, sizeof(struct lineage));
}

void history_uninit(struct history *history)
{
	g_array_unref(history->lineages);
	g_array_unref(history->moments);
	g_array_unref(history->losses);
	g_array_unref(history->windows);
}

void history_merge_events(struct history *history, const struct history *other)
{
	g_array_append_vals(history->windows, other->windows->data, other->windows->len);
	g_array_append_vals(history->losses, other->losses->data, other->losses->len);
	g_array_append_vals(history->lineages, other->lineages->data, other->lineages->len);
}
