// SPDX-License-Identifier: GPL-2.0
#include <assert.h>

#include "decode/fast.h"

/* Atoms are kept shifted left by this, so that the next atom is its edge's offset in a block. */
#define ATOM_SHIFT 4
static_assert(sizeof(struct edge) == BIT(ATOM_SHIFT), "an atom must select its edge");

/* Logs the indirect branch that awaits its target, if there is one. */
static void log_jump(struct fast_decoder *fast, u32 target)
{
	if (fast->source != BLOCK_UNKNOWN)
		run_log_append(fast->locator->log, block_steps_jump(fast->locator->context->steps,
								    fast->source, target));
}

static void forget_source(struct fast_decoder *fast)
{
	if (fast->locator->log)
		log_jump(fast, BLOCK_UNLINKED);
	fast->source = BLOCK_UNKNOWN;
}

void fast_lose_track(struct fast_decoder *fast)
{
	fast->block = BLOCK_UNKNOWN;
	forget_source(fast);
}

/* Replaces the current block by its run-time address, which stays valid if the mappings change. */
static void unlink_block(struct fast_decoder *fast)
{
	if (fast->block > BLOCK_UNKNOWN)
		fast_go_to(fast,
			   fast->mapped.start + block_first_offset(fast->blocks, fast->block));
}

void fast_forget_mappings(struct fast_decoder *fast)
{
	unlink_block(fast);
	fast->mapped = fast->previous = (struct mapped_code){};
}

void fast_forget_thread(struct fast_decoder *fast)
{
	fast_forget_mappings(fast);
	forget_source(fast);
}

static __always_inline bool find_mapping(struct fast_decoder *fast)
{
	return likely(starts_instruction(fast->mapped, fast->address)) ||
	       fast_change_mapping(fast, fast_find_other_mapping(fast, fast->address));
}

bool fast_enter_block(struct fast_decoder *fast)
{
	if (!find_mapping(fast))
		return false;
	fast->block = block_cache_find(fast->blocks, fast->mapped.code,
				       fast->address - fast->mapped.start);
	block_cache_count_jump(fast->blocks, fast->source, fast->block, 1);
	if (fast->locator->log && fast->source == BLOCK_UNKNOWN)
		run_log_regain_track(fast->locator->log);
	else if (fast->locator->log)
		log_jump(fast, fast->block);
	fast->source = BLOCK_UNKNOWN;
	return true;
}

void fast_settle(struct fast_decoder *fast)
{
	u32 target = BLOCK_UNLINKED;

	if (!fast->locator->log || fast->source == BLOCK_UNKNOWN)
		return;
	if (fast->block == BLOCK_UNLINKED && find_mapping(fast))
		target = block_cache_find(fast->blocks, fast->mapped.code,
					  fast->address - fast->mapped.start);
	log_jump(fast, target);
	fast->source = BLOCK_UNKNOWN;
}

void fast_hand_over(struct fast_decoder *fast)
{
	if (fast->block == BLOCK_UNLINKED && fast->source != BLOCK_UNKNOWN)
		fast_enter_block(fast);
}

static void count_inconsistency(struct fast_decoder *fast)
{
	locator_count_loss(fast->locator, LOSS_INCONSISTENT);
	fast_lose_track(fast);
}

void fast_enter_block_or_count_loss(struct fast_decoder *fast)
{
	if (likely(fast_enter_block(fast)))
		return;
	locator_count_loss_at(fast->locator, fast->address);
	fast_lose_track(fast);
}

static void run_to_end_of_code(struct fast_decoder *fast)
{
	u64 length;

	unlink_block(fast);
	length = locator_run_to_end(fast->locator, fast->mapped, fast->address);
	if (length)
		fast->address += length * A64_SIZE;
	else
		fast_lose_track(fast);
}

/*
 * Follows an atom whose edge is not linked. Links the edge if incrementing its counter will be
 * enough next time, and returns whether that is so.
 */
