// SPDX-License-Identifier: GPL-2.0
#include "store/sent.h"

#include "store/journal.h"

#define STAGED_SENT STATE_DIR "/.sent"

/* Each holds the numbers of window_set_pack(), in little-endian order. */
static const char *const files[NR_CHANNELS] = {
	[CHANNEL_NEW_REPORTS] = STATE_DIR "/reported",
	[CHANNEL_UPLOAD] = STATE_DIR "/uploaded",
};

static void swap_to_little_endian(u64 *numbers, size_t len)
{
	for (size_t i = 0; i < len; i++)
		numbers[i] = GUINT64_TO_LE(numbers[i]);
}

int sent_load(const struct store *store, enum channel channel, GTree **sent)
{
	g_autofree u64 *numbers = NULL;
	size_t size = 0;
	int err = store_read(store, files[channel], (char **)&numbers, &size);

	*sent = NULL;
	if (err)
		return err;
	swap_to_little_endian(numbers, size / sizeof(u64));
	if (size % sizeof(u64) || !window_set_unpack(sent, numbers, size / sizeof(u64)))
		return fail(EBADMSG, "%s/%s is damaged; remove it to send everything again",
			    store->path, files[channel]);
	return 0;
}

int sent_stage(const struct store *store, enum channel channel, GTree *sent, GString *steps)
{
	g_autoptr(GArray) numbers = window_set_pack(sent);

	swap_to_little_endian((u64 *)numbers->data, numbers->len);
	journal_rename(steps, STAGED_SENT, files[channel]);
	return store_stage(store, STAGED_SENT, numbers->data ?: "", numbers->len * sizeof(u64));
}

int sent_forget_all(const struct store *store)
{
	int err = 0;

	for (int channel = 0; channel < NR_CHANNELS; channel++)
		err = err ?: store_remove(store, files[channel]);
	return err;
}

/* A file that lists no windows is stood for by a made-up one. A fold keeps the earliest origin. */
void sent_add(GTree **sent, const char *name, const struct profile *profile)
{
	u64 origin = profile ? profile->totals.origin : 0;

	if (profile && profile->windows)
		window_set_merge(sent, profile->windows);
	else
		window_set_add(sent, (struct window_run){ .instance = origin ?: g_str_hash(name) });
}

bool sent_includes(GTree *sent, const char *name, const struct profile *profile)
{
	g_autoptr(GTree) windows = NULL;

	sent_add(&windows, name, profile);
	return window_set_includes(sent, windows);
}
