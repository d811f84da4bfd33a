// SPDX-License-Identifier: GPL-2.0
#include "service/upload.h"

#include <sys/stat.h>

#include "remote/put.h"
#include "store/journal.h"
#include "store/report.h"

/* Sets @name to the report that is to be sent next, or to NULL. Sets @is_new if it has made that. */
static int find_or_create(const struct store *store, const struct load_options *options,
			  char **name, bool *is_new)
{
	g_autoptr(GArray) waiting = NULL;
	int err = store_list(store, OUTBOX_DIR, REPORT_SUFFIX, &waiting);

	if (err)
		return err;
	*is_new = !waiting->len;
	if (waiting->len) {
		*name = g_strdup(g_array_index(waiting, struct store_file, 0).name);
		return 0;
	}
	if (mkdirat(store->fd, OUTBOX_DIR, 0700) && errno != EEXIST)
		return store_fail_unusable(store->path, errno);
	return store_sync_parent(store, OUTBOX_DIR) ?:
		       report_create(store, options, REPORT_UPLOAD, false, name);
}

static int send_report(const struct upload *upload, const struct store *store, const char *name)
{
	g_autofree char *object = g_strdelimit(g_path_get_basename(name), OUTBOX_SEPARATOR, '/');
	g_autoptr(GBytes) contents = NULL;
	char *data = NULL;
	size_t size = 0;
	int err = store_read(store, name, &data, &size);

	/* Another process may have sent it meanwhile. */
	if (err || !data)
		return err;
	contents = g_bytes_new_take(data, size);
	for (unsigned int attempt = 1;; attempt++) {
		err = put_object(upload->url, object, contents);
		if (err != -EAGAIN || attempt == upload->nr_attempts)
			break;
		g_usleep(with_jitter(BIT(attempt - 1)));
	}
	if (err)
		return fail(EIO, "the report stays in %s/%s, for the next upload", store->path,
			    OUTBOX_DIR);
	if (upload->sent)
		upload->sent(upload->url, object);
	return store_remove(store, name);
}

int upload_run(const struct upload *upload, const struct store *store,
	       const struct load_options *options)
{
	int nr_sent = 0;

	for (bool is_new = false; !is_new; nr_sent++) {
		int lock = (upload->never_waits ? journal_try_lock_output :
						  journal_lock_output)(store);
		g_autofree char *name = NULL;
		int err = lock < 0 ? lock : find_or_create(store, options, &name, &is_new);

		/* A slow server must not hold up decoding. */
		journal_unlock(lock);
		if (!err && !name)
			break;
		err = err ?: send_report(upload, store, name);
		if (err)
			return err;
	}
	return nr_sent;
}
