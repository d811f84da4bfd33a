// SPDX-License-Identifier: GPL-2.0
/*
 * usage: decode SNAPSHOT
 *
 * Prints the median times in milliseconds of the fast path and of OpenCSD. The fast path runs on
 * one thread, and starts with an empty block cache. OpenCSD only adds up instructions. Both times
 * include reading and deformatting the file, but not reading the traced binaries.
 */
#include <opencsd/c_api/opencsd_c_api.h>
#include <stdio.h>

#include "load/load.h"

#define ROUNDS 25

struct baseline {
	struct images *images;
	const struct capture *capture;
	dcd_tree_handle_t tree;
	u32 index;
	u64 instructions;
};

static ocsd_datapath_resp_t count_instructions(const void *context, ocsd_trc_index_t index, u8 id,
					       const ocsd_generic_trace_elem *element)
{
	if (element->elem_type == OCSD_GEN_TRC_ELEM_INSTR_RANGE)
		((struct baseline *)context)->instructions += element->num_instr_range;
	return OCSD_RESP_CONT;
}

static void make_tree(struct baseline *baseline, const struct trace_unit *unit)
{
	struct view *view = spaces_view(baseline->capture->spaces, TID_UNKNOWN, 0, UINT64_MAX);
	const ocsd_etmv4_cfg config = {
		.reg_idr0 = unit->trcidr0,
		.reg_idr1 = unit->trcidr1,
		.reg_idr2 = unit->trcidr2,
		.reg_configr = unit->trcconfigr,
		.reg_traceidr = unit->trctraceidr,
		.arch_ver = ARCH_AA64,
		.core_prof = profile_CortexA,
	};
	u8 id;

	baseline->tree = ocsd_create_dcd_tree(OCSD_TRC_SRC_SINGLE, 0);
	ocsd_dt_create_decoder(baseline->tree, OCSD_BUILTIN_DCD_ETMV4I,
			       OCSD_CREATE_FLG_FULL_DECODER, &config, &id);
	ocsd_dt_set_gen_elem_outfn(baseline->tree, count_instructions, baseline);
	for (const struct region *region = view->regions; region < view->regions + view->nr_regions;
	     region++) {
		const struct image *image;

		if (!images_find(baseline->images, region->binary, &image))
			ocsd_dt_add_buffer_mem_acc(baseline->tree, region->start,
						   OCSD_MEM_SPACE_ANY,
						   image->segments->code + region->offset,
						   (region->end - region->start) & ~3ULL);
	}
	view_free(view);
}

static int feed(void *context, const struct chunk *chunk)
{
	struct baseline *baseline = context;
	u32 used;

	if (!baseline->tree)
		make_tree(baseline, chunk->unit);
	ocsd_dt_process_data(baseline->tree, OCSD_OP_DATA, baseline->index, chunk->size,
			     chunk->data, &used);
	baseline->index += chunk->size;
	return 0;
}

static int feed_capture(void *context, struct capture *capture)
{
	struct baseline *baseline = context;
	int err = 0;

	baseline->capture = capture;
	for (size_t i = 0; !err && i < capture->nr_streams; i++)
		err = capture->read_stream(capture, i, feed, baseline, &(struct totals){});
	g_clear_pointer(&baseline->tree, ocsd_destroy_dcd_tree);
	capture->free(capture);
	return err;
}

static int add_part(void *instructions, const struct input_part *part)
{
	for (guint i = 0; i < part->threads->len; i++)
		*(u64 *)instructions +=
			g_array_index(part->threads, struct thread_total, i).instructions;
	return 0;
}

static int compare_times(const void *a, const void *b)
{
	return compare_u64(*(const u64 *)a, *(const u64 *)b);
}

static double median_ms(u64 *times)
{
	const size_t middle = ROUNDS / 2;

	qsort(times, ROUNDS, sizeof(*times), compare_times);
	return (double)times[middle] / 1000;
}

int main(int argc, char **argv)
{
	struct load_options options = { .images = images_new(), .jobs = 1 };
	u64 ours[ROUNDS], theirs[ROUNDS];

	for (int i = 0; i < ROUNDS; i++) {
		struct baseline baseline = { .images = options.images };
		s64 start = g_get_monotonic_time();
		u64 instructions = 0;

		if (argc != 2 ||
		    input_read(argv[1], &(struct input_reader){ .capture = feed_capture,
								.context = &baseline }))
			return EXIT_FAILURE;
		theirs[i] = g_get_monotonic_time() - start;
		start = g_get_monotonic_time();
		if (load_parts(argv[1], &options, add_part, &instructions))
			return EXIT_FAILURE;
		ours[i] = g_get_monotonic_time() - start;
		if (instructions != baseline.instructions)
			return -fail(EXIT_FAILURE,
				     "the fast path counted %" PRIu64
				     " instructions, and OpenCSD %" PRIu64,
				     instructions, baseline.instructions);
	}
	printf("%.2f %.2f\n", median_ms(ours), median_ms(theirs));
	return EXIT_SUCCESS;
}
