// SPDX-License-Identifier: GPL-2.0
#include "store/text_store.h"

#include <sys/stat.h>

#include "etmtrace/writer.h"

#define STAGED_TEXT TEXTS_DIR "/.staged"

struct scan {
	const struct store *store;
	struct text_fetcher *fetcher;
};

static int write_part(void *writer, const struct profcollect_record *record, size_t size)
{
	return record_writer_add(writer, record, size);
}

static int store_text(void *context, u32 number)
{
	const struct scan *scan = context;
	const struct store *store = scan->store;
	g_autofree char *base = text_file_name(scan->fetcher->instance, number);
	g_autofree char *name = g_build_filename(TEXTS_DIR, base, NULL);
	g_autofree char *path = store_path(store, name);
	struct record_writer writer;
	FILE *file;
	int err;

	if (store_has(store, name))
		return 0;
	if (mkdirat(store->fd, TEXTS_DIR, 0700) && errno != EEXIST)
		return fail_errno("%s/%s", store->path, TEXTS_DIR);
	err = store_create(store, STAGED_TEXT, &file);
	if (err)
		return err;
	record_writer_init(&writer, fileno(file), path);
	err = text_fetcher_fetch(scan->fetcher, number, write_part, &writer);
	err = store_finish(store, STAGED_TEXT, file) ?: err;
	if (err || !writer.size)
		return store_remove(store, STAGED_TEXT) ?: err;
	if (renameat(store->fd, STAGED_TEXT, store->fd, name))
		return fail_errno("%s", path);
	return store_sync_parent(store, name);
}

int text_store_scan(const struct store *store, struct text_fetcher *fetcher,
		    const struct profcollect_record *record)
{
	return text_fetcher_scan(fetcher, record, store_text, &(struct scan){ store, fetcher });
}

int text_store_remove_others(const struct store *store, u64 instance)
{
	g_autoptr(GArray) files = NULL;
	int err;

	if (!store_has(store, TEXTS_DIR))
		return 0;
	err = store_remove(store, STAGED_TEXT) ?: store_list(store, TEXTS_DIR, "", &files);
	if (err)
		return err;
	store_for_each(file, files)
		if (!err && !text_file_is_of(strrchr(file->name, '/') + 1, instance))
			err = store_remove(store, file->name);
	return err;
}
