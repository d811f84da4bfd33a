// SPDX-License-Identifier: GPL-2.0
#include "export/perfetto.h"

#include "export/perfetto_file.h"
#include "symbols/functions.h"

enum { MODE_KERNEL = 1, MODE_USER };

struct writer {
	const struct named_stacks *named;
	struct perfetto_file file;
	GHashTable *function_names; /* mangled name -> ID */
	GHashTable *mappings; /* struct binary, or the name of a mapping that has no binary -> ID */
	struct counts frames; /* (site index, depth of inlining) -> ID */
	u64 *callstacks; /* the ID of each node's stack, or 0 if not written yet */
};

static u64 function_id(struct writer *writer, const char *mangled)
{
	u64 id = GPOINTER_TO_SIZE(g_hash_table_lookup(writer->function_names, mangled));
	g_autofree char *name = NULL, *valid = NULL;
	Perfetto__InternedString string;

	if (id)
		return id;
	name = demangle(mangled);
	valid = g_utf8_make_valid(name, -1);
	string = perfetto_string(&writer->file, valid, strlen(valid));
	perfetto_intern(&writer->file, function_names, &string);
	g_hash_table_insert(writer->function_names, (char *)mangled, GSIZE_TO_POINTER(string.iid));
	return string.iid;
}

static u64 add_mapping(struct writer *writer, const char *path, const struct build_id *build_id)
{
	g_autofree char *valid = g_utf8_make_valid(path + (path[0] == '/'), -1);
	g_auto(GStrv) components = g_strsplit(valid, "/", -1);
	g_autofree u64 *ids = g_new(u64, g_strv_length(components));
	Perfetto__InternedString string =
		perfetto_string(&writer->file, build_id->bytes, build_id->size);
	Perfetto__Mapping mapping = PERFETTO__MAPPING__INIT;

	perfetto_intern(&writer->file, build_ids, &string);
	mapping.build_id = string.iid;
	for (char **component = components; *component; component++) {
		string = perfetto_string(&writer->file, *component, strlen(*component));
		perfetto_intern(&writer->file, mapping_paths, &string);
		ids[mapping.n_path_string_ids++] = string.iid;
	}
	mapping.path_string_ids = ids;
	mapping.iid = ++writer->file.last_id;
	perfetto_intern(&writer->file, mappings, &mapping);
	return mapping.iid;
}

static u64 mapping_id(struct writer *writer, const struct site *site)
{
	const char *fallback = site->kind == SITE_KERNEL ? "kernel" : "unknown";
	void *key = site->binary ? (void *)site->binary : (void *)fallback;
	u64 id = GPOINTER_TO_SIZE(g_hash_table_lookup(writer->mappings, key));

	if (!id) {
		id = site->binary ?
			     add_mapping(writer, site->binary->path, &site->binary->build_id) :
			     add_mapping(writer, fallback, &(struct build_id){});
		g_hash_table_insert(writer->mappings, key, GSIZE_TO_POINTER(id));
	}
	return id;
}

static u64 frame_id(struct writer *writer, u32 node, guint depth)
{
	const struct named_site *site = named_site_of(writer->named, node);
	u64 index = site - writer->named->sites;
	Perfetto__Frame frame = PERFETTO__FRAME__INIT;

	frame.iid = counts_get(&writer->frames, index, depth);
	if (frame.iid)
		return frame.iid;
	frame.function_name_id =
		function_id(writer, g_array_index(site->frames, struct frame, depth).function);
	frame.mapping_id = mapping_id(writer, stacks_site(writer->named->stacks, node));
	frame.rel_pc = site->address;
	frame.iid = ++writer->file.last_id;
	perfetto_intern(&writer->file, frames, &frame);
	counts_add(&writer->frames, index, depth, frame.iid);
	return frame.iid;
}

static u64 callstack_id(struct writer *writer, u32 leaf)
{
	g_autoptr(GArray) ids = g_array_new(false, false, sizeof(u64));
	Perfetto__Callstack callstack = PERFETTO__CALLSTACK__INIT;

	if (writer->callstacks[leaf])
		return writer->callstacks[leaf];
	for (u32 node = leaf; node != STACKS_ROOT;
	     node = stacks_node(writer->named->stacks, node)->parent)
		for (guint i = 0; i < named_site_of(writer->named, node)->frames->len; i++)
			g_array_prepend_vals(ids, &(u64){ frame_id(writer, node, i) }, 1);
	callstack.n_frame_ids = ids->len;
	callstack.frame_ids = (u64 *)ids->data;
	callstack.iid = writer->callstacks[leaf] = ++writer->file.last_id;
	perfetto_intern(&writer->file, callstacks, &callstack);
	return callstack.iid;
}

/* Returns the SITE_THREAD ancestor of @node. */
static u32 thread_node(const struct stacks *stacks, u32 node)
{
	while (stacks_site(stacks, node)->kind != SITE_THREAD)
		node = stacks_node(stacks, node)->parent;
	return node;
}

static void put_samples(struct writer *writer)
{
	const struct stacks *stacks = writer->named->stacks;
	const GArray *samples = stacks->timeline.samples;
	struct counts periods = {}; /* by CPU */

	/*
	 * The first description of a task is the one that is written. Go backwards, so that
	 * each task has the last name that it had.
	 */
	for (guint i = samples->len; i--;) {
		u32 thread =
			thread_node(stacks, g_array_index(samples, struct timeline_sample, i).node);
		const struct site *process =
			stacks_site(stacks, stacks_node(stacks, thread)->parent);
		const struct site *site = stacks_site(stacks, thread);

		perfetto_thread_track(&writer->file,
				      &(struct call_thread){ 0, site->number, process->number,
							     site->name, process->name },
				      false);
	}
	for (guint i = 0; i < samples->len; i++) {
		const struct timeline_sample *entry =
			&g_array_index(samples, struct timeline_sample, i);
		Perfetto__PerfSample sample = PERFETTO__PERF_SAMPLE__INIT;
		Perfetto__Packet packet = PERFETTO__PACKET__INIT;
		u32 thread = thread_node(stacks, entry->node);

		sample.cpu = entry->cpu;
		sample.pid = stacks_site(stacks, stacks_node(stacks, thread)->parent)->number;
		sample.tid = stacks_site(stacks, thread)->number;
		sample.callstack_iid = callstack_id(writer, entry->node);
		sample.cpu_mode = entry->in_kernel ? MODE_KERNEL : MODE_USER;
		counts_add(&periods, entry->cpu, 0, entry->period);
		sample.timebase_count = counts_get(&periods, entry->cpu, 0);
		packet.has_timestamp = true;
		packet.timestamp = entry->time;
		packet.perf_sample = &sample;
		perfetto_put_packet(&writer->file, &packet);
	}
	counts_clear(&periods);
}

int perfetto_write(const struct named_stacks *named, FILE *out)
{
	g_autoptr(GHashTable) function_names = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) mappings = g_hash_table_new(NULL, NULL);
	g_autofree u64 *callstacks = g_new0(u64, named->stacks->nodes->len);
	struct writer writer = {
		.named = named,
		.file.out = out,
		.function_names = function_names,
		.mappings = mappings,
		.callstacks = callstacks,
	};

	perfetto_put_timeline(&writer.file, &named->stacks->timeline);
	put_samples(&writer);
	counts_clear(&writer.frames);
	perfetto_file_clear(&writer.file);
	return 0;
}
