/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Counts each step in each calling context. A context is a thread, and the places of the calls that
 * are on its stack. Each counter is linked to the counters that came after it, so that a step which
 * has run in its context before needs no lookup.
 */
#ifndef CALLS_CONTEXT_TREE_H
#define CALLS_CONTEXT_TREE_H

#include "calls/places.h"
#include "decode/steps.h"
#include "profile/stacks.h"

/* Counters take about 40 bytes each. Past this many, new contexts are not told apart. */
#define COUNTERS_MAX (8 << 20)

struct counter {
	u64 count;
	u32 step;
	u32 context;
	u32 next[2]; /* the counter that last followed this one, by the low bit of its step */
	u32 callee; /* for a call, the context that it enters, or 0 until that is known */
};

struct context_tree {
	struct counter *counters; /* the first is no step's, and can start any walk */
	bool was_full;

	/* Private. */
	u32 nr_counters;
	u32 *index; /* an open-addressing table of counters, at most half full */
	unsigned int index_bits;
	GArray *contexts;
	struct counts children; /* (context, place) -> context */
	struct stacks *threads; /* each thread's context is known by its node here */
};

void context_tree_init(struct context_tree *tree);
void context_tree_clear(struct context_tree *tree);

/*
 * Returns the context of @thread with no callers. Contexts are never 0. Threads with the same names
 * share their contexts, so that a program takes no more memory for being run again.
 */
u32 context_tree_thread(struct context_tree *tree, const struct call_thread *thread);
/* Returns the context of a function that @place calls in @context. @place may be a label. */
u32 context_tree_callee(struct context_tree *tree, u32 context, u32 place);

/* The slow case of context_tree_next(). */
u32 context_tree_link(struct context_tree *tree, u32 previous, u32 context, u32 step);

/* Returns the counter of @step in @context. Any counter will do as @previous, but is slower. */
static inline u32 context_tree_next(struct context_tree *tree, u32 previous, u32 context, u32 step)
{
	u32 next = tree->counters[previous].next[step % 2];
	const struct counter *counter = &tree->counters[next];

	return likely(counter->step == step && counter->context == context) ?
		       next :
		       context_tree_link(tree, previous, context, step);
}

/*
 * Returns the counts, multiplied by @factor, in the form of a profile's contexts, or NULL if there
 * are none. Empties the tree, so every context and counter becomes invalid.
 */
struct stacks *context_tree_take(struct context_tree *tree, const struct steps *steps,
				 const struct places *places, double factor);

#endif /* CALLS_CONTEXT_TREE_H */
