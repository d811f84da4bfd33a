// SPDX-License-Identifier: GPL-2.0
#include "export/pprof_stacks.h"

#include "export/output.h"
#include "export/pprof_builder.h"
#include "profile/selection.h"

static const struct column {
	enum weight weight;
	const char *type;
	const char *unit;
} columns[] = {
	/*
	 * pprof shows the first column by default. Cycles or time are a better default than
	 * the number of samples, because the sampling period varies.
	 */
	{ WEIGHT_CYCLES, "cycles", "count" },
	{ WEIGHT_NANOSECONDS, "cpu", "nanoseconds" },
	{ WEIGHT_EVENTS, "events", "count" },
	{ WEIGHT_SAMPLES, "samples", "count" },
};

struct conversion {
	const struct named_stacks *named;
	/* the same for every file, so that pprof can merge the files */
	bool has_column[ARRAY_SIZE(columns)];
	bool repeats_instructions; /* as samples, which is the only column that Go's -pgo reads */
	struct pprof *pprof;
	GHashTable *mappings; /* struct binary -> its ID */
	GArray *locations;
};

static void begin_file(struct conversion *conv)
{
	conv->pprof = pprof_new();
	conv->mappings = g_hash_table_new(NULL, NULL);
	conv->locations = g_array_new(false, false, sizeof(u64));
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
		if (conv->has_column[i])
			pprof_add_value_type(conv->pprof,
					     conv->named->counts_instructions ? "instructions" :
										columns[i].type,
					     columns[i].unit);
	if (conv->repeats_instructions)
		pprof_add_value_type(conv->pprof, "samples", "count");
}

static int finish_file(struct conversion *conv, FILE *out)
{
	int err = pprof_write(conv->pprof, out);

	g_array_unref(conv->locations);
	g_hash_table_unref(conv->mappings);
	pprof_free(conv->pprof);
	return err;
}

static u64 location_of(struct conversion *conv, u32 node)
{
	const struct binary *binary = stacks_site(conv->named->stacks, node)->binary;
	const struct named_site *site = named_site_of(conv->named, node);
	u64 mapping = GPOINTER_TO_SIZE(g_hash_table_lookup(conv->mappings, binary));

	/* A frame with no binary has no address. Use the site's index, which is unique. */
	if (!binary)
		return pprof_add_location(conv->pprof, 0, site - conv->named->sites, site->frames);
	if (!mapping) {
		mapping = pprof_add_mapping(conv->pprof, binary, site->image);
		g_hash_table_insert(conv->mappings, (void *)binary, GSIZE_TO_POINTER(mapping));
	}
	return pprof_add_location(conv->pprof, mapping, site->address, site->frames);
}

static void add_stack(struct conversion *conv, u32 leaf)
{
	const struct stacks *stacks = conv->named->stacks;
	const char *names[SITE_THREAD + 1] = {};
	u64 values[ARRAY_SIZE(columns) + 1];
	size_t nr_values = 0;

	g_array_set_size(conv->locations, 0);
	for (u32 node = leaf; node != STACKS_ROOT; node = stacks_node(stacks, node)->parent) {
		const struct site *site = stacks_site(stacks, node);

		if (site->kind <= SITE_THREAD)
			names[site->kind] = site->name;
		else
			g_array_append_vals(conv->locations, &(u64){ location_of(conv, node) }, 1);
	}
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
		if (conv->has_column[i])
			values[nr_values++] = stacks_weights(stacks, leaf)[columns[i].weight];
	values[nr_values] = stacks_weights(stacks, leaf)[WEIGHT_SAMPLES];
	pprof_add_sample(conv->pprof, (u64 *)conv->locations->data, conv->locations->len, values);
	pprof_add_label(conv->pprof, "process", names[SITE_PROCESS]);
	pprof_add_label(conv->pprof, "thread", names[SITE_THREAD]);
}

static struct conversion conversion_init(const struct named_stacks *named)
{
	struct conversion conv = { .named = named };
	enum weight best = stacks_best_weight(named->stacks);

	for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
		conv.has_column[i] = columns[i].weight == best ||
				     columns[i].weight == WEIGHT_SAMPLES;
	for (guint i = 0; named->counts_instructions && i < named->stacks->sites->len; i++)
		conv.repeats_instructions |= named->sites[i].image && named->sites[i].image->is_go;
	return conv;
}

