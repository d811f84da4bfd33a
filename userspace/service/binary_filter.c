// SPDX-License-Identifier: GPL-2.0
#include "service/binary_filter.h"

#include <unistd.h>

#include "kernel/filter.h"
#include "kernel/module.h"
#include "regex/dfa.h"
#include "store/store.h"

/*
 * Removes the byte order mark and line endings that an editor may have put around the regex.
 * Spaces are kept, because a path may contain them.
 */
static void trim_regex(char *regex)
{
	size_t start = byte_order_mark_size(regex);
	size_t length;

	start += strspn(regex + start, "\r\n");
	length = strlen(regex + start);
	while (length && strchr("\r\n", regex[start + length - 1]))
		length--;
	memmove(regex, regex + start, length);
	regex[length] = '\0';
}

/* Runs before the module is opened, so that a bad regex is reported even without privilege. */
static int check_regex(const char *regex)
{
	struct dfa dfa;
	int err;

	/* An empty regex matches every binary, and probably comes from an unset shell variable. */
	if (!*regex)
		return fail(EINVAL, "the regex is empty; to match every binary, use --clear");
	err = dfa_compile(&dfa, regex);
	dfa_release(&dfa);
	if (!err && (g_ascii_isspace(regex[0]) || g_ascii_isspace(regex[strlen(regex) - 1])))
		pr_warn("the regex begins or ends with white space, which paths must match too");
	return err;
}

/* A NULL @regex detaches the filter. */
static int attach(struct module *module, const char *regex)
{
	int fd, err;

	if (!regex)
		return module_set_filter(module, -1, NULL);
	fd = filter_load(regex);
	if (fd < 0)
		return fd;
	err = module_set_filter(module, fd, regex);
	close(fd);
	return err;
}

/* A NULL @regex detaches the filter and removes the saved regex. */
static int attach_and_save(const char *data_dir, const char *regex)
{
	struct store *store = NULL;
	struct module *module;
	int err = module_open(&module) ?: store_open(data_dir, &store);

	/* Clearing the filter writes nothing, so it must work even if the disk is full. */
	if (!err && regex)
		err = store_check_writable(store, STATE_DIR);
	err = err ?: attach(module, regex);
	if (!err) {
		err = store_save_filter(store, regex);
		if (err)
			pr_err("the filter has changed, but only until the module is next loaded");
	}
	store_close(store);
	module_close(module);
	return err;
}

/* Leaves *@regex as NULL if no regex is saved. */
static int load_saved(const char *data_dir, char **regex)
{
	struct store *store;
	int err = store_open_existing(data_dir, &store);

	if (err || !store)
		return err;
	err = store_load_filter(store, regex);
	if (!err && *regex)
		trim_regex(*regex);
	store_close(store);
	return err;
}

int binary_filter_set(const char *data_dir, const char *regex)
{
	g_autofree char *trimmed = g_strdup(regex);

	trim_regex(trimmed);
	return check_regex(trimmed) ?: attach_and_save(data_dir, trimmed);
}

int binary_filter_clear(const char *data_dir)
{
	return attach_and_save(data_dir, NULL);
}

int binary_filter_restore(const char *data_dir)
{
	g_autofree char *dir = store_locate(data_dir), *regex = NULL;
	struct module *module;
	int err = load_saved(data_dir, &regex);

	if (err || !regex)
		return err;
	err = check_regex(regex);
	if (err) {
		pr_err("%s: the filter saved there cannot be restored", dir);
		return err;
	}
	err = module_open(&module) ?: attach(module, regex);
	module_close(module);
	return err;
}

int binary_filter_get(const char *data_dir, char **attached, char **saved)
{
	struct module_status status = {};
	struct module *module;
	int err = module_open(&module) ?: module_status(module, &status);

	*attached = g_strdup(status.filter);
	*saved = NULL;
	module_status_clear(&status);
	module_close(module);
	return err ?: load_saved(data_dir, saved);
}
