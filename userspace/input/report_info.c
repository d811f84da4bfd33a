// SPDX-License-Identifier: GPL-2.0
#include "input/report_info.h"

#include "util/json.h"

#define NAME_LENGTH_MAX 256

static const struct number {
	const char *key;
	size_t offset;
} numbers[] = {
	{ "sequence", offsetof(struct report_info, sequence) },
	{ "created_ns", offsetof(struct report_info, created) },
	{ "first_window_ns", offsetof(struct report_info, first_window) },
	{ "last_window_ns", offsetof(struct report_info, last_window) },
	{ "windows", offsetof(struct report_info, nr_windows) },
	{ "unlisted_origin_ns", offsetof(struct report_info, unlisted_origin) },
};

static const char *name_in(const json_t *object, const char *key)
{
	g_autofree char *name =
		g_strndup(json_string_value(json_object_get(object, key)), NAME_LENGTH_MAX);

	return g_intern_string(name);
}

void report_info_set_config(struct report_info *info, const char *text, size_t size)
{
	g_autoptr(json_t) config = json_loadb(text, size, 0, NULL);
	const json_t *id = json_object_get(config, "node_id");
	g_autoptr(GString) hex = g_string_new(NULL);

	for (size_t i = 0; i < MIN(json_array_size(id), NAME_LENGTH_MAX / 2); i++)
		g_string_append_printf(hex, "%02x", (u8)json_integer_value(json_array_get(id, i)));
	info->device = hex->len ? g_intern_string(hex->str) : NULL;
	info->build = name_in(config, "build_fingerprint");
}

static void keep_earlier(u64 *time, u64 other)
{
	*time = MIN(*time ?: other, other);
}

void report_info_add_profile(struct report_info *info, const struct profile *profile)
{
	const struct totals *totals = &profile->totals;

	if (!totals_have_time(totals))
		return;
	keep_earlier(&info->first_window, totals->origin);
	info->last_window = MAX(info->last_window, MAX(totals->origin, totals->last_window));
	info->nr_windows = add_saturating(info->nr_windows, totals->value[TOTAL_WINDOWS]);
	if (!profile->windows)
		keep_earlier(&info->unlisted_origin, totals->origin);
}

char *report_info_format(const struct report_info *info)
{
	g_autoptr(json_t)
		object = json_pack("{s:s?, s:s?}", "device", info->device, "build", info->build);

	for (const struct number *at = numbers; at < numbers + ARRAY_SIZE(numbers); at++)
		json_object_set_new(object, at->key,
				    json_count(*(const u64 *)((const char *)info + at->offset)));
	return json_dumps(object, JSON_COMPACT | JSON_ENSURE_ASCII);
}

bool report_info_parse(struct report_info *info, const char *text)
{
	g_autoptr(json_t) object = text ? json_loads(text, 0, NULL) : NULL;

	if (json_integer_value(json_object_get(object, "sequence")) <= 0)
		return false;
	info->device = name_in(object, "device");
	info->build = name_in(object, "build");
	for (const struct number *at = numbers; at < numbers + ARRAY_SIZE(numbers); at++)
		*(u64 *)((char *)info + at->offset) =
			MAX(json_integer_value(json_object_get(object, at->key)), 0);
	return true;
}
