// SPDX-License-Identifier: GPL-2.0
#include "analysis/sql_tables.h"

#include "analysis/code_totals.h"
#include "analysis/repeats.h"
#include "analysis/sql_calls.h"
#include "export/output.h"
#include "input/input_list.h"
#include "profile/diagnose.h"

struct loader {
	struct sql_writer writer;
	struct images *images;
	const char *input; /* the path of the input that is being loaded */
	u64 input_windows; /* what that input has added so far */
	u64 input_instructions;
	struct profile *sum; /* of all parts so far */
	GHashTable *ids; /* struct binary_profile of @sum -> its ID */
	u64 nr_windows; /* also the ID of the current window */
	u64 nr_functions;
};

static void add_window(struct loader *loader, const struct input_part *part)
{
	const struct window *window = part->capture ? part->capture->window : NULL;
	struct code_totals totals = code_totals_of_profile(part->profile);
	const u64 *value = part->profile->totals.value;
	const char *kind = window ? "window" : part->capture ? "recording" : "profile";
	struct window fields = window ? *window : (struct window){};

	loader->input_windows = add_saturating(loader->input_windows, value[TOTAL_WINDOWS]);
	loader->input_instructions =
		add_saturating(loader->input_instructions, totals.instructions);
	sql_insert(&loader->writer, WINDOWS, window ? "nttnnnnnnttonn" : "nttnnnnn",
		   ++loader->nr_windows, loader->input, kind, value[TOTAL_TRACE_BYTES],
		   totals.instructions, totals.samples, value[TOTAL_DURATION_NS],
		   value[TOTAL_UNTRACED_NS], (u64)fields.number, trigger_name(fields.trigger),
		   provider_name(fields.provider), (u64)fields.pid, fields.from, fields.realtime);
}

/* Adds a row for each loss that the module timed, and a row for the remainder of each cause. */
static void add_losses(struct loader *loader, const struct input_part *part)
{
	const struct window *window = part->capture ? part->capture->window : NULL;
	struct totals rest = part->profile->totals;

	for (guint i = 0; window && i < window->losses->len; i++) {
		const struct loss_entry *loss =
			&g_array_index(window->losses, struct loss_entry, i);
		enum loss cause = loss_of_cause(loss->cause);
		u64 from = loss->from, count = loss->count;

		if (cause == NR_LOSSES)
			continue;
		sql_insert(&loader->writer, LOSSES, "ntntnn", loader->nr_windows, loss_name(cause),
			   count, loss_advice(cause), from, MAX(loss->until, from) - from);
		rest.lost[cause] -= MIN(count, rest.lost[cause]);
	}
	for (int cause = 0; cause < NR_LOSSES; cause++)
		if (rest.lost[cause])
			sql_insert(&loader->writer, LOSSES, "ntnt", loader->nr_windows,
				   loss_name(cause), rest.lost[cause], loss_advice(cause));
}

static void add_threads(struct loader *loader, const GArray *threads)
{
	for (guint i = 0; threads && i < threads->len; i++) {
		const struct thread_total *total = &g_array_index(threads, struct thread_total, i);
		const struct thread *thread = &total->thread;

		sql_insert(&loader->writer, THREADS, "nootn", loader->nr_windows,
			   (u64)(thread->tid == TID_UNKNOWN ? 0 : thread->tid), (u64)thread->pid,
			   thread->comm && thread->comm[0] ? thread->comm : NULL,
			   total->instructions);
	}
}

static u64 binary_id(struct loader *loader, const struct binary *binary)
{
	struct binary_profile *entry = profile_get_binary(loader->sum, binary);

	if (!g_hash_table_contains(loader->ids, entry))
		g_hash_table_insert(loader->ids, entry,
				    GUINT_TO_POINTER(g_hash_table_size(loader->ids) + 1));
	return GPOINTER_TO_UINT(g_hash_table_lookup(loader->ids, entry));
}

static int add_part(void *context, const struct input_part *part)
{
	g_autoptr(GPtrArray) entries = profile_sorted(part->profile);
	struct loader *loader = context;

	add_window(loader, part);
	add_losses(loader, part);
	add_threads(loader, part->threads);
	for (guint i = 0; i < entries->len; i++) {
		const struct binary_profile *entry = entries->pdata[i];

		sql_insert(&loader->writer, WINDOW_BINARIES, "nnnn", loader->nr_windows,
			   binary_id(loader, entry->binary), entry->instructions,
			   code_totals_of(entry).samples);
	}
	profile_merge(loader->sum, part->profile, 1);
	return loader->writer.err;
}

/* The binary whose rows are being added. */
struct binary_rows {
	const struct binary_profile *entry;
	u64 id;
	struct functions *functions; /* NULL if no symbols were found */
	u64 first_function; /* the ID of its first function; the others follow in order */
};

/* Returns 0 if no function contains @address. */
static u64 function_id(const struct binary_rows *rows, u64 address)
{
	const struct function *function = rows->functions ? functions_at(rows->functions, address) :
							    NULL;

	return function ? rows->first_function + (function - rows->functions->entries) : 0;
}

static void add_functions(struct loader *loader, const struct binary_rows *rows)
{
	g_autofree struct code_totals *totals =
		code_totals_by_function(rows->entry, rows->functions);

	for (size_t i = 0; i < rows->functions->len; i++) {
		const struct function *function = &rows->functions->entries[i];
		g_autofree char *name = demangle(function->name);

		sql_insert(&loader->writer, FUNCTIONS, "nnttannn", ++loader->nr_functions, rows->id,
			   name, function->name, function->address, function->size,
			   totals[i].instructions, totals[i].samples);
	}
}

