// SPDX-License-Identifier: GPL-2.0
#include "export/perfetto_file.h"

#include "profile/diagnose.h"

#define SEQUENCE_ID 1
#define SEQUENCE_STATE_CLEARED 1
#define SEQUENCE_NEEDS_STATE 2

enum track { TRACK_PROCESS, TRACK_THREAD, TRACK_NAMED, TRACK_WINDOWS, TRACK_LOSSES };

void perfetto_file_clear(struct perfetto_file *file)
{
	counts_clear(&file->tracks);
}

/* Concatenated protobuf messages parse as one, so each packet is written as a whole trace. */
void perfetto_put_packet(struct perfetto_file *file, Perfetto__Packet *packet)
{
	Perfetto__Trace trace = PERFETTO__TRACE__INIT;
	g_autofree u8 *bytes = NULL;

	packet->has_trusted_packet_sequence_id = packet->has_sequence_flags = true;
	packet->trusted_packet_sequence_id = SEQUENCE_ID;
	packet->sequence_flags = file->started ? SEQUENCE_NEEDS_STATE : SEQUENCE_STATE_CLEARED;
	file->started = true;
	trace.n_packet = 1;
	trace.packet = &packet;
	bytes = g_malloc(perfetto__trace__get_packed_size(&trace));
	fwrite(bytes, 1, perfetto__trace__pack(&trace, bytes), file->out);
}

Perfetto__InternedString perfetto_string(struct perfetto_file *file, const void *bytes, size_t size)
{
	Perfetto__InternedString string = PERFETTO__INTERNED_STRING__INIT;

	string.iid = ++file->last_id;
	string.str = (ProtobufCBinaryData){ size, (u8 *)bytes };
	return string;
}

/* Returns the ID of a track. Writes its descriptor @track on first use, or with @again. */
static u64 track_id(struct perfetto_file *file, u64 kind, u64 number,
		    Perfetto__TrackDescriptor *track, bool again)
{
	Perfetto__Packet packet = PERFETTO__PACKET__INIT;

	track->uuid = counts_get(&file->tracks, kind, number);
	if (track->uuid && !again)
		return track->uuid;
	if (!track->uuid) {
		track->uuid = ++file->last_id;
		counts_add(&file->tracks, kind, number, track->uuid);
	}
	packet.track_descriptor = track;
	perfetto_put_packet(file, &packet);
	return track->uuid;
}

u64 perfetto_named_track(struct perfetto_file *file, const char *name)
{
	Perfetto__TrackDescriptor track = PERFETTO__TRACK_DESCRIPTOR__INIT;

	track.name = (char *)name;
	return track_id(file, TRACK_NAMED, g_quark_from_string(name), &track, false);
}

u64 perfetto_thread_track(struct perfetto_file *file, const struct call_thread *thread,
			  bool renames)
{
	g_autofree char *process_name = g_utf8_make_valid(thread->process_name, -1);
	g_autofree char *thread_name = g_utf8_make_valid(thread->name, -1);
	Perfetto__ProcessDescriptor process_descriptor = PERFETTO__PROCESS_DESCRIPTOR__INIT;
	Perfetto__ThreadDescriptor thread_descriptor = PERFETTO__THREAD_DESCRIPTOR__INIT;
	Perfetto__TrackDescriptor track = PERFETTO__TRACK_DESCRIPTOR__INIT;

	process_descriptor.pid = thread_descriptor.pid = (s32)thread->pid;
	process_descriptor.process_name = process_name;
	thread_descriptor.tid = (s32)thread->tid;
	thread_descriptor.thread_name = thread_name;
	track.process = &process_descriptor;
	track_id(file, TRACK_PROCESS, thread->pid, &track, renames);
	track.process = NULL;
	track.thread = &thread_descriptor;
	return track_id(file, TRACK_THREAD, (u64)thread->pid << 32 | thread->tid, &track, renames);
}

void perfetto_put_event(struct perfetto_file *file, u64 track, u32 type, u64 time, const char *name)
{
	Perfetto__TrackEvent event = PERFETTO__TRACK_EVENT__INIT;
	Perfetto__Packet packet = PERFETTO__PACKET__INIT;

	event.type = type;
	event.track_uuid = track;
	event.name = (char *)name;
	packet.has_timestamp = true;
	packet.timestamp = time;
	packet.track_event = &event;
	perfetto_put_packet(file, &packet);
}

static void put_slice(struct perfetto_file *file, u64 track, u64 from, u64 until, char *name)
{
	perfetto_put_event(file, track, until > from ? SLICE_BEGIN : INSTANT, from, name);
	if (until > from)
		perfetto_put_event(file, track, SLICE_END, until, NULL);
}

/* Each load of the module has its own tracks, because its times may be from another boot. */
static void put_window(struct perfetto_file *file, const struct timeline_window *window)
{
	Perfetto__TrackDescriptor track = PERFETTO__TRACK_DESCRIPTOR__INIT;
	g_autoptr(GString) name = g_string_new(trigger_name(window->trigger));

	track.name = "Windows";
	if (window->pid)
		g_string_append_printf(name, " (PID %u)", window->pid);
	g_string_append_printf(name, ": window %u, %s, %" PRIu64 " bytes%s", window->number,
			       provider_name(window->provider), window->bytes,
			       window->incomplete ? ", incomplete" : "");
	put_slice(file, track_id(file, TRACK_WINDOWS, window->instance, &track, false),
		  window->from, window->until, name->str);
}

static void put_loss(struct perfetto_file *file, const struct timeline_loss *entry)
{
	Perfetto__TrackDescriptor track = PERFETTO__TRACK_DESCRIPTOR__INIT;
	enum loss loss = loss_of_cause(entry->cause);
	g_autofree char *title = NULL, *name = NULL;

	if (loss == NR_LOSSES)
		return;
	track.name = title = g_strconcat("Lost: ", loss_description(loss), NULL);
	name = g_strdup_printf("%s: %u", loss_name(loss), entry->count);
	put_slice(file, track_id(file, TRACK_LOSSES + loss, entry->instance, &track, false),
		  entry->from, entry->until, name);
}

void perfetto_put_timeline(struct perfetto_file *file, const struct timeline *timeline)
{
	for (guint i = 0; i < timeline->windows->len; i++)
		put_window(file, &g_array_index(timeline->windows, struct timeline_window, i));
	for (guint i = 0; i < timeline->losses->len; i++)
		put_loss(file, &g_array_index(timeline->losses, struct timeline_loss, i));
}
