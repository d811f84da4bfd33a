// SPDX-License-Identifier: GPL-2.0
#include "load/sampled.h"

#include "decode/losses.h"
#include "load/user_stack.h"
#include "profile/weighted_samples.h"
#include "symbols/perf_map.h"

#define UNKNOWN "[unknown]"

struct walk {
	const struct capture *capture;
	const struct load_options *options;
	struct tally *tally;
	struct stacks *stacks;
	GHashTable *views; /* TID -> struct view of the whole window */
	GHashTable *perf_maps; /* PID -> struct perf_map, or NULL */
	struct unwinder unwinder;
	const struct sample *sample;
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
static const struct region *region_at(void *context, u64 address)
{
	struct walk *walk = context;
	const struct sample *sample = walk->sample;
	const struct view *view = window_view(walk);
	const struct region *region = view ? view_find(view, address) : NULL;

	if (!region || region->kind != REGION_AMBIGUOUS)
		return region;
	return spaces_region_at(walk->capture->spaces, sample->thread.tid, address, sample->time);
}

static void descend(struct walk *walk, enum site_kind kind, const char *name, u64 number)
{
	walk->node =
		stacks_add_child(walk->stacks, walk->node,
				 &(struct site){ .kind = kind, .name = name, .number = number });
}

/* Whether a process that the capture names could still be running on this machine. */
static bool is_of_this_boot(const struct capture *capture)
{
	const struct window *window = capture->window;
	struct timespec now;
	s64 booted_at;

	clock_gettime(CLOCK_BOOTTIME, &now);
	booted_at = g_get_real_time() / G_USEC_PER_SEC - now.tv_sec;
	/* A perf.data file does not say, and perf itself looks in /tmp. The clock may have been set. */
	return !window ||
	       llabs((s64)((window->realtime - window->from) / NSEC_PER_SEC) - booted_at) < 10;
}

static int open_perf_map(const struct capture *capture, u32 pid)
{
	g_autofree char *dir = g_path_get_dirname(capture->path);
	int fd = perf_map_open_in(dir, pid);

	if (fd >= 0 || !is_of_this_boot(capture))
		return fd;
	fd = perf_map_open_live(pid);
	return fd >= 0 ? fd : perf_map_open_in("/tmp", pid);
}

static const char *generated_name(struct walk *walk, const struct user_frame *frame)
{
	u32 pid = walk->sample->thread.pid;
	void *map;

	/* The filter hides the names of the processes that it rejects. */
	if (!frame->region || !walk->sample->process[0])
		return NULL;
	if (!g_hash_table_lookup_extended(walk->perf_maps, GUINT_TO_POINTER(pid), NULL, &map)) {
		map = perf_map_get(open_perf_map(walk->capture, pid), pid);
		g_hash_table_insert(walk->perf_maps, GUINT_TO_POINTER(pid), map);
	}
	return perf_map_find(map, frame->address);
}

/* @frame is an element of a struct user_stack. */
static void descend_frame(struct walk *walk, const struct user_frame *frame)
{
	const struct region *region = frame->region;
	const char *name;

	if (region_has_file(region)) {
		walk->node =
			stacks_add_child(walk->stacks, walk->node,
					 &(struct site){ frame->kind, region->binary,
							 .number = region->offset + frame->address -
								   region->start });
		return;
	}
	name = generated_name(walk, frame);
	/* A link that stays within the generated function itself is left over from an earlier call. */
	if (frame->kind == SITE_LINK && (!name || name == generated_name(walk, frame - 1)))
		return;
	if (name)
		descend(walk, SITE_GENERATED, name, 0);
	else
		descend(walk, SITE_LABEL, region && region->binary ? region->binary->path : UNKNOWN,
			0);
}

static void add_user_stack(struct walk *walk)
{
	struct user_stack stack;

	user_stack_of(&walk->unwinder, walk->sample, &stack);
	if (stack.truncated)
		descend(walk, SITE_LABEL, STACKS_TRUNCATED, 0);
	for (size_t i = stack.depth; i--;)
		descend_frame(walk, &stack.frames[i]);
}

static void add_kernel_stack(struct walk *walk, const struct stack *stack)
{
	if (stack->truncated)
		descend(walk, SITE_KERNEL, STACKS_TRUNCATED, 0);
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

	if (!region_has_file(region)) {
		bool is_vdso = region && region->kind == REGION_BINARY;

		profile->totals.lost[is_vdso ? LOSS_NAMELESS :
					       loss_outside_binaries(window_view(walk), region)]++;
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
		weighted_samples_add(profile_get_binary(profile, region->binary),
				     segment->address + into, walk->sample->period);
	else
		profile->totals.lost[loss_within_binary(err)]++;
}

static void add_sample(void *context, const struct sample *sample)
{
	struct walk *walk = context;
	struct tally *tally = walk->tally;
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
		add_user_stack(walk);
	add_kernel_stack(walk, &sample->kernel);
	weights[walk->capture->samples->weight] = sample->period;
	stacks_add_weights(walk->stacks, walk->node, weights, 1);

	if (sample->user.depth && !sample->kernel.depth)
		count_program_counter(walk, sample->user.addresses[0]);
	named.comm = sample->thread.comm;
	named.pid = !sample->user.depth || window_view(walk) ? named.pid : 0;
	thread_totals_counter(tally->threads, &named);
	if (walk->options->keep_timeline && walk->capture->window)
		g_array_append_vals(walk->stacks->timeline.samples,
				    &(struct timeline_sample){ sample->time, sample->period,
							       walk->node, sample->cpu,
							       sample->kernel.depth > 0 },
				    1);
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
		.perf_maps = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)perf_map_put),
		.unwinder = { .images = options->images, .region_at = region_at, .context = &walk },
	};
	int err;

	tally->profile->stacks = walk.stacks;
	err = capture->samples->read(capture, add_sample, &walk);
	unwinder_clear(&walk.unwinder);
	g_hash_table_unref(walk.perf_maps);
	return err;
}
