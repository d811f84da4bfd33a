// SPDX-License-Identifier: GPL-2.0
#include "store/report_files.h"

#include "etmtrace/reader.h"
#include "profile/diagnose.h"
#include "store/profile_file.h"
#include "store/settings.h"

struct choice {
	struct report_files *files;
	const struct store *store;
	const struct load_options *options;
	enum report_kind kind;
	GTree *sent_before;
	struct profile *sample; /* the sum of the first profiles, until one has counts */
	unsigned int nr_profiles;
	unsigned int nr_sent;
};

/* Returns whether the file is for this report, and if so notes that it is being sent. */
static bool take_if_unsent(struct choice *choice, const char *name, const struct profile *profile)
{
	if (sent_includes(choice->sent_before, name, profile)) {
		choice->nr_sent++;
		return false;
	}
	sent_add(&choice->files->sent, name, profile);
	return true;
}

/* Only a full report has the files of other tools, and the profiles that cannot be read. */
static bool wants_output(struct choice *choice, const char *name)
{
	struct profile *profile = g_str_has_suffix(name, PROFILE_SUFFIX) ?
					  profile_file_load(choice->store, name, choice->options) :
					  NULL;
	bool is_wanted = profile ? take_if_unsent(choice, name, profile) :
				   choice->kind == REPORT_ALL;

	if (profile && is_wanted) {
		report_info_add_profile(&choice->files->info, profile);
		if (!g_hash_table_size(choice->sample->binaries))
			profile_merge(choice->sample, profile, 1);
	}
	choice->nr_profiles += is_wanted && g_str_has_suffix(name, PROFILE_SUFFIX);
	profile_free(profile);
	return is_wanted && strcmp(name, SETTINGS_FILE) != 0;
}

/* Windows of "profile --call-graph dwarf" stay in the ring, to be drained, if that is killed. */
static bool has_stack_copies(const struct store *store, const char *name)
{
	g_autofree char *path = store_path(store, name);
	g_autoptr(input_file_t) file = NULL;
	g_autoptr(record_iter_t) iter = NULL;
	struct record record;

	if (input_file_open(path, &file) || !is_etmtrace_file(file) || record_iter_new(file, &iter))
		return false;
	while (record_iter_next(iter, &record) > 0)
		if (record.type == PROFCOLLECT_RECORD_STACK_SAMPLES)
			return true;
	return false;
}

/* The memory of a process must never leave the machine. */
static bool wants_trace(struct choice *choice, const char *name)
{
	return !has_stack_copies(choice->store, name) && take_if_unsent(choice, name, NULL);
}

static void keep_wanted(struct choice *choice, GArray *files,
			bool (*is_wanted)(struct choice *choice, const char *name))
{
	for (guint i = files->len; i--;)
		if (!is_wanted(choice, g_array_index(files, struct store_file, i).name))
			g_array_remove_index(files, i);
}

static int require_content(const struct choice *choice, guint nr_held)
{
	if (!choice->nr_profiles && choice->nr_sent)
		return fail(ENODATA, "nothing to report: earlier --new reports held every profile");
	if (!choice->nr_profiles && !nr_held)
		return fail(ENODATA, "nothing to report: %s/%s holds no profile; %s",
			    choice->store->path, OUTPUT_DIR,
			    "'profcollectctl once' records a window");
	if (nr_held && !g_hash_table_size(choice->sample->binaries))
		return fail(
			ENODATA,
			"the recorded trace could not be decoded, for the reasons above: give --symdir, "
			"or use --with-traces and decode the report on a machine that has the binaries");
	return profile_require_content(choice->sample, "nothing to report");
}

static int choose(struct choice *choice, bool with_traces)
{
	struct report_files *files = choice->files;
	guint nr_held = files->traces->len;

	window_set_merge(&files->sent, choice->sent_before);
	keep_wanted(choice, files->outputs, wants_output);
	g_array_append_vals(files->outputs, &(struct store_file){ .name = g_strdup(SETTINGS_FILE) },
			    1);
	if (!with_traces || choice->kind == REPORT_UPLOAD)
		g_array_set_size(files->traces, 0);
	keep_wanted(choice, files->traces, wants_trace);
	files->is_empty = !choice->nr_profiles && !files->traces->len;
	return choice->kind == REPORT_UPLOAD || files->traces->len ?
		       0 :
		       require_content(choice, nr_held);
}

int report_files_choose(struct report_files *files, const struct store *store,
			const struct load_options *options, enum report_kind kind, bool with_traces)
{
	struct choice choice = { files, store, options, kind, .sample = profile_new() };
	int err;

	*files = (struct report_files){};
	err = store_list(store, OUTPUT_DIR, "", &files->outputs);
	err = err ?: store_list(store, HELD_DIR, TRACE_SUFFIX, &files->traces);
	if (!err && kind != REPORT_ALL)
		err = sent_load(store, report_channel(kind), &choice.sent_before);
	err = err ?: choose(&choice, with_traces);
	g_clear_pointer(&choice.sent_before, g_tree_unref);
	profile_free(choice.sample);
	return err;
}

void report_files_clear(struct report_files *files)
{
	g_clear_pointer(&files->sent, g_tree_unref);
	g_clear_pointer(&files->traces, g_array_unref);
	g_clear_pointer(&files->outputs, g_array_unref);
}
