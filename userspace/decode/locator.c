// SPDX-License-Identifier: GPL-2.0
#include "decode/locator.h"

#include "decode/losses.h"

#define T32_SIZE 2

/* What is known of a region's binary. */
struct source_file {
	bool sought;
	bool excluded;
	int err;
	const struct image *image;
	struct mapped_code last;
};

/* A thread, during one stretch of time. */
struct thread_code {
	struct view *view; /* NULL if the thread is not known */
	struct source_file *files; /* one for each region */
	bool excluded;
	u64 *instructions;
};

static void owner_free(void *data)
{
	struct thread_code *owner = data;

	view_free(owner->view);
	g_free(owner->files);
	g_free(owner);
}

void locator_init(struct locator *locator, struct decode_context *context, u32 cpu,
		  bool waits_are_branches)
{
	*locator = (struct locator){
		.context = context,
		.sequence = { .now = { .cpu = cpu, .tid = TID_UNKNOWN }, .gap = true },
		.waits_are_branches = waits_are_branches,
		.owners = g_hash_table_new_full(NULL, NULL, NULL, owner_free),
	};
}

void locator_clear(struct locator *locator)
{
	g_hash_table_unref(locator->owners);
}

bool locator_set_time(struct locator *locator, u64 from, u64 until)
{
	if (from == locator->sequence.now.time && until == locator->until)
		return false;
	g_hash_table_remove_all(locator->owners);
	locator->sequence.now.time = from;
	locator->until = until;
	locator->owner = NULL;
	return true;
}

bool locator_set_thread(struct locator *locator, u32 tid)
{
	if (tid == locator->sequence.now.tid)
		return false;
	locator->sequence.now.tid = tid;
	locator->owner = NULL;
	return true;
}

static struct thread_code *owner_new(struct locator *locator)
{
	struct decode_context *context = locator->context;
	struct thread unknown = { .tid = locator->sequence.now.tid, .comm = "" };
	struct thread_code *owner = g_new0(struct thread_code, 1);

	owner->view = spaces_view(context->capture->spaces, locator->sequence.now.tid,
				  locator->sequence.now.time, locator->until);
	if (owner->view) {
		owner->files = g_new0(struct source_file, owner->view->nr_regions);
		owner->excluded = thread_is_excluded(context->exclusions, context->capture,
						     &owner->view->thread);
	}
	if (!owner->excluded)
		owner->instructions = thread_totals_counter(
			context->threads, owner->view ? &owner->view->thread : &unknown);
	g_hash_table_insert(locator->owners, GUINT_TO_POINTER(locator->sequence.now.tid), owner);
	return owner;
}

static struct thread_code *owner_of(struct locator *locator)
{
	if (!locator->owner)
		locator->owner =
			g_hash_table_lookup(locator->owners, GUINT_TO_POINTER(locator->sequence.now.tid)) ?:
				owner_new(locator);
	return locator->owner;
}

static struct source_file *file_of(struct locator *locator, const struct region *region)
{
	struct decode_context *context = locator->context;
	struct source_file *file = &locator->owner->files[region - locator->owner->view->regions];

	if (file->sought)
		return file;
	file->sought = true;
	file->excluded = locator->owner->excluded ||
			 binary_is_excluded(context->exclusions, region->binary);
	/* Nobody misses a binary that they asked to leave out. */
	file->err = (file->excluded ? images_find_quietly :
				      images_find)(context->images, region->binary, &file->image);
	return file;
}

/* The part of the segment at @address that @region maps. */
static struct mapped_code place_in(struct locator *locator, const struct region *region,
				   const struct source_file *file, u64 address)
{
	struct code model = {
		.waits_are_branches = locator->waits_are_branches,
		.excluded = file->excluded,
		.binary = region->binary,
	};
	u64 into, before;
	const struct segment *segment = image_locate(
		file->image, region->binary, region->offset + address - region->start, &into);

	if (!segment)
		return (struct mapped_code){};
	before = MIN(into, address - region->start);
	model.bytes = segment->code + into - before;
	model.address = segment->address + into - before;
	model.size = before + MIN(segment->size - into, region->end - address);
	return (struct mapped_code){ address - before, model.size,
				     code_cache_get(locator->context->codes, &model) };
}

struct mapped_code locator_find(struct locator *locator, u64 address, bool a64)
{
	struct thread_code *owner = owner_of(locator);
	const struct region *region = owner->view ? view_find(owner->view, address) : NULL;
	u64 size = a64 ? A64_SIZE : T32_SIZE;
	struct source_file *file;

	if (!region || region->kind != REGION_BINARY || address % size)
		return (struct mapped_code){};
	file = file_of(locator, region);
	if (file->image && !place_holds(file->last, address))
		file->last = place_in(locator, region, file, address);
	return place_holds(file->last, address + size - 1) ? file->last : (struct mapped_code){};
}

void locator_count_loss(struct locator *locator, enum loss loss)
{
	locator->context->totals->lost[loss]++;
	locator->sequence.gap = true;
}

void locator_lose(struct locator *locator, u64 address)
{
	struct thread_code *owner = owner_of(locator);
	const struct region *region = owner->view ? view_find(owner->view, address) : NULL;
	struct source_file *file;

	if (!region || region->kind != REGION_BINARY) {
		locator_count_loss(locator, loss_outside_binaries(owner->view, region));
		return;
	}
	file = file_of(locator, region);
	if (!file->err || !file->excluded) {
		locator_count_loss(locator, loss_within_binary(file->err));
		return;
	}
	/* An excluded binary that is missing is no loss. At least one of its instructions ran. */
	locator->context->totals->value[TOTAL_EXCLUDED_INSTRUCTIONS]++;
	locator->sequence.gap = true;
}

void locator_credit(struct locator *locator, u64 instructions)
{
	if (instructions && !owner_of(locator)->excluded)
		*locator->owner->instructions += instructions;
}

static void count_cut(struct locator *locator, struct mapped_code place, u64 address, u64 length)
{
	u64 first = address - place.start;
	struct code_range range = { place.code, COUNT_CUT, first, first + (length - 1) * A64_SIZE,
				    length };

	events_add_range(&locator->context->events, &locator->sequence, &range, 1);
	locator_credit(locator, length);
}

u64 locator_run_off(struct locator *locator, struct mapped_code place, u64 address)
{
	u64 length = (place.start + place.size - address) / A64_SIZE;
	u64 next = address + length * A64_SIZE;

	if (length > LONGEST_BLOCK) {
		locator_count_loss(locator, LOSS_INCONSISTENT);
		return 0;
	}
	count_cut(locator, place, address, length);
	if (!locator_find(locator, next, true).size) {
		locator_lose(locator, next);
		return 0;
	}
	locator->context->totals->value[TOTAL_SPLIT_RANGES] += !place.code->excluded;
	return length;
}

/* A branch on the way would have had its atom. */
static bool runs_straight(struct mapped_code place, u64 address, u64 end)
{
	u64 length = (end - address) / A64_SIZE;
	enum branch branch;

	if (end % A64_SIZE || length > LONGEST_BLOCK || !place_holds(place, end - 1))
		return false;
	a64_scan(place.code->bytes + (address - place.start), length,
		 place.code->waits_are_branches, &branch);
	return !branch;
}

void locator_interrupt(struct locator *locator, u64 address, u64 end)
{
	struct mapped_code place = locator_find(locator, address, true);

	if (address == end)
		return;
	if (place.size && runs_straight(place, address, end))
		count_cut(locator, place, address, (end - address) / A64_SIZE);
	else
		locator_lose(locator, address);
}
