// SPDX-License-Identifier: GPL-2.0
/*
 * usage: decode SNAPSHOT [COPIES]
 *
 * Prints the median CPU times in milliseconds of the fast path and of OpenCSD. The fast path runs on
 * one thread, and starts with an empty block cache. OpenCSD only adds up instructions. Both times
 * include reading and deformatting the file, but not reading the traced binaries.
 *
 * With COPIES, both decode that many copies of the trace, and the first time is that of finding and
 * naming the call stack of every instruction.
 */
#include <opencsd/c_api/opencsd_c_api.h>
#include <stdio.h>

#include "calls/follower.h"
#include "load/load.h"
#include "load/tally.h"
#include "symbols/named_contexts.h"

#define MAX_ROUNDS 25
#define ROUNDS_WITH_COPIES 3

static unsigned int nr_copies;
static typeof(((struct capture *)NULL)->read_stream) read_once;

static int read_copies(const struct capture *capture, size_t stream, chunk_fn fn, void *context,
		       struct totals *totals)
{
	int err = 0;

	for (unsigned int i = 0; !err && i < MAX(nr_copies, 1); i++)
		err = read_once(capture, stream, fn, context, totals);
	return err;
}

static void repeat_streams(struct capture *capture)
{
	read_once = capture->read_stream;
	capture->read_stream = read_copies;
}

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
	else if (chunk->gap)
		ocsd_dt_process_data(baseline->tree, OCSD_OP_RESET, 0, 0, NULL, NULL);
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
	repeat_streams(capture);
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

static void ignore_progress(void *context, size_t size)
{
}

/* Sets the instructions of @context, a struct baseline, to those of all the named stacks. */
static int find_stacks(void *context, struct capture *capture)
{
	const struct call_options options = { .keeps_contexts = true };
	const struct exclusions exclusions = {};
	struct baseline *result = context;
	struct follower *follower =
		follower_new(&options, DECODER_AUTO, result->images, &exclusions);
	struct named_stacks *named;
	struct tally tally;
	int err;

	repeat_streams(capture);
	tally_init(&tally);
	err = follower_decode(follower, capture,
			      &(struct capture_counts){ &tally.consumer, &tally.profile->totals,
							tally.threads, ignore_progress, NULL });
	tally.profile->contexts = follower_take_contexts(follower, 1);
	named = named_contexts_new(tally.profile->contexts, result->images);
	result->instructions = stacks_total(named->stacks, WEIGHT_SAMPLES);
	named_stacks_free(named);
	tally_clear(&tally);
	follower_close(follower);
	capture->free(capture);
	return err;
}

static int compare_times(const void *a, const void *b)
{
	return compare_u64(*(const u64 *)a, *(const u64 *)b);
}

static double median_ms(u64 *times, size_t nr_times)
{
	const size_t middle = nr_times / 2;

	qsort(times, nr_times, sizeof(*times), compare_times);
	return (double)times[middle] / 1000;
}

/* Counts the time of every thread, so that reading ahead on another core gives no advantage. */
static u64 cpu_microseconds(void)
{
	return clock() * G_USEC_PER_SEC / CLOCKS_PER_SEC;
}

static int read_with(const char *path, typeof(feed_capture) *fn, struct baseline *result)
{
	return input_read(path, &(struct input_reader){ .capture = fn, .context = result });
}

int main(int argc, char **argv)
{
	struct load_options options = { .images = images_new(), .jobs = 1 };
	size_t nr_rounds = argc > 2 ? ROUNDS_WITH_COPIES : MAX_ROUNDS;
	u64 our_times[MAX_ROUNDS], their_times[MAX_ROUNDS];

	nr_copies = argc > 2 ? strtoul(argv[2], NULL, 10) : 0;
	for (size_t i = 0; i < nr_rounds; i++) {
		struct baseline theirs = { .images = options.images }, ours = theirs;
		u64 start = cpu_microseconds();

		if (argc < 2 || read_with(argv[1], feed_capture, &theirs))
			return EXIT_FAILURE;
		their_times[i] = cpu_microseconds() - start;
		start = cpu_microseconds();
		if (nr_copies ? read_with(argv[1], find_stacks, &ours) :
				load_parts(argv[1], &options, add_part, &ours.instructions))
			return EXIT_FAILURE;
		our_times[i] = cpu_microseconds() - start;
		if (ours.instructions != theirs.instructions)
			return -fail(EXIT_FAILURE,
				     "we counted %" PRIu64 " instructions, and OpenCSD %" PRIu64,
				     ours.instructions, theirs.instructions);
	}
	printf("%.2f %.2f\n", median_ms(our_times, nr_rounds), median_ms(their_times, nr_rounds));
	return EXIT_SUCCESS;
}
