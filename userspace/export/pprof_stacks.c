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
	/* pprof shows the first, and periods differ from one sample to the next. */
	{ WEIGHT_CYCLES, "cycles", "count" },
	{ WEIGHT_NANOSECONDS, "cpu", "nanoseconds" },
	{ WEIGHT_SAMPLES, "samples", "count" },
};

struct conversion {
	const struct named_stacks *named;
	bool has_column[ARRAY_SIZE(columns)]; /* the same in every file, so that they merge */
	struct pprof *pprof;
	GHashTable *mappings; /* struct binary -> its ID */
	GArray *locations;
};

static void begin(struct conversion *job)
{
	job->pprof = pprof_new();
	job->mappings = g_hash_table_new(NULL, NULL);
	job->locations = g_array_new(false, false, sizeof(u64));
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
		if (job->has_column[i])
			pprof_add_value_type(job->pprof, columns[i].type, columns[i].unit);
}

static int finish(struct conversion *job, FILE *out)
{
	int err = pprof_write(job->pprof, out);

	g_array_unref(job->locations);
	g_hash_table_unref(job->mappings);
	pprof_free(job->pprof);
	return err;
}

static u64 location_of(struct conversion *job, u32 node)
{
	const struct binary *binary = stacks_site(job->named->stacks, node)->binary;
	const struct named_site *site = named_site_of(job->named, node);
	u64 mapping = GPOINTER_TO_SIZE(g_hash_table_lookup(job->mappings, binary));

	/* A frame that is only a name has no address, and any number of its own will do. */
	if (!binary)
		return pprof_add_location(job->pprof, 0, site - job->named->sites, site->frames);
	if (!mapping) {
		mapping = pprof_add_mapping(job->pprof, binary, site->image);
		g_hash_table_insert(job->mappings, (void *)binary, GSIZE_TO_POINTER(mapping));
	}
	return pprof_add_location(job->pprof, mapping, site->address, site->frames);
}

static void add_stack(struct conversion *job, u32 leaf)
{
	const struct stacks *stacks = job->named->stacks;
	const char *names[SITE_THREAD + 1] = {};
	u64 values[ARRAY_SIZE(columns)];
	size_t nr_values = 0;

	g_array_set_size(job->locations, 0);
	for (u32 node = leaf; node != STACKS_ROOT; node = stacks_node(stacks, node)->parent) {
		const struct site *site = stacks_site(stacks, node);

		if (site->kind <= SITE_THREAD)
			names[site->kind] = site->name;
		else
			g_array_append_vals(job->locations, &(u64){ location_of(job, node) }, 1);
	}
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
		if (job->has_column[i])
			values[nr_values++] = stacks_node(stacks, leaf)->weights[columns[i].weight];
	pprof_add_sample(job->pprof, (u64 *)job->locations->data, job->locations->len, values);
	pprof_add_label(job->pprof, "process", names[SITE_PROCESS]);
	pprof_add_label(job->pprof, "thread", names[SITE_THREAD]);
}

static struct conversion conversion_of(const struct named_stacks *named)
{
	struct conversion job = { .named = named };

	for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
		job.has_column[i] = stacks_total(named->stacks, columns[i].weight);
	/* Neither unit covers a mixture of the two. */
	if (job.has_column[0] && job.has_column[1])
		job.has_column[0] = job.has_column[1] = false;
	return job;
}

int pprof_stacks_write(const struct named_stacks *named, FILE *out)
{
	struct conversion job = conversion_of(named);

	begin(&job);
	for (u32 node = STACKS_ROOT + 1; node < named->stacks->nodes->len; node++)
		if (stacks_node(named->stacks, node)->weights[WEIGHT_SAMPLES])
			add_stack(&job, node);
	return finish(&job, out);
}

static int write_file(struct conversion *job, const char *path, const GSList *leaves)
{
	g_autofree char *data = NULL;
	size_t size = 0;
	FILE *out = open_memstream(&data, &size);
	int err;

	if (!out)
		return fail_errno("%s", path);
	begin(job);
	for (; leaves; leaves = leaves->next)
		add_stack(job, GPOINTER_TO_UINT(leaves->data));
	err = finish(job, out);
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

/* Path -> the nodes that have samples. Two names may make one path. */
static GTree *leaves_by_path(const struct stacks *stacks, const char *dir)
{
	GTree *files = g_tree_new_full(compare_paths, NULL, g_free, NULL);
	g_autofree u32 *processes = g_new(u32, stacks->nodes->len);

	for (u32 node = STACKS_ROOT + 1; node < stacks->nodes->len; node++) {
		u32 parent = stacks_node(stacks, node)->parent;
		char *path;

		processes[node] = parent == STACKS_ROOT ? node : processes[parent];
		if (!stacks_node(stacks, node)->weights[WEIGHT_SAMPLES])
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
	struct conversion job = conversion_of(named);
	int err = 0;

	for (GTreeNode *file = g_tree_node_first(files); file; file = g_tree_node_next(file)) {
		err = err ?: write_file(&job, g_tree_node_key(file), g_tree_node_value(file));
		g_ptr_array_add(paths, g_strdup(g_tree_node_key(file)));
		g_slist_free(g_tree_node_value(file));
	}
	return err;
}
