// SPDX-License-Identifier: GPL-2.0
#include <lz4.h>
#include <zlib.h>

#include "trace_file.h"

#include "support.h"

G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN);

static void append_padded(GByteArray *bytes, const void *data, size_t size)
{
	static const u8 zeros[PROFCOLLECT_RECORD_ALIGN];

	g_byte_array_append(bytes, data, size);
	g_byte_array_append(bytes, zeros, -size % PROFCOLLECT_RECORD_ALIGN);
}

struct trace_file *trace_file_new(void)
{
	struct profcollect_file_header header = { PROFCOLLECT_FILE_MAGIC, PROFCOLLECT_FILE_VERSION,
						  sizeof(header) };
	struct trace_file *t = g_new0(struct trace_file, 1);

	t->bytes = g_byte_array_new();
	t->offsets = g_array_new(false, false, sizeof(guint));
	t->instance = 0x1122334455667788;
	append_padded(t->bytes, &header, sizeof(header));
	return t;
}

void trace_file_free(struct trace_file *t)
{
	g_byte_array_unref(t->bytes);
	g_array_unref(t->offsets);
	g_free(t);
}

char *trace_file_save(const struct trace_file *t)
{
	g_autofree char *dir = scratch_dir();
	char *path = g_build_filename(dir, "test.etmtrace", NULL);

	assert_true(g_file_set_contents_full(path, (char *)t->bytes->data, t->bytes->len,
					     G_FILE_SET_CONTENTS_NONE, 0600, NULL));
	return path;
}

void trace_file_record(struct trace_file *t, u16 type, const void *body, size_t size)
{
	g_autofree char *packed = g_malloc(size + 1);
	int packed_size = size ? LZ4_compress_default(body, packed, size, size - 1) : 0;
	struct profcollect_record header = {
		.magic = PROFCOLLECT_RECORD_MAGIC,
		.type = type,
		.flags = packed_size ? PROFCOLLECT_RECORD_F_LZ4 : 0,
		.stored_size = packed_size ?: (int)size,
		.size = size,
		.window = t->window,
		.seq = ++t->seq,
	};
	guint start = t->bytes->len, checked = start + offsetof(struct profcollect_record, type);

	g_array_append_val(t->offsets, start);
	append_padded(t->bytes, &header, sizeof(header));
	append_padded(t->bytes, packed_size ? packed : body, header.stored_size);
	header.crc = crc32(0, t->bytes->data + checked, t->bytes->len - checked);
	memcpy(t->bytes->data + start, &header, sizeof(header));
}

void trace_file_begin(struct trace_file *t, enum profcollect_trigger trigger, u64 time)
{
	struct profcollect_window_begin begin = {
		.instance = t->instance,
		.time = time,
		.realtime = TRACE_FILE_EPOCH + time,
		.trigger = trigger,
		.provider = PROFCOLLECT_PROVIDER_ETM,
	};

	t->window++;
	t->nr_files = 0;
	trace_file_record(t, PROFCOLLECT_RECORD_WINDOW_BEGIN, &begin, sizeof(begin));
}

void trace_file_sources(struct trace_file *t, u32 nr_cpus)
{
	g_autofree struct profcollect_source *sources = g_new(struct profcollect_source, nr_cpus);

	for (u32 cpu = 0; cpu < nr_cpus; cpu++)
		sources[cpu] = (struct profcollect_source){
			.cpu = cpu,
			.trctraceidr = 0x10 + 2 * cpu,
			.trcconfigr = 0x41 | t->trcconfigr,
			.trcidr0 = 0x28000ea1,
			.trcidr1 = 0x4100f403,
			.trcidr2 = 0x488,
			.trcauthstatus = 0xcc,
		};
	trace_file_record(t, PROFCOLLECT_RECORD_SOURCES, sources, nr_cpus * sizeof(*sources));
}

u32 trace_file_binary(struct trace_file *t, const struct binary *binary)
{
	g_autoptr(GByteArray) body = g_byte_array_new();
	struct profcollect_file file = {
		.id = ++t->nr_files,
		.path_size = strlen(binary->path) + 1,
		.build_id_size = binary->build_id.size,
		.size = binary->size,
		.mtime = binary->mtime,
	};

	memcpy(file.build_id, binary->build_id.bytes, sizeof(file.build_id));
	append_padded(body, &file, sizeof(file));
	append_padded(body, binary->path, file.path_size);
	trace_file_record(t, PROFCOLLECT_RECORD_FILES, body->data, body->len);
	return file.id;
}

void trace_file_thread(struct trace_file *t, u64 time, u32 tid, u32 space, const char *comm)
{
	struct profcollect_thread thread = { .time = time, .tid = tid, .pid = tid, .space = space };

	g_strlcpy(thread.comm, comm, sizeof(thread.comm));
	trace_file_record(t, PROFCOLLECT_RECORD_THREADS, &thread, sizeof(thread));
}

void trace_file_map(struct trace_file *t, struct profcollect_map map)
{
	trace_file_record(t, PROFCOLLECT_RECORD_MAPS, &map, sizeof(map));
}

void trace_file_loss(struct trace_file *t, struct profcollect_loss loss)
{
	trace_file_record(t, PROFCOLLECT_RECORD_LOSSES, &loss, sizeof(loss));
}

void trace_file_end(struct trace_file *t, u64 time)
{
	struct profcollect_window_end end = { time };

	trace_file_record(t, PROFCOLLECT_RECORD_WINDOW_END, &end, sizeof(end));
}

void trace_file_trace(struct trace_file *t, struct profcollect_trace head, const void *packets,
		      size_t size)
{
	g_autofree u8 *body = g_malloc(PROFCOLLECT_BODY_MAX);

	for (size_t done = 0, step; done < size; done += step) {
		step = MIN(size - done, PROFCOLLECT_BODY_MAX - sizeof(head));
		memcpy(body, &head, sizeof(head));
		memcpy(body + sizeof(head), packets + done, step);
		trace_file_record(t, PROFCOLLECT_RECORD_TRACE, body, sizeof(head) + step);
		head.flags = 0;
	}
}
