// SPDX-License-Identifier: GPL-2.0
#include "load/user_stack.h"

#include "symbols/leaf.h"
#include "symbols/unwind_step.h"

bool region_has_file(const struct region *region)
{
	return region && region->kind == REGION_BINARY &&
	       strcmp(region->binary->path, PROFCOLLECT_VDSO_PATH) != 0;
}

static const struct region *region_at(const struct unwinder *unwinder, u64 address)
{
	return unwinder->region_at(unwinder->context, address);
}

/* Adds a frame. Returns false, and marks the stack, if it is full or @address is not in code. */
static bool push(const struct unwinder *unwinder, struct user_stack *stack, u64 address,
		 enum site_kind kind)
{
	const struct region *region = region_at(unwinder, address);

	if (stack->depth && (!region || stack->depth == ARRAY_SIZE(stack->frames))) {
		stack->truncated = true;
		return false;
	}
	stack->frames[stack->depth++] = (struct user_frame){ address, region, kind };
	return true;
}

/*
 * After a call has returned, the link register points into the function itself. So a link is a real
 * caller if it leads to other code, and differs from the return address @saved in the frame record.
 * Within and between binaries, that is decided later, from their code.
 */
static void push_link(const struct unwinder *unwinder, const struct sample *sample,
		      struct user_stack *stack, u64 link, u64 saved)
{
	const struct region *callee = stack->frames[stack->depth - 1].region;
	const struct region *caller = link ? region_at(unwinder, link - 1) : NULL;

	if (region_has_file(callee) && region_has_file(caller))
		push(unwinder, stack, link - 1, SITE_LINK);
	else if (callee && caller && sample->is_a64 && link != saved)
		push(unwinder, stack, link - 1,
		     callee->kind == caller->kind && callee->binary == caller->binary ? SITE_LINK :
											SITE_CODE);
}

/* Adds the frames that were found through frame pointers, from the one at @first outwards. */
static void follow_frame_pointers(const struct unwinder *unwinder, const struct sample *sample,
				  size_t first, struct user_stack *stack)
{
	const struct stack *found = &sample->user;

	stack->truncated = found->truncated;
	for (size_t i = first; i < found->depth; i++) {
		u64 address = found->addresses[i];

		if (sample->is_a64 && (address & PROFCOLLECT_TAG_MASK) == PROFCOLLECT_TAG_LINK)
			push_link(unwinder, sample, stack, address + PROFCOLLECT_TAG_LINK,
				  i + 1 < found->depth ? found->addresses[i + 1] : 0);
		/* Without frame pointers, the walk reads data. */
		else if (!push(unwinder, stack, address - 1, SITE_CODE))
			break;
	}
}

static struct unwind *tables_of(struct unwinder *unwinder, const struct binary *binary)
{
	if (!unwinder->tables)
		unwinder->tables =
			g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)unwind_close);
	if (!g_hash_table_contains(unwinder->tables, binary))
		g_hash_table_insert(unwinder->tables, (void *)binary,
				    unwind_open(unwinder->images, binary));
	return g_hash_table_lookup(unwinder->tables, binary);
}

void unwinder_clear(struct unwinder *unwinder)
{
	g_clear_pointer(&unwinder->tables, g_hash_table_unref);
}

/* Returns the image that holds @address, or NULL. Changes *@address to a link-time address. */
static const struct image *locate(const struct unwinder *unwinder, const struct region *region,
				  u64 *address)
{
	const struct segment *segment;
	const struct image *image;
	u64 into;

	if (!region_has_file(region) || images_find(unwinder->images, region->binary, &image))
		return NULL;
	segment = image_locate(image, region->binary, region->offset + *address - region->start,
			       &into);
	if (!segment)
		return NULL;
	*address = segment->address + into;
	return image;
}

/* Judges an interrupted function in @region by its caller, where its own code shows nothing. */
static bool seems_frameless(const struct unwinder *unwinder, const struct unwind_state *state,
			    const struct region *region)
{
	struct unwind_state caller = *state;
	const struct region *caller_region;
	const struct image *image;
	u64 address;

	if (!region || unwind_frameless(&caller) != UNWIND_CALLER)
		return false;
	address = caller.pc - 1;
	caller_region = region_at(unwinder, address);
	if (state->is_a64)
		return caller_region && unwind_link_is_unsaved(state) &&
		       (caller_region->kind != region->kind ||
			caller_region->binary != region->binary);
	image = locate(unwinder, caller_region, &address);
	return image && follows_call(image, address + 1);
}