int pprof_stacks_write(const struct named_stacks *named, FILE *out)
{
	struct conversion conv = conversion_init(named);

	begin_file(&conv);
	for (u32 node = STACKS_ROOT + 1; node < named->stacks->nodes->len; node++)
		if (stacks_weights(named->stacks, node)[WEIGHT_SAMPLES])
			add_stack(&conv, node);
	return finish_file(&conv, out);
}

static int write_file(struct conversion *conv, const char *path, const GSList *leaves)
{
	g_autofree char *data = NULL;
	size_t size = 0;
	FILE *out = open_memstream(&data, &size);
	int err;

	if (!out)
		return fail_errno("%s", path);
	begin_file(conv);
	for (; leaves; leaves = leaves->next)
		add_stack(conv, GPOINTER_TO_UINT(leaves->data));
	err = finish_file(conv, out);
	if (fclose(out) && !err)
		err = fail_errno("%s", path);
	return err ?: output_write(path, data, size);
}

static char *path_for(const char *dir, const struct site *process)
{
	g_autofree char *stem = output_stem(process_short_name(process->name));

	if (!process->number)
		return g_strdup_printf("%s/%s.pb.gz", dir, stem);
	return g_strdup_printf("%s/%s.%" PRIu64 ".pb.gz", dir, stem, process->number);
}

static int compare_paths(const void *a, const void *b, void *unused)
{
	return strcmp(a, b);
}

/*
 * A process that execs has a node for each program, and a shell's child has a few samples before its
 * exec. Returns a table from each PID to the node that has the most samples.
 */
static GHashTable *main_programs(const struct stacks *stacks)
{
	g_autofree u64 *samples = stacks_inclusive(stacks);
	GHashTable *programs = g_hash_table_new(NULL, NULL);

	for (u32 node = STACKS_ROOT + 1; node < stacks->nodes->len; node++) {
		void *pid = GSIZE_TO_POINTER(stacks_site(stacks, node)->number);
		u32 best;

		if (stacks_node(stacks, node)->parent != STACKS_ROOT || !pid)
			continue;
		best = GPOINTER_TO_UINT(g_hash_table_lookup(programs, pid));
		if (!best || samples[node] >= samples[best])
			g_hash_table_insert(programs, pid, GUINT_TO_POINTER(node));
	}
	return programs;
}

static u32 main_program(GHashTable *programs, const struct stacks *stacks, u32 process)
{
	void *pid = GSIZE_TO_POINTER(stacks_site(stacks, process)->number);

	return GPOINTER_TO_UINT(g_hash_table_lookup(programs, pid)) ?: process;
}

/*
 * Returns a tree that maps each output path to a list of the nodes that have samples. Two
 * processes can have the same path, and then share a file.
 */
static GTree *leaves_by_path(const struct stacks *stacks, const char *dir)
{
	GTree *files = g_tree_new_full(compare_paths, NULL, g_free, NULL);
	g_autoptr(GHashTable) programs = main_programs(stacks);
	g_autofree u32 *processes = g_new(u32, stacks->nodes->len);

	for (u32 node = STACKS_ROOT + 1; node < stacks->nodes->len; node++) {
		u32 parent = stacks_node(stacks, node)->parent;
		char *path;

		processes[node] = parent == STACKS_ROOT ? main_program(programs, stacks, node) :
							  processes[parent];
		if (!stacks_weights(stacks, node)[WEIGHT_SAMPLES])
			continue;
		path = path_for(dir, stacks_site(stacks, processes[node]));
		g_tree_insert(files, path,
			      g_slist_prepend(g_tree_lookup(files, path), GUINT_TO_POINTER(node)));
	}
	return files;
}

int pprof_stacks_write_each(const struct named_stacks *named, const char *dir, GPtrArray *paths)
{
	g_autoptr(GTree) files = leaves_by_path(named->stacks, dir);
	struct conversion conv = conversion_init(named);
	int err = 0;

	for (GTreeNode *file = g_tree_node_first(files); file; file = g_tree_node_next(file)) {
		err = err ?: write_file(&conv, g_tree_node_key(file), g_tree_node_value(file));
		g_ptr_array_add(paths, g_strdup(g_tree_node_key(file)));
		g_slist_free(g_tree_node_value(file));
	}
	return err;
}
