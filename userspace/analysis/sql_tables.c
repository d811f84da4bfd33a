// SPDX-License-Identifier: GPL-2.0
/* The tables of "query". Documentation/query.md says what each column means. */
#include "analysis/sql_tables.h"

#include "analysis/code_totals.h"
#include "export/output.h"
#include "input/input_list.h"
#include "profile/diagnose.h"

enum table {
	WINDOWS,
	THREADS,
	LOSSES,
	BINARIES,
	WINDOW_BINARIES,
	FUNCTIONS,
	RANGES,
	BRANCHES,
	NR_TABLES
};

static const struct {
	const char *name;
	const char *columns;
} tables[NR_TABLES] = {
	[WINDOWS] = { "windows",
		      "id INTEGER PRIMARY KEY, input TEXT, kind TEXT, trace_bytes INT, "
		      "instructions INT, samples INT, duration_ns INT, untraced_ns INT, "
		      "number INT, trigger TEXT, provider TEXT, pid INT, time_ns INT, realtime_ns INT" },
	[THREADS] = { "threads", "window_id INT, tid INT, pid INT, name TEXT, instructions INT" },
	[LOSSES] = { "losses", "window_id INT, cause TEXT, count INT, advice TEXT, "
			       "time_ns INT, duration_ns INT" },
	[BINARIES] = { "binaries", "id INTEGER PRIMARY KEY, path TEXT, name TEXT, build_id TEXT, "
				   "instructions INT, taken_branches INT, samples INT" },
	[WINDOW_BINARIES] = { "window_binaries",
			      "window_id INT, binary_id INT, instructions INT, samples INT" },
	[FUNCTIONS] = { "functions",
			"id INTEGER PRIMARY KEY, binary_id INT, name TEXT, symbol TEXT, "
			"address INT, size INT, instructions INT, samples INT" },
	[RANGES] = { "ranges", "binary_id INT, function_id INT, first INT, last INT, ending TEXT, "
			       "count INT, instructions INT" },
	[BRANCHES] = { "branches", "binary_id INT, kind TEXT, source INT, source_function_id INT, "
				   "target INT, target_function_id INT, count INT" },
};

/*
 * A process takes the name of its main thread or, if that thread has no row, of its busiest
 * thread. SQLite takes the bare column "name" from the row that max() selects.
 */
static const char views[] =
	"CREATE VIEW processes AS SELECT window_id, pid, name, threads, instructions FROM ("
	"SELECT window_id, pid, name, count(DISTINCT tid) AS threads, "
	"sum(instructions) AS instructions, max((tid = pid) * 1e19 + instructions) "
	"FROM threads WHERE pid NOT NULL GROUP BY window_id, pid)";

struct loader {
	sqlite3 *db;
	sqlite3_stmt *inserts[NR_TABLES];
	int err; /* the first error; no row is inserted after it */
	struct images *images;
	const char *input; /* the path of the input that is being loaded */
	struct profile *sum; /* of all parts so far */
	GHashTable *ids; /* struct binary_profile of @sum -> its ID */
	u64 nr_windows; /* also the ID of the current window */
	u64 nr_functions;
};

static void check_sqlite(struct loader *loader, bool ok)
{
	if (!ok && !loader->err)
		loader->err = fail(EIO, "cannot fill the tables: %s", sqlite3_errmsg(loader->db));
}

static void bind_value(sqlite3_stmt *statement, int column, char type, va_list *args)
{
	const char *text = type == 't' ? va_arg(*args, const char *) : NULL;
	u64 number = type == 't' ? 0 : va_arg(*args, u64);

	if (text)
		sqlite3_bind_text(statement, column, g_utf8_make_valid(text, -1), -1, g_free);
	else if (type == 'a' || (type == 'o' && number))
		sqlite3_bind_int64(statement, column, (s64)number);
	else if (type == 'n')
		sqlite3_bind_int64(statement, column, (s64)MIN(number, INT64_MAX));
}

/*
 * Inserts a row. @types has one letter for each argument, and any further columns are NULL:
 *
 *	t	a string, or NULL
 *	n	a u64 count, which saturates at INT64_MAX
 *	a	a u64 address, which is stored as a signed number
 *	o	an optional u64 ID or address, where 0 is stored as NULL
 */
static void insert(struct loader *loader, enum table table, const char *types, ...)
{
	sqlite3_stmt *statement = loader->inserts[table];
	va_list args;

	if (loader->err)
		return;
	sqlite3_reset(statement);
	sqlite3_clear_bindings(statement);
	va_start(args, types);
	for (int i = 0; types[i]; i++)
		bind_value(statement, i + 1, types[i], &args);
	va_end(args);
	check_sqlite(loader, sqlite3_step(statement) == SQLITE_DONE);
}

/* Creates @table, and prepares its INSERT statement. */
static void create_table(struct loader *loader, enum table table)
{
	g_autofree char *sql =
		g_strdup_printf("CREATE TABLE %s (%s)", tables[table].name, tables[table].columns);
	g_autoptr(GString) row = g_string_new(NULL);

	g_string_printf(row, "INSERT INTO %s VALUES (?", tables[table].name);
	for (const char *at = tables[table].columns; (at = strchr(at, ',')); at++)
		g_string_append(row, ", ?");
	g_string_append_c(row, ')');
	check_sqlite(loader, !sqlite3_exec(loader->db, sql, NULL, NULL, NULL) &&
				     !sqlite3_prepare_v2(loader->db, row->str, -1,
							 &loader->inserts[table], NULL));
}