static enum unwind_result step(struct unwinder *unwinder, struct unwind_state *state,
			       const struct user_frame *frame)
{
	u64 address = frame->address;
	const struct image *image = locate(unwinder, frame->region, &address);
	struct unwind *tables = image ? tables_of(unwinder, frame->region->binary) : NULL;
	Dwarf_Frame *rules = tables ? unwind_rules(tables, address) : NULL;
	enum leaf_frame kind;

	if (state->interrupted && image && follows_plt_push(image, tables, address))
		return unwind_plt_push(state);
	if (rules)
		return unwind_by_rules(state, rules);
	if (!state->interrupted)
		return unwind_signal_frame(state) == UNWIND_CALLER ? UNWIND_CALLER :
								     unwind_by_frame_pointer(state);
	kind = image ? leaf_frame_at(image, tables, address) : LEAF_UNKNOWN;
	if (kind == LEAF_FRAMELESS ||
	    (kind == LEAF_UNKNOWN && seems_frameless(unwinder, state, frame->region)))
		return unwind_frameless(state);
	return unwind_by_frame_pointer(state);
}

/* A signed return address has its signature above the 39 to 52 bits that addresses use. */
static u64 strip_signature(const struct unwinder *unwinder, u64 address)
{
	static const int widths[] = { 52, 48, 47, 42, 39 };

	for (size_t i = 0; i < ARRAY_SIZE(widths); i++)
		if (region_at(unwinder, (address & (BIT(widths[i]) - 1)) - 1))
			return address & (BIT(widths[i]) - 1);
	return address;
}

/*
 * The copy has ended before the stack, or a signal has changed stacks. The frame pointers can take
 * over if they have found the last frame too, and it does not recur.
 */
static void finish_with_frame_pointers(const struct unwinder *unwinder, const struct sample *sample,
				       struct user_stack *stack)
{
	u64 last = stack->frames[stack->depth - 1].address + 1;
	size_t nr_found = 0, at = 0;

	for (size_t i = 1; i < sample->user.depth; i++) {
		if (sample->user.addresses[i] == last) {
			nr_found++;
			at = i;
		}
	}
	stack->truncated = true;
	if (nr_found == 1)
		follow_frame_pointers(unwinder, sample, at + 1, stack);
}

static void unwind_copy(struct unwinder *unwinder, const struct sample *sample,
			struct user_stack *stack)
{
	const struct stack_copy *copy = sample->copy;
	struct unwind_state state = {
		.is_a64 = sample->is_a64,
		.stack = copy->data,
		.stack_start = copy->registers[sample->is_a64 ? A64_SP : X86_64_SP],
		.stack_size = copy->size,
		.pc = sample->user.addresses[0],
		.known = UINT32_MAX,
		.interrupted = true,
	};
	enum unwind_result result;

	memcpy(state.registers, copy->registers, sizeof(state.registers));
	while ((result = step(unwinder, &state, &stack->frames[stack->depth - 1])) ==
	       UNWIND_CALLER) {
		if (state.is_a64)
			state.pc = strip_signature(unwinder, state.pc);
		if (!push(unwinder, stack, state.pc - !state.interrupted, SITE_UNWOUND))
			return;
	}
	if (result == UNWIND_FAILED)
		finish_with_frame_pointers(unwinder, sample, stack);
}

void user_stack_of(struct unwinder *unwinder, const struct sample *sample, struct user_stack *stack)
{
	const struct stack *found = &sample->user;

	stack->depth = 0;
	stack->truncated = false;
	push(unwinder, stack, found->addresses[0], SITE_CODE);
	if (sample->copy && sample->copy->size) {
		unwind_copy(unwinder, sample, stack);
		if (stack->depth > 1 || !stack->truncated) {
			stack->frames[0].kind = SITE_UNWOUND;
			return;
		}
	}
	push_link(unwinder, sample, stack, sample->link,
		  found->depth > 1 ? found->addresses[1] : 0);
	follow_frame_pointers(unwinder, sample, 1, stack);
}
