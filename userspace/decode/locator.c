// SPDX-License-Identifier: GPL-2.0
#include "decode/locator.h"

#include "decode/losses.h"

#define T32_SIZE 2

/* The result of the search for one region's binary. */
struct region_binary {
	bool excluded;
	int err;
	const struct image *image;
	struct mapped_code last;
};

/* One thread's mappings during one span of time, and their binaries. */
struct thread_code {
	struct view *view; /* NULL if the thread is not known */
	GHashTable *binaries; /* each struct region that was used -> struct region_binary */
	bool excluded;
	bool is_left_out; /* of the recording; @view then has only the kernel's code, if any */
	u64 *instructions;
};

static void thread_code_free(void *data)
{
	struct thread_code *thread = data;

	view_free(thread->view);
	g_hash_table_unref(thread->binaries);
	g_free(thread);
}

void locator_init(struct locator *locator, struct decode_context *context, struct run_log *log,
		  bool waits_are_branches)
{
	*locator = (struct locator){
		.context = context,
		.log = log,
		.tid = TID_UNKNOWN,
		.waits_are_branches = waits_are_branches,
		.threads = g_hash_table_new_full(NULL, NULL, NULL, thread_code_free),
	};
}

void locator_clear(struct locator *locator)
{
	g_hash_table_unref(locator->threads);
}

void locator_forget_threads(struct locator *locator)
{
	g_hash_table_remove_all(locator->threads);
	locator->thread = NULL;
}

bool locator_set_time(struct locator *locator, u64 from, u64 until)
{
	if (from == locator->from && until == locator->until)
		return false;
	locator_forget_threads(locator);
	locator->from = from;
	locator->until = until;
	return true;
}

bool locator_set_thread(struct locator *locator, u32 tid)
{
	run_log_set_thread(locator->log, tid);
	if (tid == locator->tid)
		return false;
	locator->tid = tid;
	locator->thread = NULL;
	return true;
}

bool locator_set_level(struct locator *locator, enum level level)
{
	const struct window *window = locator->context->capture->window;

	if (window && level == LEVEL_KERNEL && !window->traces_kernel)
		level = LEVEL_OTHER;
	run_log_set_level(locator->log, level);
	if (!window)
		level = LEVEL_USER;
	if (level == locator->level)
		return false;
	locator->level = level;
	return true;
}

static bool is_foreign(const struct locator *locator, u64 address)
{
	return locator->level == LEVEL_OTHER ||
	       (locator->level == LEVEL_KERNEL && address < BIT(63));
}

/* Whether the current thread, if its mappings are not known, was left out on purpose. */
static bool is_left_out(const struct locator *locator)
{
	const struct capture *capture = locator->context->capture;

	return capture->target_pid || (capture->window && locator->tid == PROFCOLLECT_OWN_WORK_ID);
}

/*
 * The trace gives no address at a context switch. So to know where a recorded thread resumes, the
 * decoder has to follow the kernel's code in the thread before it.
 */
static struct view *view_of_left_out(const struct locator *locator)
{
	const struct capture *capture = locator->context->capture;

	if (!capture->window || !capture->window->traces_kernel ||
	    locator->tid == PROFCOLLECT_OWN_WORK_ID)
		return NULL;
	return spaces_kernel_view(capture->spaces, locator->from, locator->until);
}

static struct thread_code *thread_code_new(struct locator *locator)
{
	struct decode_context *context = locator->context;
	struct thread unknown = { .tid = locator->tid, .comm = "" };
	struct thread_code *thread = g_new0(struct thread_code, 1);

	thread->view =
		spaces_view(context->capture->spaces, locator->tid, locator->from, locator->until);
	if (thread->view) {
		thread->excluded = thread_is_excluded(context->exclusions, context->capture,
						      &thread->view->thread);
	} else if (is_left_out(locator)) {
		thread->excluded = thread->is_left_out = true;
		thread->view = view_of_left_out(locator);
	}
	thread->binaries = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	if (!thread->excluded)
		thread->instructions = thread_totals_counter(
			context->threads, thread->view ? &thread->view->thread : &unknown);
	g_hash_table_insert(locator->threads, GUINT_TO_POINTER(locator->tid), thread);
	return thread;
}

static struct thread_code *current_thread(struct locator *locator)
{
	if (!locator->thread)
		locator->thread =
			g_hash_table_lookup(locator->threads, GUINT_TO_POINTER(locator->tid)) ?:
				thread_code_new(locator);
	return locator->thread;
}

static struct region_binary *binary_of(struct locator *locator, const struct region *region)
{
	struct decode_context *context = locator->context;
	struct region_binary *binary = g_hash_table_lookup(locator->thread->binaries, region);

	if (binary)
		return binary;
	binary = g_new0(struct region_binary, 1);
	g_hash_table_insert(locator->thread->binaries, (void *)region, binary);
	binary->excluded = locator->thread->excluded ||
			   binary_is_excluded(context->exclusions, region->binary);
	/* Do not warn about a missing binary that the user has excluded. */
	binary->err = images_find_as_run(context->images, region->binary, !binary->excluded,
					 &binary->image);
	return binary;
}

