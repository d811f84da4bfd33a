// SPDX-License-Identifier: GPL-2.0
#include "load/sampled.h"

#include "decode/losses.h"
#include "input/samples.h"

#define UNKNOWN "[unknown]"
#define TRUNCATED "[truncated]"

struct walk {
	const struct capture *capture;
	const struct load_options *options;
	struct tally *tally;
	struct stacks *stacks;
	GHashTable *views; /* TID -> struct view of the whole window */
	const struct sample *sample;
	struct view *exact_view; /* the view at the sample's time, made on first use */
	u32 node;
};

static const struct view *window_view(struct walk *walk)
{
	const struct capture *capture = walk->capture;
	void *tid = GUINT_TO_POINTER(walk->sample->thread.tid), *view;

	if (!g_hash_table_lookup_extended(walk->views, tid, NULL, &view)) {
		view = spaces_view(capture->spaces, walk->sample->thread.tid, 0, UINT64_MAX);
		g_hash_table_insert(walk->views, tid, view);
	}
	return view;
}

/* If two mappings held @address during the window, the sample's time decides between them. */
static const struct region *region_at(struct walk *walk, u64 address)
{
	const struct sample *sample = walk->sample;
	const struct view *view = window_view(walk);
	const struct region *region = view ? view_find(view, address) : NULL;

	if (!region || region->kind != REGION_AMBIGUOUS)
		return region;
	if (!walk->exact_view)
		walk->exact_view = spaces_view(walk->capture->spaces, sample->thread.tid,
					       sample->time, sample->time + 1);
	return walk->exact_view ? view_find(walk->exact_view, address) : NULL;
}

static void descend(struct walk *walk, enum site_kind kind, const char *name, u64 number)
{
	walk->node =
		stacks_add_child(walk->stacks, walk->node,
				 &(struct site){ .kind = kind, .name = name, .number = number });
}

static void descend_code(struct walk *walk, enum site_kind kind, u64 address)
{
	const struct region *region = region_at(walk, address);

	if (region && region->kind == REGION_BINARY)
		walk->node = stacks_add_child(
			walk->stacks, walk->node,
			&(struct site){ kind, region->binary, NULL,
					region->offset + address - region->start });
	else if (kind == SITE_CODE)
		descend(walk, SITE_LABEL, UNKNOWN, 0);
}

static void add_user_stack(struct walk *walk, const struct stack *stack, u64 link)
{
	size_t depth = 1;

	/* Stop at an address outside all code: without frame pointers, the unwinder reads data. */
	while (depth < stack->depth && region_at(walk, stack->addresses[depth] - 1))
		depth++;
	if (depth == stack->depth && stack->truncated)
		descend(walk, SITE_LABEL, TRUNCATED, 0);
	for (size_t i = depth - 1; i; i--)
		descend_code(walk, SITE_CODE, stack->addresses[i] - 1);
	if (link)
		descend_code(walk, SITE_LINK, link - 1);
	descend_code(walk, SITE_CODE, stack->addresses[0]);
}

static void add_kernel_stack(struct walk *walk, const struct stack *stack)
{
	if (stack->truncated)
		descend(walk, SITE_KERNEL, TRUNCATED, 0);
	for (size_t i = stack->depth; i--;) {
		const char *name =
			samples_kernel_symbol(walk->capture->samples, stack->addresses[i] - !!i);

		descend(walk, SITE_KERNEL, name ?: UNKNOWN, 0);
	}
}

static void count_program_counter(struct walk *walk, u64 address)
{
	const struct load_options *options = walk->options;
	const struct region *region = region_at(walk, address);
	struct profile *profile = walk->tally->profile;
	const struct segment *segment;
	const struct image *image;
	u64 into;
	int err;

	if (!region || region->kind != REGION_BINARY) {
		profile->totals.lost[loss_outside_binaries(window_view(walk), region)]++;
		return;
	}
	if (binary_is_excluded(&options->exclusions, region->binary)) {
		profile->totals.value[TOTAL_EXCLUDED_SAMPLES]++;
		return;
	}
	err = images_find(options->images, region->binary, &image);
	segment = err ? NULL :
			image_locate(image, region->binary,
				     region->offset + address - region->start, &into);
	if (segment)
		counts_add(&profile_get_binary(profile, region->binary)->counts[COUNT_SAMPLES],
			   segment->address + into, segment->address + into, 1);
	else
		profile->totals.lost[loss_within_binary(err)]++;
}

static void add_sample(void *context, const struct sample *sample)
{
	struct walk *walk = context;
	struct tally *tally = walk->tally;
	bool cycles = walk->capture->samples->event == PROFCOLLECT_EVENT_CPU_CYCLES;
	u64 weights[NR_WEIGHTS] = { [WEIGHT_SAMPLES] = 1 };
	struct thread named = { sample->thread.tid, sample->thread.pid, sample->process };

	if (thread_is_excluded(&walk->options->exclusions, walk->capture, &named)) {
		tally->profile->totals.value[TOTAL_EXCLUDED_SAMPLES]++;
		return;
	}
	walk->sample = sample;
	walk->node = STACKS_ROOT;
	descend(walk, SITE_PROCESS, sample->process[0] ? sample->process : UNKNOWN, named.pid);
	descend(walk, SITE_THREAD, sample->thread.comm, named.tid);
	if (sample->user.depth)
		add_user_stack(walk, &sample->user, sample->link);
	add_kernel_stack(walk, &sample->kernel);
	weights[cycles ? WEIGHT_CYCLES : WEIGHT_NANOSECONDS] = sample->period;
	stacks_add_weights(walk->stacks, walk->node, weights, 1);

	if (sample->user.depth && !sample->kernel.depth)
		count_program_counter(walk, sample->user.addresses[0]);
	named.comm = sample->thread.comm;
	named.pid = !sample->user.depth || window_view(walk) ? named.pid : 0;
	thread_totals_counter(tally->threads, &named);
	if (walk->options->keep_timeline)
		g_array_append_vals(walk->stacks->timeline.samples,
				    &(struct timeline_sample){ sample->time, walk->node,
							       sample->cpu,
							       sample->kernel.depth > 0 },
				    1);
	g_clear_pointer(&walk->exact_view, view_free);
}

int sampled_decode(const struct capture *capture, const struct load_options *options,
		   struct tally *tally)
{
	g_autoptr(GHashTable)
		views = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)view_free);
	struct walk walk = {
		.capture = capture,
		.options = options,
		.tally = tally,
		.stacks = stacks_new(),
		.views = views,
	};

	tally->profile->stacks = walk.stacks;
	return samples_read(capture, add_sample, &walk);
}