static void add_counts(struct loader *loader, const struct binary_rows *rows, enum count_kind kind)
{
	g_autofree struct count *sorted = counts_sorted(&rows->entry->counts[kind]);

	for (const struct count *at = sorted; at < sorted + rows->entry->counts[kind].len; at++) {
		if (kind < NR_RANGE_KINDS)
			sql_insert(&loader->writer, RANGES, "noaatnn", rows->id,
				   function_id(rows, at->from), at->from, at->to,
				   count_kind_name(kind), at->count,
				   mul_saturating(at->count, instructions_in(at->from, at->to)));
		else
			sql_insert(&loader->writer, BRANCHES, "ntoooon", rows->id,
				   count_kind_name(kind), at->from,
				   at->from ? function_id(rows, at->from) : 0, at->to,
				   at->to ? function_id(rows, at->to) : 0, at->count);
	}
}

static void add_binary(struct loader *loader, const struct binary_profile *entry)
{
	struct binary_rows rows = { entry, binary_id(loader, entry->binary), NULL,
				    loader->nr_functions + 1 };
	g_autofree char *name = g_path_get_basename(entry->binary->path);
	g_autofree char *id = build_id_to_hex(&entry->binary->build_id);
	struct code_totals totals = code_totals_of(entry);

	sql_insert(&loader->writer, BINARIES, "ntttnnn", rows.id, entry->binary->path, name,
		   *id ? id : NULL, totals.instructions, totals.taken_branches, totals.samples);
	if (!binary_profile_has_counts(entry))
		return;
	if (!binary_is_snapshot_dump(entry->binary) &&
	    !functions_load(loader->images, entry->binary, &rows.functions))
		add_functions(loader, &rows);
	for (int kind = 0; kind <= COUNT_ENTRIES; kind++)
		add_counts(loader, &rows, kind);
	functions_free(rows.functions);
}

static void add_report(struct loader *loader, const struct report_info *report)
{
	sql_insert(&loader->writer, REPORTS, "tttoooonnn", loader->input, report->device,
		   report->build, report->sequence, report->created, report->first_window,
		   report->last_window, report->nr_windows, loader->input_windows,
		   loader->input_instructions);
}

static void load_inputs(struct loader *loader, GArray *inputs, struct load_options options)
{
	struct repeats *repeats = repeats_new();
	struct sql_calls calls;
	int *err = &loader->writer.err, end_err;

	sql_calls_init(&calls, &loader->writer);
	if (options.calls.keeps_contexts)
		options.calls.consumer = &calls.slicer.consumer;
	load_begin(&options);
	repeats_sort_inputs(inputs);
	for (guint i = 0; !*err && i < inputs->len; i++) {
		const struct weighted_input *input = inputs_at(inputs, i);

		loader->input = input->path;
		loader->input_windows = loader->input_instructions = 0;
		*err = repeats_load(repeats, input, &options, add_part, loader);
		if (input->report)
			add_report(loader, input->report);
	}
	repeats_warn(repeats);
	repeats_free(repeats);
	end_err = load_end(&options);
	*err = *err ?: end_err;
	slicer_clear(&calls.slicer);
}

static int load_tables(sqlite3 *db, GArray *inputs, const struct load_options *options)
{
	g_autoptr(GHashTable) ids = g_hash_table_new(NULL, NULL);
	struct loader loader = { .images = options->images, .sum = profile_new(), .ids = ids };
	g_autoptr(GPtrArray) entries = NULL;

	sql_writer_begin(&loader.writer, db);
	load_inputs(&loader, inputs, *options);
	entries = profile_sorted(loader.sum);
	for (guint i = 0; !loader.writer.err && i < entries->len; i++)
		add_binary(&loader, entries->pdata[i]);
	if (!options->calls.keeps_contexts)
		g_clear_pointer(&loader.sum->contexts, stacks_free);
	if (!loader.writer.err)
		sql_add_stacks(&loader.writer, loader.sum, options->images);
	profile_free(loader.sum);
	return sql_writer_end(&loader.writer);
}

int sql_tables_open(GArray *inputs, const struct load_options *options, sqlite3 **db)
{
	/* A database with an empty name spills to a temporary file once it outgrows its cache. */
	if (sqlite3_open("", db))
		return fail(EIO, "cannot create a database: %s", sqlite3_errmsg(*db));
	return load_tables(*db, inputs, options);
}

/* The table of calls can be larger than memory, so SQLite writes the file itself where it can. */
static int save(sqlite3 *db, const struct output *output)
{
	g_autoptr(sqlite3_stmt) statement = NULL;
	g_autofree char *path = NULL;
	sqlite3_int64 size;
	u8 *bytes;

	if (output->temporary) {
		/* SQLite could take a relative path for a URI. */
		path = g_canonicalize_filename(output->temporary, NULL);
		if (sqlite3_prepare_v2(db, "VACUUM INTO ?", -1, &statement, NULL) ||
		    sqlite3_bind_text(statement, 1, path, -1, SQLITE_TRANSIENT) ||
		    sqlite3_step(statement) != SQLITE_DONE)
			return fail(EIO, "cannot write %s: %s", output->path, sqlite3_errmsg(db));
		return 0;
	}
	bytes = sqlite3_serialize(db, "main", &size, 0);
	if (!bytes)
		return fail(ENOMEM, "%s: out of memory", output->path);
	fwrite(bytes, 1, size, output->file);
	sqlite3_free(bytes);
	return 0;
}

int sql_tables_save(sqlite3 *db, const char *path)
{
	struct output output;
	int err = output_open(&output, path);

	return err ?: output_finish(&output, save(db, &output));
}
