// SPDX-License-Identifier: GPL-2.0
#include "store/settings.h"

#include <sys/utsname.h>

#include "util/json.h"

#define NODE_ID_FILE STATE_DIR "/node_id"

int settings_node_id(const struct store *store, u8 id[NODE_ID_SIZE])
{
	g_autofree char *saved = NULL;
	size_t size = 0;
	int err;

	err = store_read(store, NODE_ID_FILE, &saved, &size);
	if (err)
		return err;
	if (size == NODE_ID_SIZE) {
		memcpy(id, saved, size);
		return 0;
	}
	arc4random_buf(id, NODE_ID_SIZE);
	id[0] |= 1; /* the multicast bit, so that the ID never equals a real MAC address */
	return store_write(store, NODE_ID_FILE, id, NODE_ID_SIZE);
}

static char *fingerprint(void)
{
	g_autofree char *os = g_get_os_info(G_OS_INFO_KEY_ID);
	g_autofree char *version = g_get_os_info(G_OS_INFO_KEY_VERSION_ID);
	struct utsname system;
	char *property;

	if (on_android() &&
	    g_spawn_command_line_sync("getprop ro.build.fingerprint", &property, NULL, NULL, NULL))
		return g_strchomp(property);
	uname(&system);
	return g_strdup_printf("%s/%s/%s:%s", os ?: "unknown", version ?: "unknown", system.machine,
			       system.release);
}

static json_t *duration(u64 seconds, u64 nanoseconds)
{
	return json_pack("{soso}", "secs", json_count(seconds), "nanos", json_count(nanoseconds));
}

int settings_save(const struct store *store, const struct settings *settings)
{
	g_autofree char *build = fingerprint(), *old = NULL, *text = NULL;
	u64 period = settings->sampling_period;
	g_autoptr(json_t) object = NULL;
	u8 id[NODE_ID_SIZE];
	int err;

	err = settings_node_id(store, id) ?: store_read(store, SETTINGS_FILE, &old, NULL);
	if (err)
		return err;

	object = json_pack("{sis[iiiiii]}", "version", 1, "node_id", id[0], id[1], id[2], id[3],
			   id[4], id[5]);
	json_object_set_new(object, "build_fingerprint", json_text(build));
	json_object_set_new(object, "collection_interval",
			    duration(settings->collection_interval, 0));
	json_object_set_new(object, "sampling_period",
			    duration(period / 1000, period % 1000 * NSEC_PER_MSEC));
	json_object_set_new(object, "binary_filter", json_text(settings->filter ?: ""));
	json_object_set_new(object, "max_trace_limit", json_count(settings->max_trace_limit));
	text = json_dumps(object, JSON_COMPACT);
	return g_strcmp0(old, text) ? store_write(store, SETTINGS_FILE, text, strlen(text)) : 0;
}

int settings_ensure(const struct store *store)
{
	static const struct settings defaults = {
		.collection_interval = 600,
		.sampling_period = 500,
		.max_trace_limit = 512 << 20,
	};

	return store_has(store, SETTINGS_FILE) ? 0 : settings_save(store, &defaults);
}
