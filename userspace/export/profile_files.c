// SPDX-License-Identifier: GPL-2.0
#include "export/profile_files.h"

#include <unistd.h>

#include "export/output.h"
#include "profile/diagnose.h"
#include "symbols/named_contexts.h"
#include "util/json.h"

#define MANIFEST "manifest.json"

/* The arguments of one call of export_profile(). */
struct job {
	const struct profile *profile;
	const struct format *format;
	const struct export_options *options;
	const char *path;
	GPtrArray *entries; /* the struct binary_profile that have something to export */
};

static int write_one_binary(const struct job *job, const struct binary_profile *entry, FILE *out)
{
	g_autoptr(GHashTable) binaries = NULL;

	if (job->format->write_binary)
		return job->format->write_binary(entry, job->options, out);
	g_assert(job->format->write_profile);

	/* Leave out the totals, which would count once for each file if the files were merged. */
	binaries = g_hash_table_new(binary_hash, binary_equal);
	g_hash_table_insert(binaries, entry->binary, (void *)entry);
	return job->format->write_profile(&(struct profile){ .binaries = binaries }, job->options,
					  out);
}

/*
 * Appends the output for one binary to @text, unless its writer fails or has nothing to write.
 * Building it in memory first means that such a binary leaves no trace in a file or a directory.
 */
static int render(const struct job *job, const struct binary_profile *entry, GString *text)
{
	g_autofree char *data = NULL;
	size_t size = 0;
	FILE *out = open_memstream(&data, &size);
	int err;

	if (!out)
		return fail_errno("%s", job->path);
	err = write_one_binary(job, entry, out);
	if (fclose(out) && !err)
		err = fail_errno("%s", job->path);
	if (!err && !size)
		err = fail(ENODATA, "%s: the profile holds nothing that '%s' can express",
			   entry->binary->path, job->format->name);
	if (!err)
		g_string_append_len(text, data, size);
	return err;
}

/* Puts all binaries in one file, as simpleperf does. Android's scripts split such a file. */
static int render_each(const struct job *job, GString *text)
{
	guint nr_rendered = 0;

	for (guint i = 0; i < job->entries->len; i++)
		nr_rendered += !render(job, job->entries->pdata[i], text);
	if (nr_rendered > 1) {
		g_string_prepend(g_string_prepend_c(text, '\n'), job->format->split_notice);
		pr_warn("%s holds %u binaries, and its consumer takes one: use -o DIR/ or --binary",
			job->path, nr_rendered);
	}
	return nr_rendered ? 0 : fail(ENODATA, "%s: no binary could be written", job->path);
}

static int refuse_several(const struct job *job)
{
	g_autoptr(GString) paths = g_string_new(NULL);

	for (guint i = 0; i < MIN(job->entries->len, 3); i++) {
		const struct binary_profile *entry = job->entries->pdata[i];
		g_autofree char *build = profile_tell_apart(job->profile, entry->binary);

		g_string_append_printf(paths, "%s%s%s", i ? ", " : "", entry->binary->path, build);
	}
	return fail(
		EINVAL,
		"one '%s' file describes one binary, but the profile has %u (%s%s): use -o DIR/, or choose one with --binary or --build-id",
		job->format->name, job->entries->len, paths->str,
		job->entries->len > 3 ? ", ..." : "");
}

static int export_whole_profile(const struct job *job)
{
	struct output output;
	int err = output_open(&output, job->path);

	return err   ?:
		       output_finish(&output, job->format->write_profile(job->profile, job->options,
									 output.file));
}

int export_empty(const struct profile *profile, const struct format *format,
		 const struct export_options *options, const char *path)
{
	return export_whole_profile(&(struct job){ profile, format, options, path, NULL });
}

static int export_file(const struct job *job)
{
	g_autoptr(GString) text = g_string_new(NULL);
	int err;

	if (job->format->write_profile)
		return export_whole_profile(job);
	if (job->entries->len == 1)
		err = render(job, job->entries->pdata[0], text);
	else if (job->format->names_binary || job->options->like_simpleperf)
		err = render_each(job, text);
	else
		err = refuse_several(job);
	return err ?: output_write(job->path, text->str, text->len);
}

/*
 * Returns a string that tells apart two binaries of the same name. It depends on @binary alone, and
 * not on which other binaries are in the profile.
 */
