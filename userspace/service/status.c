// SPDX-License-Identifier: GPL-2.0
#include "service/status.h"

#include "kernel/knobs.h"
#include "store/report.h"

static int gather_module(struct status *status)
{
	struct module *module;
	int err;

	err = module_open(&module) ?: module_status(module, &status->module);
	module_close(module);
	err = err ?: knob_read_u64("ring_limit", &status->ring_limit);
	err = err ?: knob_read_u64("max_trace_limit", &status->trace_limit);
	err = err ?: knobs_list_stats(&status->counters);
	status->ring_limit = MIN(status->ring_limit, status->trace_limit);
	status->has_module = !err;
	status->module_loaded = module_loaded();
	return err;
}

static int list_files(const struct store *store, enum stored_kind kind, GArray **files)
{
	switch (kind) {
	case STORED_TRACES:
		return store_list(store, TRACE_DIR, TRACE_SUFFIX, files);
	case STORED_HELD_TRACES:
		return store_list(store, HELD_DIR, TRACE_SUFFIX, files);
	case STORED_PROFILES:
		return store_list(store, OUTPUT_DIR, PROFILE_SUFFIX, files);
	default:
		return report_list(store, files);
	}
}

static int gather_files(const char *data_dir, struct status *status)
{
	struct store *store;
	int err;

	err = store_open_existing(data_dir, &store);
	status->data_dir = store_locate(data_dir);
	for (enum stored_kind kind = 0; kind < NR_STORED_KINDS && store && !err; kind++) {
		g_autoptr(GArray) files = NULL;

		err = list_files(store, kind, &files);
		if (!err) {
			status->files[kind].count = files->len;
			status->files[kind].bytes = store_files_size(files);
		}
	}
	store_close(store);
	status->has_files = !err;
	return err;
}

int status_gather(const char *data_dir, struct status *status)
{
	int err;

	*status = (struct status){};
	err = gather_module(status);
	return gather_files(data_dir, status) ?: err;
}

void status_clear(struct status *status)
{
	module_status_clear(&status->module);
	g_clear_pointer(&status->counters, g_array_unref);
	g_clear_pointer(&status->data_dir, g_free);
}

bool status_storage_exhausted(const struct status *status)
{
	u64 bytes = status->files[STORED_TRACES].bytes + status->files[STORED_HELD_TRACES].bytes;

	return status->has_module && bytes > status->trace_limit;
}