static bool take_unlinked_atom(struct fast_decoder *fast, bool taken, u64 *instructions)
{
	struct block_cache *blocks = fast->blocks;
	struct mapped_code mapped = fast->mapped;
	u32 number = fast->block;
	struct edge *edge = &blocks->blocks[number].edges[taken];
	enum branch branch = blocks->infos[number].branch;
	u64 last = block_last_offset(blocks, number), next = last + A64_SIZE;
	s32 distance = blocks->infos[number].distance;

	if (!taken && (branch == BRANCH_ALWAYS || branch == BRANCH_INDIRECT) &&
	    code_checks_atoms(mapped.code)) {
		count_inconsistency(fast);
		return false;
	}
	edge->count++;
	*instructions += edge->length;
	if (fast->locator->log)
		run_log_append(fast->locator->log,
			       block_steps_edge(fast->locator->context->steps, 2 * number + taken));
	if (taken && branch != BRANCH_BARRIER) {
		if (!code_knows_target(mapped.code, distance)) {
			count_inconsistency(fast);
			return false;
		}
		next = last + distance;
	}
	if (!starts_instruction(mapped, mapped.start + next)) {
		fast_go_to(fast, mapped.start + next);
		return false;
	}
	fast->block = block_cache_find(blocks, mapped.code, next);
	blocks->blocks[number].edges[taken].next = fast->block * sizeof(struct basic_block);
	return true;
}

/*
 * Follows atoms until one has an unlinked edge. Returns the number of atoms that are left. @log is
 * the decoder's log, and is passed so that counting alone compiles to a loop without it.
 */
static __always_inline unsigned int walk(struct fast_decoder *fast, struct run_log *log, u64 *atoms,
					 unsigned int count, u64 *instructions)
{
	struct block_steps *table = log ? fast->locator->context->steps : NULL;
	u32 *steps = log ? run_log_reserve(log, count) : NULL;
	size_t at = fast->block * sizeof(struct basic_block),
	       last = fast->source * sizeof(struct basic_block);
	void *blocks = fast->blocks->blocks;
	u32 length = 0;

	/* The atoms select edges by address, so only the loop's exit can be mispredicted. */
	do {
		struct edge *edge = blocks + at + (*atoms & BIT(ATOM_SHIFT));

		if (unlikely(edge->next == BLOCK_UNLINKED))
			break;
		last = at;
		at = edge->next;
		length += edge->length;
		edge->count++;
		if (log)
			*steps++ = block_steps_edge(table, edge - (struct edge *)blocks);
		*atoms >>= 1;
	} while (--count);

	if (log)
		log->len = steps - log->numbers;
	*instructions += length;
	fast->block = at / sizeof(struct basic_block);
	fast->source = fast->block == BLOCK_UNKNOWN ? last / sizeof(struct basic_block) :
						      BLOCK_UNKNOWN;
	return count;
}

/* Follows atoms, the first of which has an unlinked edge. Returns as follow() does. */
static bool follow_slowly(struct fast_decoder *fast, u64 atoms, unsigned int count,
			  u64 *instructions)
{
	bool linked = true;

	while (count && fast->block != BLOCK_UNKNOWN) {
		if (!fast->blocks->infos[fast->block].branch) {
			run_to_end_of_code(fast);
			linked = false;
		} else {
			linked &= take_unlinked_atom(fast, atoms & BIT(ATOM_SHIFT), instructions);
			atoms >>= 1;
			if (!--count)
				break;
		}
		if (fast->block == BLOCK_UNLINKED)
			fast_enter_block_or_count_loss(fast);
		count = walk(fast, fast->locator->log, &atoms, count, instructions);
	}
	return linked && !count;
}

/* Follows the atoms of @packet. Returns whether all of their edges are now linked. */
static __always_inline bool follow(struct fast_decoder *fast, struct run_log *log,
				   struct atoms packet, u64 *instructions)
{
	u64 atoms = packet.bits << ATOM_SHIFT;
	unsigned int left;

