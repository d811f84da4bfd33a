// SPDX-License-Identifier: GPL-2.0
/*
 * Checks that the module's deformatter and the helper's deformatter split the same frames into the
 * same bytes for each trace unit, with gaps at the same offsets.
 *
 * The input is two control bytes, followed by frames. The first byte is a size in KiB up to which
 * the frames are repeated, so that a short input can fill the deformatters' buffers. The second
 * byte says, in 256ths, where the frames are divided into two copies.
 */
#include "fuzz.h"
#include "input/frames.h"
#include "kernel_shim.h"
#include "kmod/core/trace_batch.h"
#include "kmod/etm/deformat.h"

#define NR_CONTROL_BYTES 2
#define FSYNC 0x7fffffff
#define FSYNC_SIZE 4

/* The trace ID of each CPU. The first and the last are the limits of the valid IDs. */
static const u8 trace_ids[] = { 0x01, 0x10, 0x12, 0x6f };
#define NR_CPUS ARRAY_SIZE(trace_ids)

struct unit_output {
	GByteArray *bytes;
	GArray *gaps; /* offsets in @bytes */
};

static struct unit_output from_module[NR_CPUS], from_helper[NR_CPUS];
/* The times of the copy that is being deformatted. */
static u64 copy_from, copy_until;

static void append(struct unit_output *output, const u8 *data, size_t size, bool gap)
{
	if (gap)
		g_array_append_val(output->gaps, output->bytes->len);
	g_byte_array_append(output->bytes, data, size);
}

/* Receives the module's output, in place of kmod/core/trace_batch.c. */
void pc_trace_batch_add(struct pc_trace_batch *batch, const struct profcollect_trace *trace,
			size_t size)
{
	u32 cpu = le32toh(trace->cpu), flags = le32toh(trace->flags);

	g_assert_cmpuint(cpu, <, NR_CPUS);
	g_assert_cmpuint(flags & ~PROFCOLLECT_TRACE_F_GAP, ==, 0);
	g_assert_cmpuint(size, >, 0);
	g_assert_cmpuint(sizeof(*trace) + size, <=, PC_BODY_MAX);
	g_assert_cmpuint(le64toh(trace->from), ==, copy_from);
	g_assert_cmpuint(le64toh(trace->until), ==, copy_until);
	append(&from_module[cpu], trace->data, size, flags);
}

static int take_chunk(void *units, const struct chunk *chunk)
{
	size_t cpu = chunk->unit - (const struct trace_unit *)units;

	append(&from_helper[cpu], chunk->data, chunk->size, chunk->gap);
	return 0;
}

static void deformat_with_helper(const u8 *frames, size_t size)
{
	const struct trace_unit *by_id[NR_TRACE_IDS] = {};
	struct trace_unit units[NR_CPUS] = {};
	struct totals totals = {};
	struct deformatter *deformatter = deformatter_new(take_chunk, units, &totals);

	for (size_t cpu = 0; cpu < NR_CPUS; cpu++)
		by_id[trace_ids[cpu]] = &units[cpu];
	deformatter_begin(deformatter, &(struct chunk){}, by_id);
	g_assert_cmpint(deformatter_feed(deformatter, frames, size), ==, 0);
	g_assert_cmpint(deformatter_end(deformatter), ==, 0);
	deformatter_free(deformatter);
}

static void deformat_copy(struct pc_unit_buffers *buffers, const u8 *frames, size_t size)
{
	size_t whole_frames = size / FRAME_SIZE * FRAME_SIZE;
	size_t first_slice = size / 3 / FRAME_SIZE * FRAME_SIZE;

	copy_from = copy_until;
	copy_until += NSEC_PER_SEC;
	/* The helper starts every run of frames with a gap, so the module must do so too. */
	pc_unit_buffers_mark_gap(buffers);
	pc_unit_buffers_begin_copy(buffers, copy_from, copy_until);
	/* Where the frames are divided into slices must make no difference. */
	pc_deformat(buffers, frames, first_slice, false);
	pc_deformat(buffers, frames + first_slice, whole_frames - first_slice, true);
	deformat_with_helper(frames, size);
}

/*
 * The deformatters differ on one input by design. The helper also reads trace from a trace port,
 * where a single FSYNC word may come between frames, and skips that word. The module reads only
 * memory that a sink wrote, where FSYNC occurs only in the driver's barrier of four words. So turn
 * each frame that starts with FSYNC into a whole barrier.
 */
static void complete_barriers(u8 *frames, size_t size)
{
	for (u8 *frame = frames; frame < frames + size; frame += FRAME_SIZE) {
		if (get_unaligned_le32(frame) != FSYNC)
			continue;
		for (size_t at = FSYNC_SIZE; at < FRAME_SIZE; at += FSYNC_SIZE)
			memcpy(frame + at, frame, FSYNC_SIZE);
	}
}

static void output_init(struct unit_output *output)
{
	output->bytes = g_byte_array_new();
	output->gaps = g_array_new(FALSE, FALSE, sizeof(output->bytes->len));
}

static void output_free(struct unit_output *output)
{
	g_byte_array_unref(output->bytes);
	g_array_unref(output->gaps);
}

static void assert_same_output(const struct unit_output *module, const struct unit_output *helper)
{
	g_assert_cmpmem(module->bytes->data, module->bytes->len, helper->bytes->data,
			helper->bytes->len);
	g_assert_cmpmem(module->gaps->data, module->gaps->len * sizeof(guint), helper->gaps->data,
			helper->gaps->len * sizeof(guint));
}

static void compare_deformatters(const u8 *frames, size_t size, size_t split)
{
	size_t second = round_down(split, FRAME_SIZE);
	struct pc_unit_buffers buffers = {};

	for (size_t cpu = 0; cpu < NR_CPUS; cpu++) {
		g_assert_cmpint(pc_unit_buffers_add(&buffers, trace_ids[cpu], cpu, NULL), ==, 0);
		output_init(&from_module[cpu]);
		output_init(&from_helper[cpu]);
	}
	/* The first copy may end in a partial frame, which both deformatters must ignore. */
	deformat_copy(&buffers, frames, split);
	deformat_copy(&buffers, frames + second, size - second);
	for (size_t cpu = 0; cpu < NR_CPUS; cpu++) {
		assert_same_output(&from_module[cpu], &from_helper[cpu]);
		output_free(&from_module[cpu]);
		output_free(&from_helper[cpu]);
	}
	pc_unit_buffers_free(&buffers);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	g_autofree u8 *frames = NULL;
	size_t period, total;

	if (size < NR_CONTROL_BYTES + FRAME_SIZE)
		return 0;
	period = round_down(size - NR_CONTROL_BYTES, FRAME_SIZE);
	total = MAX(period, (size_t)data[0] << 10);
	frames = g_malloc(total);
	for (size_t at = 0; at < total; at += period)
		memcpy(frames + at, data + NR_CONTROL_BYTES, MIN(period, total - at));
	complete_barriers(frames, total);
	compare_deformatters(frames, total, total * data[1] / 256);
	return 0;
}
