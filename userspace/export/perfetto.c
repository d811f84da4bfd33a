// SPDX-License-Identifier: GPL-2.0
#include "export/perfetto.h"

#include "export/perfetto.pb-c.h"
#include "profile/diagnose.h"
#include "symbols/functions.h"

#define SEQUENCE_ID 1
#define SEQUENCE_STATE_CLEARED 1
#define SEQUENCE_NEEDS_STATE 2

enum { SLICE_BEGIN = 1, SLICE_END, INSTANT };
enum { MODE_KERNEL = 1, MODE_USER };
enum track { TRACK_PROCESS, TRACK_THREAD, TRACK_WINDOWS, TRACK_LOSSES };

struct writer {
	const struct named_stacks *named;
	FILE *out;
	bool started;
	u64 last_id; /* all kinds of ID are allocated from this one counter */
	GHashTable *function_names; /* mangled name -> ID */
	GHashTable *mappings; /* struct binary, or the name of a mapping that has no binary -> ID */
	struct counts tracks; /* (enum track, number) -> ID */
	struct counts frames; /* (site index, depth of inlining) -> ID */
	u64 *callstacks; /* the ID of each node's stack, or 0 if not written yet */
};

/* Concatenated protobuf messages parse as one, so each packet is written as a whole trace. */
static void put_packet(struct writer *writer, Perfetto__Packet *packet)
{
	Perfetto__Trace trace = PERFETTO__TRACE__INIT;
	g_autofree u8 *bytes = NULL;

	packet->has_trusted_packet_sequence_id = packet->has_sequence_flags = true;
	packet->trusted_packet_sequence_id = SEQUENCE_ID;
	packet->sequence_flags = writer->started ? SEQUENCE_NEEDS_STATE : SEQUENCE_STATE_CLEARED;
	writer->started = true;
	trace.n_packet = 1;
	trace.packet = &packet;
	bytes = g_malloc(perfetto__trace__get_packed_size(&trace));
	fwrite(bytes, 1, perfetto__trace__pack(&trace, bytes), writer->out);
}

#define intern(writer, field, value)                                          \
	do {                                                                  \
		Perfetto__InternedData data_ = PERFETTO__INTERNED_DATA__INIT; \
		Perfetto__Packet packet_ = PERFETTO__PACKET__INIT;            \
		data_.field = (value);                                        \
		packet_.interned_data = &data_;                               \
		put_packet(writer, &packet_);                                 \
	} while (0)

static Perfetto__InternedString new_string(struct writer *writer, const void *bytes, size_t size)
{
	Perfetto__InternedString string = PERFETTO__INTERNED_STRING__INIT;

	string.iid = ++writer->last_id;
	string.str = (ProtobufCBinaryData){ size, (u8 *)bytes };
	return string;
}

static u64 function_id(struct writer *writer, const char *mangled)
{
	u64 id = GPOINTER_TO_SIZE(g_hash_table_lookup(writer->function_names, mangled));
	g_autofree char *name = NULL, *valid = NULL;
	Perfetto__InternedString string;

	if (id)
		return id;
	name = demangle(mangled);
	valid = g_utf8_make_valid(name, -1);
	string = new_string(writer, valid, strlen(valid));
	intern(writer, function_names, &string);
	g_hash_table_insert(writer->function_names, (char *)mangled, GSIZE_TO_POINTER(string.iid));
	return string.iid;
}

static u64 add_mapping(struct writer *writer, const char *path, const struct build_id *build_id)
{
	g_autofree char *valid = g_utf8_make_valid(path + (path[0] == '/'), -1);
	g_auto(GStrv) components = g_strsplit(valid, "/", -1);
	g_autofree u64 *ids = g_new(u64, g_strv_length(components));
	Perfetto__InternedString string = new_string(writer, build_id->bytes, build_id->size);
	Perfetto__Mapping mapping = PERFETTO__MAPPING__INIT;

	intern(writer, build_ids, &string);
	mapping.build_id = string.iid;
	for (char **component = components; *component; component++) {
		string = new_string(writer, *component, strlen(*component));
		intern(writer, mapping_paths, &string);
		ids[mapping.n_path_string_ids++] = string.iid;
	}
	mapping.path_string_ids = ids;
	mapping.iid = ++writer->last_id;
	intern(writer, mappings, &mapping);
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
	frame.iid = ++writer->last_id;
	intern(writer, frames, &frame);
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
	callstack.iid = writer->callstacks[leaf] = ++writer->last_id;
	intern(writer, callstacks, &callstack);
	return callstack.iid;
}