	if (fast->block == BLOCK_UNLINKED)
		fast_enter_block_or_count_loss(fast);
	left = walk(fast, log, &atoms, packet.count, instructions);
	return likely(!left) || follow_slowly(fast, atoms, left, instructions);
}

static void take_atoms(struct fast_decoder *fast, struct atoms packet)
{
	u64 instructions = 0;

	follow(fast, fast->locator->log, packet, &instructions);
	locator_add_instructions(fast->locator, instructions);
}

static __always_inline bool follow_packets(struct fast_decoder *fast, struct run_log *log,
					   u64 packets, u64 *instructions)
{
	bool linked = true;

	while (packets) {
		struct atoms atoms = atoms_join(&packets);

		linked &= follow(fast, log, atoms, instructions);
		fast->blocks->nr_atoms += atoms.count;
	}
	return linked;
}

bool fast_follow_packets(struct fast_decoder *fast, u64 packets, u64 *instructions)
{
	struct run_log *log = fast->locator->log;

	return log ? follow_packets(fast, log, packets, instructions) :
		     follow_packets(fast, NULL, packets, instructions);
}

static void take_exception(struct fast_decoder *fast, u64 end, const struct packet *packet)
{
	if (packet->at_target)
		fast_go_to(fast, end);
	unlink_block(fast);
	if (fast->block == BLOCK_UNLINKED) {
		fast_enter_block(fast);
		locator_run_to_exception(fast->locator, fast->address, end);
	}
	fast_lose_track(fast);
	run_log_exception(fast->locator->log, end, packet->exception_type);
}

/*
 * Handles a source address packet, which says that the branch at @source was taken, and that every
 * branch before it was not.
 */
static void take_source_address(struct fast_decoder *fast, u64 source)
{
	struct mapped_code mapped;
	u64 last;

	unlink_block(fast);
	if (fast->block == BLOCK_UNKNOWN)
		return;
	mapped = locator_find(fast->locator, source, true);
	if (fast->address > source)
		fast->address = source;
	if (!starts_instruction(mapped, fast->address)) {
		locator_count_loss_at(fast->locator, source);
		fast_lose_track(fast);
		return;
	}
	fast_enter_block(fast);
	do {
		last = mapped.start + block_last_offset(fast->blocks, fast->block);
		if (last > source || !fast->blocks->infos[fast->block].branch)
			count_inconsistency(fast);
		else
			take_atoms(fast, (struct atoms){ last == source, 1 });
	} while (last < source && fast->block > BLOCK_UNKNOWN);
}

/* For a packet after which the decoder does not know the address. */
static void take_discontinuity(struct fast_decoder *fast, enum packet_kind kind)
{
	fast_lose_track(fast);
	if (kind == PACKET_TRACE_ON)
		run_log_trace_on(fast->locator->log);
	else
		run_log_lose_track(fast->locator->log, STEP_GAP);
}

void fast_take(struct fast_decoder *fast, const struct scanner *scanner,
	       const struct packet *packet)
{
	u64 address = scanner->recent_addresses[0];

	if (packet->kind == PACKET_ADDRESS) {
		fast_go_to(fast, address);
		run_log_address(fast->locator->log, address);
	} else if (packet->has_timestamp) {
		run_log_timestamp(fast->locator->log, scanner->timestamp);
	} else if (packet->kind < PACKET_TRACE_ON || packet->kind == PACKET_CONTEXT) {
		return;
	} else if (packet->kind <= PACKET_TRANSACTION_FAILED || !scanner->has_context) {
		take_discontinuity(fast, packet->kind);
	} else if (packet->kind == PACKET_ATOMS) {
		take_atoms(fast, packet->atoms);
	} else if (packet->kind == PACKET_EXCEPTION) {
		take_exception(fast, address, packet);
	} else {
		take_source_address(fast, address);
	}
}
