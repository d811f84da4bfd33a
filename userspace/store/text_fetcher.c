// SPDX-License-Identifier: GPL-2.0
#include "store/text_fetcher.h"

#include <endian.h>

#include "etmtrace/entries.h"
#include "etmtrace/record.h"

/* A process has only one recording, so these are of one instance. */
static GHashTable *prefetched; /* number -> GByteArray of records */

int text_fetcher_scan(struct text_fetcher *fetcher, const struct profcollect_record *record,
		      text_fn fn, void *context)
{
	size_t size = le32toh(record->size);
	struct window_begin_entry begin;
	g_autofree void *buffer = NULL;
	struct entry_iter entries;
	union entry entry;
	int result = 0;

	if (record_parse_window_begin(record, &begin))
		fetcher->instance = begin.instance;
	if (le16toh(record->type) != PROFCOLLECT_RECORD_TEXTS || !fetcher->instance)
		return 0;
	fetcher->seen = fetcher->seen ?: g_hash_table_new(NULL, NULL);
	buffer = g_malloc(PROFCOLLECT_BODY_MAX);
	entry_iter_init(&entries, PROFCOLLECT_RECORD_TEXTS, record_body(record, size, buffer),
			size);
	while (!result && entry_iter_next(&entries, &entry))
		if (g_hash_table_add(fetcher->seen, GUINT_TO_POINTER(entry.text.number)))
			result = fn(context, entry.text.number);
	return result;
}

static int fetch_from_module(struct text_fetcher *fetcher, u32 number, text_part_fn fn,
			     void *context)
{
	g_autoptr(GByteArray) contents = g_byte_array_new();
	int err = fetcher->module ? 0 : module_open(&fetcher->module);

	if (err)
		return err;
	err = module_read_text(fetcher->module, fetcher->instance, number, contents);
	if (err != -ENOENT)
		return err ?: text_make_parts(fetcher->instance, number, contents, fn, context);
	pr_warn("the code of an unloaded kernel module is no longer known, so its trace is lost");
	return 0;
}

int text_fetcher_fetch(struct text_fetcher *fetcher, u32 number, text_part_fn fn, void *context)
{
	const GByteArray *records =
		prefetched ? g_hash_table_lookup(prefetched, GUINT_TO_POINTER(number)) : NULL;
	int result = 0;

	if (!records)
		return fetch_from_module(fetcher, number, fn, context);
	for (size_t at = 0, size; !result && at < records->len; at += size) {
		const struct profcollect_record *record = (const void *)(records->data + at);

		size = record_size(record);
		result = fn(context, record, size);
	}
	return result;
}

static int keep_part(void *records, const struct profcollect_record *record, size_t size)
{
	g_byte_array_append(records, (const u8 *)record, size);
	return 0;
}

int text_fetcher_prefetch(u64 instance)
{
	g_autoptr(GByteArray) numbers = g_byte_array_new();
	struct text_fetcher fetcher = { .instance = instance };
	int err = module_open(&fetcher.module);

	err = err ?: module_read_text(fetcher.module, instance, 0, numbers);
	prefetched = g_hash_table_new(NULL, NULL);
	for (size_t i = 0; !err && i < numbers->len / sizeof(__le32); i++) {
		u32 number = le32toh(((const __le32 *)numbers->data)[i]);
		GByteArray *records = g_byte_array_new();

		g_hash_table_insert(prefetched, GUINT_TO_POINTER(number), records);
		err = fetch_from_module(&fetcher, number, keep_part, records);
	}
	text_fetcher_clear(&fetcher);
	/* A module that cannot trace has no list. Starting the recording will say why. */
	return err == -ENOENT ? 0 : err;
}

void text_fetcher_clear(struct text_fetcher *fetcher)
{
	g_clear_pointer(&fetcher->module, module_close);
	g_clear_pointer(&fetcher->seen, g_hash_table_unref);
}