/* Returns the part of the segment at @address that lies within @region. */
static struct mapped_code map_segment(struct locator *locator, const struct region *region,
				      const struct region_binary *binary, u64 address)
{
	struct code model = {
		.waits_are_branches = locator->waits_are_branches,
		.excluded = binary->excluded,
		.binary = region->binary,
	};
	u64 into, before;
	const struct segment *segment =
		image_locate_mapped(binary->image, region->binary,
				    region->offset + address - region->start, address, &into);

	if (!segment)
		return (struct mapped_code){};
	/* Steps outlive the capture. */
	if (locator->context->steps)
		model.binary = steps_binary(locator->context->steps->steps, region->binary);
	before = MIN(into, address - region->start);
	model.bytes = segment->code + into - before;
	model.address = segment->address + into - before;
	model.size = before + MIN(segment->size - into, region->end - address);
	return (struct mapped_code){ address - before, model.size,
				     code_cache_get(locator->context->codes, &model) };
}

/* Returns the current thread's mappings, or NULL if none are known to apply to @address. */
static const struct view *current_view(struct locator *locator, u64 address)
{
	return is_foreign(locator, address) ? NULL : current_thread(locator)->view;
}

struct mapped_code locator_find(struct locator *locator, u64 address, bool a64)
{
	const struct view *view = current_view(locator, address);
	const struct region *region = view ? view_find(view, address) : NULL;
	u64 size = a64 ? A64_SIZE : T32_SIZE;
	struct region_binary *binary;

	if (!region || region->kind != REGION_BINARY || address % size)
		return (struct mapped_code){};
	binary = binary_of(locator, region);
	if (binary->image && !mapped_code_contains(binary->last, address))
		binary->last = map_segment(locator, region, binary, address);
	return mapped_code_contains(binary->last, address + size - 1) ? binary->last :
									(struct mapped_code){};
}

void locator_count_loss(struct locator *locator, enum loss loss)
{
	bool lacks_code = loss >= LOSS_UNKNOWN_THREAD && loss <= LOSS_MISMATCHED_BINARY;

	locator->context->totals->lost[loss]++;
	run_log_lose_track(locator->log, lacks_code ? STEP_MISSING_CODE : STEP_GAP);
}

void locator_count_loss_at(struct locator *locator, u64 address)
{
	const struct view *view = current_view(locator, address);
	const struct region *region = view ? view_find(view, address) : NULL;
	struct region_binary *binary;

	if (view ? locator->thread->is_left_out : is_left_out(locator))
		return;
	if (!region || region->kind != REGION_BINARY) {
		locator_count_loss(locator, is_foreign(locator, address) ?
						    LOSS_FOREIGN_CONTEXT :
						    loss_outside_binaries(view, region));
		return;
	}
	binary = binary_of(locator, region);
	if (!binary->err || !binary->excluded) {
		locator_count_loss(locator, loss_within_binary(binary->err));
		return;
	}
	/* An excluded binary that is missing is no loss. At least one of its instructions ran. */
	locator->context->totals->value[TOTAL_EXCLUDED_INSTRUCTIONS]++;
	run_log_lose_track(locator->log, STEP_MISSING_CODE);
}

void locator_add_instructions(struct locator *locator, u64 instructions)
{
	if (instructions && !current_thread(locator)->excluded)
		*locator->thread->instructions += instructions;
}

static void count_cut(struct locator *locator, struct mapped_code mapped, u64 address, u64 length)
{
	u64 first = address - mapped.start;
	struct code_range range = { mapped.code, COUNT_CUT, first, first + (length - 1) * A64_SIZE,
				    length };

	events_add_range(&locator->context->events, locator->log, &range, 1);
	locator_add_instructions(locator, length);
}

u64 locator_run_to_end(struct locator *locator, struct mapped_code mapped, u64 address)
{
	u64 length = (mapped.start + mapped.size - address) / A64_SIZE;
	u64 next = address + length * A64_SIZE;

	if (!mapped.code || length > BLOCK_LENGTH_MAX) {
		locator_count_loss(locator, LOSS_INCONSISTENT);
		return 0;
	}
	count_cut(locator, mapped, address, length);
	if (!locator_find(locator, next, true).size) {
		locator_count_loss_at(locator, next);
		return 0;
	}
	locator->context->totals->value[TOTAL_SPLIT_RANGES] += !mapped.code->excluded;
	return length;
}

/*
 * Whether no branch lies between @address and @end. A branch would have produced an atom. The code
 * may continue from one memory dump into the next.
 */
static bool runs_straight(struct locator *locator, u64 address, u64 end)
{
	enum branch branch = BRANCH_NONE;

	if (end % A64_SIZE || (end - address) / A64_SIZE > BLOCK_LENGTH_MAX)
		return false;
	while (address != end && !branch) {
		struct mapped_code mapped = locator_find(locator, address, true);
		u64 length = MIN(end - address, mapped.start + mapped.size - address) / A64_SIZE;

		if (!mapped.size || !length)
			return false;
		a64_scan(mapped.code->bytes + (address - mapped.start), length,
			 mapped.code->waits_are_branches, &branch);
		address += length * A64_SIZE;
	}
	return !branch;
}

void locator_run_to_exception(struct locator *locator, u64 address, u64 end)
{
	struct mapped_code mapped;

	if (address == end)
		return;
	if (!runs_straight(locator, address, end)) {
		locator_count_loss_at(locator, address);
		return;
	}
	while (mapped = locator_find(locator, address, true),
	       !mapped_code_contains(mapped, end - 1)) {
		u64 length = locator_run_to_end(locator, mapped, address);

		if (!length)
			return;
		address += length * A64_SIZE;
	}
	count_cut(locator, mapped, address, (end - address) / A64_SIZE);
}
