// SPDX-License-Identifier: GPL-2.0
#include "export/export.h"

#include <unistd.h>

#include "export/branch_list.h"
#include "export/flame_graph.h"
#include "export/llvm.h"
#include "export/output.h"
#include "export/perfetto.h"
#include "export/pprof.h"
#include "export/pprof_stacks.h"
#include "export/text.h"
#include "util/json.h"

#define MANIFEST "manifest.json"

static const struct format formats[] = {
	{ "autofdo", ".autofdo", .write_binary = autofdo_write, .in_simpleperf = true,
	  .names_binary = true,
	  .split_notice =
		  "// Please split this file. AutoFDO only accepts profile for one binary." },
	{ "bolt", ".bolt", .write_binary = bolt_write, .in_simpleperf = true,
	  .split_notice = "// Please split this file. BOLT only accepts profile for one binary." },
	{ "branch-list", ".data", .write_profile = branch_list_export, .in_simpleperf = true,
	  .keeps_atom_runs = true },
	{ "llvm", ".prof", .write_binary = llvm_write },
	{ "llvm-unsymbolized", ".unsymbolized", .write_binary = unsymbolized_write },
	{ "pprof", ".pb.gz", .write_profile = pprof_export, .write_stacks = pprof_stacks_write },
	{ "flamegraph", ".html", .write_stacks = flame_graph_write },
	{ "perfetto", ".pftrace", .write_stacks = perfetto_write, .needs_timeline = true },
};

const struct format *format_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		if (!g_ascii_strcasecmp(name, formats[i].name))
			return &formats[i];
	return NULL;
}

char *format_names(void)
{
	GString *names = g_string_new(formats[0].name);

	for (size_t i = 1; i < ARRAY_SIZE(formats); i++)
		g_string_append_printf(names, ", %s", formats[i].name);
	return g_string_free(names, false);
}

/* One call of export_profile(). */
struct job {
	const struct profile *profile;
	const struct format *format;
	const struct export_options *options;
	const char *path;
	GPtrArray *entries; /* the struct binary_profile that the format has something to say of */
};

static int call_writer(const struct job *job, const struct binary_profile *entry, FILE *out)
{
	g_autoptr(GHashTable) binaries = NULL;

	if (job->format->write_binary)
		return job->format->write_binary(entry, job->options, out);
	g_assert(job->format->write_profile);
	if (!entry)
		return job->format->write_profile(job->profile, job->options, out);

	/* The totals belong to no one binary, and would count twice if the files were merged. */
	binaries = g_hash_table_new(binary_hash, binary_equal);
	g_hash_table_insert(binaries, entry->binary, (void *)entry);
	return job->format->write_profile(&(struct profile){ .binaries = binaries }, job->options,
					  out);
}

/* Appends @entry, or the whole profile if that is NULL, unless its writer fails. */
static int render(const struct job *job, const struct binary_profile *entry, GString *text)
{
	g_autofree char *data = NULL;
	size_t size = 0;
	FILE *out = open_memstream(&data, &size);
	int err;

	if (!out)
		return fail_errno("%s", job->path);
	err = call_writer(job, entry, out);
	if (fclose(out) && !err)
		err = fail_errno("%s", job->path);
	if (!err && !size)
		err = fail(ENODATA, "%s: the profile holds nothing that '%s' can express",
			   entry ? entry->binary->path : job->path, job->format->name);
	if (!err)
		g_string_append_len(text, data, size);
	return err;
}

/* simpleperf's way, which Android's scripts expect and split for themselves. */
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

		g_string_append_printf(paths, "%s%s", i ? ", " : "", entry->binary->path);
	}
	return fail(
		EINVAL,
		"one '%s' file describes one binary, and there are %u (%s%s): use -o DIR/, or choose one with --binary",
		job->format->name, job->entries->len, paths->str,
		job->entries->len > 3 ? ", ..." : "");
}

static int export_file(const struct job *job)
{
	g_autoptr(GString) text = g_string_new(NULL);
	int err;

	if (job->format->write_profile)
		err = render(job, NULL, text);
	else if (job->entries->len == 1)
		err = render(job, job->entries->pdata[0], text);
	else if (job->format->names_binary || job->options->like_simpleperf)
		err = render_each(job, text);
	else
		err = refuse_several(job);
	return err ?: output_write(job->path, text->str, text->len);
}

/* What tells apart two binaries of one name, whichever others are in the profile. */
static char *identity(const struct binary *binary)
{
	g_autofree char *text = NULL;

	if (binary->build_id.size)
		return build_id_to_hex(&binary->build_id);
	text = g_strdup_printf("%s %" PRIu64 " %" PRIu64 " %" PRIu64, binary->path, binary->size,
			       binary->mtime, binary->dump_address);
	return g_compute_checksum_for_string(G_CHECKSUM_SHA1, text, -1);
}

/* Gives the names in the order of the entries. Some file systems ignore letter case. */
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

		/* No stem has an "@", so these cannot collide with a plain name. */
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
	/* It is made only once there is something to put in it. */
	while (access(dir, F_OK) && errno == ENOENT) {
		g_autofree char *child = dir;

		dir = g_path_get_dirname(child);
	}
	if (!g_file_test(dir, G_FILE_TEST_IS_DIR))
		return fail(ENOTDIR, "cannot write to %s: not a directory", path);
	return access(dir, W_OK | X_OK) ? fail_errno("cannot write to %s", path) : 0;
}

int export_stacks(const struct named_stacks *named, const struct format *format, const char *path)
{
	g_autofree char *data = NULL, *name = g_strconcat("profile", format->suffix, NULL);
	size_t size = 0;
	FILE *out = open_memstream(&data, &size);
	int err;

	if (!out)
		return fail_errno("%s", path);
	err = format->write_stacks(named, out);
	if (fclose(out) && !err)
		err = fail_errno("%s", path);
	if (err)
		return err;
	return is_directory(path) ? write_in_directory(path, name, data, size) :
				    output_write(path, data, size);
}

static bool has_instructions(const struct profile *profile)
{
	struct binary_profile *entry;
	GHashTableIter iter;

	g_hash_table_iter_init(&iter, profile->binaries);
	while (g_hash_table_iter_next(&iter, NULL, (void **)&entry))
		if (entry->instructions)
			return true;
	return false;
}

bool export_takes_stacks(const struct profile *profile, const struct format *format)
{
	return format->write_stacks &&
	       (!format->write_profile ||
		(stacks_total(profile->stacks, WEIGHT_SAMPLES) && !has_instructions(profile)));
}

static int name_and_export(const struct stacks *stacks, const struct format *format,
			   struct images *images, const char *path)
{
	struct named_stacks *named;
	int err;

	if (format->needs_timeline && !(stacks && stacks->timeline.windows->len))
		return fail(ENODATA, "only .etmtrace files hold the times that '%s' needs",
			    format->name);
	if (!format->needs_timeline && !stacks_total(stacks, WEIGHT_SAMPLES))
		return fail(ENODATA,
			    "'%s' needs call stacks, which only the sampling provider records",
			    format->name);
	named = named_stacks_new(stacks, images);
	err = export_stacks(named, format, path);
	named_stacks_free(named);
	return err;
}

int export_profile(const struct profile *profile, const struct format *format,
		   const struct export_options *options, const char *path)
{
	g_autoptr(GPtrArray) sorted = profile_sorted(profile);
	g_autoptr(GPtrArray) entries = g_ptr_array_new();
	struct job job = { profile, format, options, path, entries };

	if (export_takes_stacks(profile, format))
		return name_and_export(profile->stacks, format, options->images, path);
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