static void add_window(struct loader *loader, const struct input_part *part)
{
	const struct window *window = part->capture ? part->capture->window : NULL;
	struct code_totals totals = code_totals_of_profile(part->profile);
	const u64 *value = part->profile->totals.value;
	const char *kind = window ? "window" : part->capture ? "recording" : "profile";
	struct window fields = window ? *window : (struct window){};

	insert(loader, WINDOWS, window ? "nttnnnnnnttonn" : "nttnnnnn", ++loader->nr_windows,
	       loader->input, kind, value[TOTAL_TRACE_BYTES], totals.instructions, totals.samples,
	       value[TOTAL_DURATION_NS], value[TOTAL_UNTRACED_NS], (u64)fields.number,
	       trigger_name(fields.trigger), provider_name(fields.provider), (u64)fields.pid,
	       fields.from, fields.realtime);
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
		insert(loader, LOSSES, "ntntnn", loader->nr_windows, loss_name(cause), count,
		       loss_advice(cause), from, MAX(loss->until, from) - from);
		rest.lost[cause] -= MIN(count, rest.lost[cause]);
	}
	for (int cause = 0; cause < NR_LOSSES; cause++)
		if (rest.lost[cause])
			insert(loader, LOSSES, "ntnt", loader->nr_windows, loss_name(cause),
			       rest.lost[cause], loss_advice(cause));
}

static void add_threads(struct loader *loader, const GArray *threads)
{
	for (guint i = 0; threads && i < threads->len; i++) {
		const struct thread_total *total = &g_array_index(threads, struct thread_total, i);
		const struct thread *thread = &total->thread;

		insert(loader, THREADS, "nootn", loader->nr_windows,
		       (u64)(thread->tid == TID_UNKNOWN ? 0 : thread->tid), (u64)thread->pid,
		       thread->comm && thread->comm[0] ? thread->comm : NULL, total->instructions);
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

		insert(loader, WINDOW_BINARIES, "nnnn", loader->nr_windows,
		       binary_id(loader, entry->binary), entry->instructions,
		       code_totals_of(entry).samples);
	}
	profile_merge(loader->sum, part->profile, 1);
	return loader->err;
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

		insert(loader, FUNCTIONS, "nnttannn", ++loader->nr_functions, rows->id, name,
		       function->name, function->address, function->size, totals[i].instructions,
		       totals[i].samples);
	}
}

static void add_counts(struct loader *loader, const struct binary_rows *rows, enum count_kind kind)
{
	g_autofree struct count *sorted = counts_sorted(&rows->entry->counts[kind]);

	for (const struct count *at = sorted; at < sorted + rows->entry->counts[kind].len; at++) {
		if (kind < NR_RANGE_KINDS)
			insert(loader, RANGES, "noaatnn", rows->id, function_id(rows, at->from),
			       at->from, at->to, count_kind_name(kind), at->count,
			       mul_saturating(at->count, instructions_in(at->from, at->to)));
		else
			insert(loader, BRANCHES, "ntoooon", rows->id, count_kind_name(kind),
			       at->from, at->from ? function_id(rows, at->from) : 0, at->to,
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

	insert(loader, BINARIES, "ntttnnn", rows.id, entry->binary->path, name, *id ? id : NULL,
	       totals.instructions, totals.taken_branches, totals.samples);
	if (!binary_profile_has_counts(entry))
		return;
	if (!binary_is_snapshot_dump(entry->binary) &&
	    !functions_load(loader->images, entry->binary, &rows.functions))
		add_functions(loader, &rows);
	for (int kind = 0; kind <= COUNT_ENTRIES; kind++)
		add_counts(loader, &rows, kind);
	functions_free(rows.functions);
}

static int load_tables(sqlite3 *db, const GArray *inputs, const struct load_options *options)
{
	g_autoptr(GHashTable) ids = g_hash_table_new(NULL, NULL);
	struct loader loader = { db, .images = options->images, .sum = profile_new(), .ids = ids };
	g_autoptr(GPtrArray) entries = NULL;

	check_sqlite(&loader, !sqlite3_exec(db, "BEGIN", NULL, NULL, NULL));
	for (int table = 0; table < NR_TABLES; table++)
		create_table(&loader, table);
	check_sqlite(&loader, !sqlite3_exec(db, views, NULL, NULL, NULL));
	for (guint i = 0; !loader.err && i < inputs->len; i++) {
		loader.input = inputs_at(inputs, i)->path;
		loader.err = load_parts(loader.input, options, add_part, &loader);
	}
	entries = profile_sorted(loader.sum);
	for (guint i = 0; !loader.err && i < entries->len; i++)
		add_binary(&loader, entries->pdata[i]);
	for (int table = 0; table < NR_TABLES; table++)
		sqlite3_finalize(loader.inserts[table]);
	check_sqlite(&loader, !sqlite3_exec(db, "COMMIT", NULL, NULL, NULL));
	profile_free(loader.sum);
	return loader.err;
}

int sql_tables_open(const GArray *inputs, const struct load_options *options, sqlite3 **db)
{
	/* A database with an empty name spills to a temporary file once it outgrows its cache. */
	if (sqlite3_open("", db))
		return fail(EIO, "cannot create a database: %s", sqlite3_errmsg(*db));
	return load_tables(*db, inputs, options);
}

int sql_tables_save(sqlite3 *db, const char *path)
{
	sqlite3_int64 size;
	u8 *bytes = sqlite3_serialize(db, "main", &size, 0);
	int err = bytes ? output_write(path, bytes, size) : fail(ENOMEM, "%s: out of memory", path);

	sqlite3_free(bytes);
	return err;
}