static char *identity(const struct binary *binary)
{
	g_autofree char *text = NULL;

	if (binary->build_id.size)
		return build_id_to_hex(&binary->build_id);
	text = g_strdup_printf("%s %" PRIu64 " %" PRIu64 " %" PRIu64, binary->path, binary->size,
			       binary->mtime, binary->dump_address);
	return g_compute_checksum_for_string(G_CHECKSUM_SHA1, text, -1);
}

/*
 * Returns a file name for each entry, in the same order. Names that differ only in letter case
 * count as equal, as they do on some file systems.
 */
static GPtrArray *file_names(const struct job *job)
{
	g_autoptr(GHashTable) shared = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	GPtrArray *names = g_ptr_array_new_with_free_func(g_free);

	for (guint i = 0; i < job->entries->len; i++) {
		const struct binary_profile *entry = job->entries->pdata[i];
		char *name = output_stem(entry->binary->path), *folded = g_ascii_strdown(name, -1);

		g_ptr_array_add(names, name);
		g_hash_table_insert(shared, folded,
				    g_hash_table_contains(shared, folded) ? names : NULL);
	}
	for (guint i = 0; i < names->len; i++) {
		const struct binary_profile *entry = job->entries->pdata[i];
		g_autofree char *name = names->pdata[i];
		g_autofree char *folded = g_ascii_strdown(name, -1);
		g_autofree char *id = identity(entry->binary);

		/* output_stem() never returns an "@", so this cannot collide with a plain name. */
		if (g_hash_table_lookup(shared, folded))
			names->pdata[i] = g_strconcat(name, "@", id, job->format->suffix, NULL);
		else
			names->pdata[i] = g_strconcat(name, job->format->suffix, NULL);
	}
	return names;
}

static json_t *describe(const struct binary_profile *entry, const char *file)
{
	g_autofree char *id = build_id_to_hex(&entry->binary->build_id);

	return json_pack("{s:s?, s:o, s:s, s:o}", "file", file, "path",
			 json_text(entry->binary->path), "build_id", id, "instructions",
			 json_count(entry->instructions));
}

static int write_in_directory(const char *dir, const char *name, const char *data, size_t size)
{
	g_autofree char *path = g_build_filename(dir, name, NULL);

	if (g_mkdir_with_parents(dir, 0777))
		return fail_errno("%s", dir);
	return output_write(path, data, size);
}

static int export_directory(const struct job *job)
{
	g_autoptr(GPtrArray) names = file_names(job);
	json_t *binaries = json_array();
	g_autoptr(json_t) manifest =
		json_pack("{s:s, s:o}", "format", job->format->name, "binaries", binaries);
	g_autofree char *json = NULL, *line = NULL;
	guint nr_written = 0;

	for (guint i = 0; i < job->entries->len; i++) {
		const struct binary_profile *entry = job->entries->pdata[i];
		g_autoptr(GString) text = g_string_new(NULL);
		const char *name = render(job, entry, text) ? NULL : names->pdata[i];
		int err = name ? write_in_directory(job->path, name, text->str, text->len) : 0;

		if (err)
			return err;
		json_array_append_new(binaries, describe(entry, name));
		nr_written += !!name;
	}
	if (!nr_written)
		return fail(ENODATA, "%s: no binary could be written", job->path);
	if (nr_written < job->entries->len)
		pr_warn("%s: %u of %u binaries were left out", job->path,
			job->entries->len - nr_written, job->entries->len);
	json = json_dumps(manifest, JSON_INDENT(2));
	line = g_strconcat(json, "\n", NULL);
	return write_in_directory(job->path, MANIFEST, line, strlen(line));
}

static bool is_directory(const char *path)
{
	return strcmp(path, "-") &&
	       (g_str_has_suffix(path, "/") || g_file_test(path, G_FILE_TEST_IS_DIR));
}

int export_check(const char *path)
{
	g_autofree char *dir = g_canonicalize_filename(path, NULL);

	if (!is_directory(path))
		return output_check(path);
	/*
	 * The directory is created only when there is a file for it, so check its nearest ancestor.
	 */
	while (access(dir, F_OK) && errno == ENOENT) {
		g_autofree char *child = dir;

		dir = g_path_get_dirname(child);
	}
	if (!g_file_test(dir, G_FILE_TEST_IS_DIR))
		return fail(ENOTDIR, "cannot write to %s: not a directory", path);
	return access(dir, W_OK | X_OK) ? fail_errno("cannot write to %s", path) : 0;
}

