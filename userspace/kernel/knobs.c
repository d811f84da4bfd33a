// SPDX-License-Identifier: GPL-2.0
#include "kernel/knobs.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* sysfs would silently truncate a longer value to one page. */
#define SIZE_FORM "a number of bytes, with an optional K, M or G, as in 128M"
#define SECONDS_FORM "a whole number of seconds, with no unit"
#define VALUE_MAX 4095

bool module_loaded(void)
{
	return !access(KNOBS_DIR, F_OK);
}

bool module_permitted(void)
{
	return !eaccess(KNOBS_DIR "/enabled", W_OK);
}

int module_require(void)
{
	if (module_loaded())
		return 0;
	return fail(ENOENT, "the module is not loaded: run 'modprobe profcollect' as root");
}

static int fail_knob(const char *action, const char *name, int err)
{
	if (err == EACCES || err == EPERM)
		return fail(EPERM, "cannot %s %s: %s", action, name, NOT_PERMITTED);
	return module_require() ?: fail(err, "cannot %s %s: %s", action, name, g_strerror(err));
}

static int fail_unknown(const char *name)
{
	int err = module_require();

	if (err)
		return err;
	return fail(ENOENT, "there is no knob '%s': 'profcollectctl config' lists the knobs", name);
}

/* Returns a file descriptor, or a negative errno. */
static int open_knob(const char *name, bool writing)
{
	g_autofree char *path = g_build_filename(KNOBS_DIR, name, NULL);
	struct stat st;
	int fd;

	if (strstr(name, "..") || stat(path, &st) || !S_ISREG(st.st_mode))
		return fail_unknown(name);
	if (writing && !(st.st_mode & S_IWUSR))
		return fail(EROFS, "%s is read-only", name);
	fd = open(path, (writing ? O_WRONLY : O_RDONLY) | O_CLOEXEC);
	return fd < 0 ? fail_knob(writing ? "set" : "read", name, errno) : fd;
}

int knob_read(const char *name, char **value)
{
	int fd = open_knob(name, false), err = 0;
	char text[VALUE_MAX + 1];
	ssize_t size;

	if (fd < 0)
		return fd;
	size = read(fd, text, sizeof(text));
	if (size < 0)
		err = fail_knob("read", name, errno);
	else
		*value = g_strchomp(g_strndup(text, size));
	close(fd);
	return err;
}

bool knob_parse_u64(const char *text, u64 *value)
{
	static const char units[] = "KMG";
	const char *unit;
	char *end;

	if (!text || !g_ascii_isdigit(*text))
		return false;
	*value = g_ascii_strtoull(text, &end, 10);
	if (!*end)
		return true;
	unit = strchr(units, *end);
	if (!unit || end[1])
		return false;
	*value = mul_saturating(*value, BIT(10 * (unit - units + 1)));
	return true;
}

int knob_read_u64(const char *name, u64 *value)
{
	g_autofree char *text = NULL;
	int err = knob_read(name, &text);

	if (!err && !knob_parse_u64(text, value))
		return fail(EINVAL, "%s is '%s', which is not a number", name, text);
	return err;
}

/* Returns the form of value that the knob @name takes. */
static const char *accepted_form(const char *name)
{
	static const char *const forms[][2] = {
		{ "*_limit", SIZE_FORM },
		{ "*_size", SIZE_FORM },
		{ "sync_period", SIZE_FORM },
		{ "*_period", "a whole number of milliseconds, with no unit" },
		{ "collection_interval", SECONDS_FORM },
		{ "trigger_cooldown", SECONDS_FORM },
		{ "*_freq", "a whole percentage, with no % sign" },
		{ "sample_frequency", "a whole number of samples a second" },
		{ "provider", "etm, sampling or auto" },
		{ "trace_scope", "user, kernel or all" },
		{ "cpus", "auto, or a list such as 0-3,8" },
		{ "sinks", "auto, or a list such as tmc_etr0,trbe1" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(forms); i++)
		if (g_pattern_match_simple(forms[i][0], name))
			return forms[i][1];
	return "1 or 0";
}

int knob_write(const char *name, const char *value)
{
	/* The newline makes even an empty value reach the module, which validates it. */
	g_autofree char *line = g_strconcat(value, "\n", NULL);
	int fd, err = 0;

	if (strlen(line) > VALUE_MAX)
		return fail(EINVAL, "cannot set %s: the value is too long", name);
	fd = open_knob(name, true);
	if (fd < 0)
		return fd;
	if (write(fd, line, strlen(line)) < 0)
		err = errno;
	close(fd);

	if (err == EINVAL || err == ERANGE)
		return fail(
			err,
			"cannot set %s: '%s' is %s; it takes %s, and 'modinfo -p profcollect' has details",
			name, value, err == ERANGE ? "out of range" : "not a valid value",
			accepted_form(name));
	return err ? fail_knob("set", name, err) : 0;
}

static void clear_knob(void *data)
{
	struct knob *knob = data;

	g_free(knob->name);
	g_free(knob->value);
}

/* Lists the files of @subdir that have all of the bits of @mode. */
static int list_files(const char *subdir, mode_t mode, GArray **knobs)
{
	g_autofree char *dir = g_build_filename(KNOBS_DIR, subdir, NULL);
	struct dirent **entries;
	int count, err = 0;

	count = scandir(dir, &entries, NULL, alphasort);
	if (count < 0)
		return fail_knob("list", dir, errno);
	*knobs = g_array_new(false, false, sizeof(struct knob));
	g_array_set_clear_func(*knobs, clear_knob);
	for (int i = 0; i < count; i++) {
		g_autofree char *path = g_build_filename(dir, entries[i]->d_name, NULL);
		struct knob knob = {};
		struct stat st;

		if (!err && !stat(path, &st) && S_ISREG(st.st_mode) &&
		    (st.st_mode & mode) == mode) {
			err = knob_read(path + strlen(KNOBS_DIR "/"), &knob.value);
			knob.name = g_strdup(entries[i]->d_name);
			g_array_append_val(*knobs, knob);
		}
		free(entries[i]);
	}
	free(entries);
	if (err)
		g_clear_pointer(knobs, g_array_unref);
	return err;
}

int knobs_list(GArray **knobs)
{
	return list_files("", S_IRUSR | S_IWUSR, knobs);
}

int knobs_list_stats(GArray **stats)
{
	return list_files("stats", S_IRUSR, stats);
}