/* Returns the ID of a track. On first use of the track, writes its descriptor @track. */
static u64 track_id(struct writer *writer, u64 kind, u64 number, Perfetto__TrackDescriptor *track)
{
	Perfetto__Packet packet = PERFETTO__PACKET__INIT;

	track->uuid = counts_get(&writer->tracks, kind, number);
	if (track->uuid)
		return track->uuid;
	track->uuid = ++writer->last_id;
	counts_add(&writer->tracks, kind, number, track->uuid);
	packet.track_descriptor = track;
	put_packet(writer, &packet);
	return track->uuid;
}

static void describe_task(struct writer *writer, const struct site *process,
			  const struct site *thread)
{
	g_autofree char *process_name = g_utf8_make_valid(process->name, -1);
	g_autofree char *thread_name = g_utf8_make_valid(thread->name, -1);
	Perfetto__ProcessDescriptor process_descriptor = PERFETTO__PROCESS_DESCRIPTOR__INIT;
	Perfetto__ThreadDescriptor thread_descriptor = PERFETTO__THREAD_DESCRIPTOR__INIT;
	Perfetto__TrackDescriptor track = PERFETTO__TRACK_DESCRIPTOR__INIT;

	process_descriptor.pid = thread_descriptor.pid = (s32)process->number;
	process_descriptor.process_name = process_name;
	thread_descriptor.tid = (s32)thread->number;
	thread_descriptor.thread_name = thread_name;
	track.process = &process_descriptor;
	track_id(writer, TRACK_PROCESS, process->number, &track);
	track.process = NULL;
	track.thread = &thread_descriptor;
	track_id(writer, TRACK_THREAD, thread->number, &track);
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

		describe_task(writer, stacks_site(stacks, stacks_node(stacks, thread)->parent),
			      stacks_site(stacks, thread));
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
		put_packet(writer, &packet);
	}
	counts_clear(&periods);
}

static void put_event(struct writer *writer, u64 track, u32 type, u64 time, char *name)
{
	Perfetto__TrackEvent event = PERFETTO__TRACK_EVENT__INIT;
	Perfetto__Packet packet = PERFETTO__PACKET__INIT;

	event.type = type;
	event.track_uuid = track;
	event.name = name;
	packet.has_timestamp = true;
	packet.timestamp = time;
	packet.track_event = &event;
	put_packet(writer, &packet);
}

static void put_slice(struct writer *writer, u64 track, u64 from, u64 until, char *name)
{
	put_event(writer, track, until > from ? SLICE_BEGIN : INSTANT, from, name);
	if (until > from)
		put_event(writer, track, SLICE_END, until, NULL);
}

/* Each load of the module has its own tracks, because its times may be from another boot. */
static void put_window(struct writer *writer, const struct timeline_window *window)
{
	Perfetto__TrackDescriptor track = PERFETTO__TRACK_DESCRIPTOR__INIT;
	g_autoptr(GString) name = g_string_new(trigger_name(window->trigger));

	track.name = "Windows";
	if (window->pid)
		g_string_append_printf(name, " (PID %u)", window->pid);
	g_string_append_printf(name, ": window %u, %s, %" PRIu64 " bytes%s", window->number,
			       provider_name(window->provider), window->bytes,
			       window->incomplete ? ", incomplete" : "");
	put_slice(writer, track_id(writer, TRACK_WINDOWS, window->instance, &track), window->from,
		  window->until, name->str);
}

static void put_loss(struct writer *writer, const struct timeline_loss *entry)
{
	Perfetto__TrackDescriptor track = PERFETTO__TRACK_DESCRIPTOR__INIT;
	enum loss loss = loss_of_cause(entry->cause);
	g_autofree char *title = NULL, *name = NULL;

	if (loss == NR_LOSSES)
		return;
	track.name = title = g_strconcat("Lost: ", loss_description(loss), NULL);
	name = g_strdup_printf("%s: %u", loss_name(loss), entry->count);
	put_slice(writer, track_id(writer, TRACK_LOSSES + loss, entry->instance, &track),
		  entry->from, entry->until, name);
}

int perfetto_write(const struct named_stacks *named, FILE *out)
{
	const struct timeline *timeline = &named->stacks->timeline;
	g_autoptr(GHashTable) function_names = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) mappings = g_hash_table_new(NULL, NULL);
	g_autofree u64 *callstacks = g_new0(u64, named->stacks->nodes->len);
	struct writer writer = {
		.named = named,
		.out = out,
		.function_names = function_names,
		.mappings = mappings,
		.callstacks = callstacks,
	};

	for (guint i = 0; i < timeline->windows->len; i++)
		put_window(&writer, &g_array_index(timeline->windows, struct timeline_window, i));
	for (guint i = 0; i < timeline->losses->len; i++)
		put_loss(&writer, &g_array_index(timeline->losses, struct timeline_loss, i));
	put_samples(&writer);
	counts_clear(&writer.frames);
	counts_clear(&writer.tracks);
	return 0;
}