int export_open_single(const struct format *format, const char *path, struct output *output)
{
	g_autofree char *name = g_strconcat("profile", format->suffix, NULL), *in_directory = NULL;

	if (is_directory(path)) {
		if (g_mkdir_with_parents(path, 0777))
			return fail_errno("%s", path);
		path = in_directory = g_build_filename(path, name, NULL);
	}
	return output_open(output, path);
}

int export_stacks(const struct named_stacks *named, const struct format *format, const char *path)
{
	struct output output = {};
	int err = export_open_single(format, path, &output);

	return err ?: output_finish(&output, format->write_stacks(named, output.file));
}

static u64 count_instructions(const struct profile *profile)
{
	struct binary_profile *entry;
	GHashTableIter iter;
	u64 sum = 0;

	g_hash_table_iter_init(&iter, profile->binaries);
	while (g_hash_table_iter_next(&iter, NULL, (void **)&entry))
		sum = add_saturating(sum, entry->instructions);
	return sum;
}

int export_contexts(const struct profile *profile, const struct format *format,
		    const struct export_options *options, const char *path)
{
	u64 all = count_instructions(profile), in_contexts = stacks_instructions(profile->contexts);
	struct named_stacks *named;
	int err;

	if (!all && stacks_total(profile->stacks, WEIGHT_SAMPLES))
		return fail(ENODATA, "%s: --calls is for trace; leave it out for samples",
			    options->inputs_name);
	if (!all)
		return profile_require_counts(profile, options->inputs_name) ?: -ENODATA;
	if (!in_contexts)
		return fail(
			ENODATA, "%s: %s", options->inputs_name,
			options->has_selection ?
				"no trace has instructions in the chosen threads and span; profiles have neither" :
				NO_CONTEXTS);
	/* The counts of a thinned window are rounded. */
	if (in_contexts < all - all / 100 && !options->has_selection)
		pr_warn("left out %" PRIu64
			" instructions of profiles that have no calling contexts",
			all - in_contexts);
	named = named_contexts_new(profile->contexts, options->images);
	err = export_stacks(named, format, path);
	named_stacks_free(named);
	return err;
}

bool export_takes_stacks(const struct profile *profile, const struct format *format)
{
	return format->write_stacks &&
	       (!format->write_profile ||
		(stacks_total(profile->stacks, WEIGHT_SAMPLES) && !count_instructions(profile)));
}

static int name_and_export(struct profile *profile, const struct format *format,
			   struct images *images, const char *path)
{
	struct stacks *stacks = profile->stacks;
	struct named_stacks *named;
	int err;

	if (format->needs_timeline && !(stacks && stacks->timeline.windows->len))
		return fail(ENODATA, "only .etmtrace files hold the times that '%s' needs",
			    format->name);
	if (!format->needs_timeline && !stacks_total(stacks, WEIGHT_SAMPLES))
		return fail(
			ENODATA,
			"'%s' needs call stacks: add --calls for trace, or record with the sampling provider",
			format->name);
	named = named_stacks_take(g_steal_pointer(&profile->stacks), images);
	err = export_stacks(named, format, path);
	named_stacks_free(named);
	return err;
}

int export_profile(struct profile *profile, const struct format *format,
		   const struct export_options *options, const char *path)
{
	g_autoptr(GPtrArray) sorted = profile_sorted(profile);
	g_autoptr(GPtrArray) entries = g_ptr_array_new();
	struct export_options with_contexts = *options;
	struct job job = { profile, format, &with_contexts, path, entries };

	if (options->from_contexts && format->write_binary) {
		if (!profile->contexts)
			return fail(ENODATA, "%s: " NO_CONTEXTS, options->inputs_name);
		with_contexts.contexts = profile->contexts;
	}
	if (export_takes_stacks(profile, format))
		return name_and_export(profile, format, options->images, path);
	for (guint i = 0; i < sorted->len; i++) {
		const struct binary_profile *entry = sorted->pdata[i];

		if (binary_profile_has_counts(entry) ||
		    (format->keeps_atom_runs && entry->atom_runs))
			g_ptr_array_add(entries, sorted->pdata[i]);
	}
	if (!entries->len && !(format->keeps_atom_runs && profile->stacks && !is_directory(path)))
		return fail(ENODATA, "%s: the profile is empty", path);
	return is_directory(path) ? export_directory(&job) : export_file(&job);
}
