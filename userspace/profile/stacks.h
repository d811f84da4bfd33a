/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Sampled call stacks, merged into one tree. A path from the root consists of a process,
 * optionally a thread, and then the frames, outermost first. Building the tree needs no
 * binaries, so the tree can be symbolized later, on any machine.
 *
 * The calling contexts of trace use the same tree. Its frames are then only the callers, and each
 * node has counts in place of weights.
 */
#ifndef PROFILE_STACKS_H
#define PROFILE_STACKS_H

#include "profile/binary.h"
#include "profile/count_kind.h"
#include "profile/counts.h"
#include "profile/timeline.h"

/* These values are stored in profiles, so add new ones only at the end. */
enum site_kind {
	SITE_PROCESS, /* @name, and a PID in @number; the PID is 0 in a stored profile */
	SITE_THREAD, /* @name, and a TID in @number */
	SITE_CODE, /* @binary, and a file offset in @number; for a caller, inside the call */
	/*
	 * Like SITE_CODE, but from the link register. The site is a real caller only if the
	 * sampled function had no stack frame.
	 */
	SITE_LINK,
	SITE_KERNEL, /* @name of a kernel function */
	SITE_LABEL, /* @name of a placeholder for frames that are unknown or omitted */
	SITE_GENERATED, /* @name of a function that was compiled at run time */
	SITE_UNWOUND, /* like SITE_CODE, but its caller was not found through a frame pointer */
	/* These two are for calling contexts. They have a @binary, and link-time addresses. */
	SITE_CALL, /* the call at @number */
	SITE_COUNT, /* a range or an indirect branch, from @number to @to; never a node's site */
	NR_SITE_KINDS,
};

/* The labels that stand for the outermost frames, and for frames in the middle of a stack. */
#define STACKS_TRUNCATED "[truncated]"
#define STACKS_MISSING_FRAMES "[missing frames]"

/* A calling context keeps this many of its outermost callers, and then STACKS_MISSING_FRAMES. */
#define CONTEXT_DEPTH_MAX 1024

/* What a node stands for: a process, a thread or a frame. Many nodes can share a site. */
struct site {
	enum site_kind kind;
	const struct binary *binary; /* NULL except for SITE_CODE, and the kinds that are like it */
	const char *name; /* NULL if there is a @binary */
	u64 number;
	/* Only for SITE_COUNT. @number and @to are the key of a profile's count of that kind. */
	u64 to;
	u32 instructions;
	enum count_kind counts_as;
};

/* These values are stored in profiles, so add new ones only at the end. */
enum weight {
	WEIGHT_SAMPLES,
	/* A sample adds its period to one of these. */
	WEIGHT_NANOSECONDS,
	WEIGHT_CYCLES,
	WEIGHT_EVENTS, /* any other event that perf has sampled */
	NR_WEIGHTS,
};

struct node {
	u32 parent; /* an index that is always lower than the node's own */
	u32 site; /* an index into the tree's sites */
	u32 row; /* of the tree's weights; 0 for the many nodes at which no stack ends */
};

#define STACKS_ROOT 0
/* Returned by a stacks_map_fn to drop a node and every stack that passes through it. */
#define STACKS_DROPPED UINT32_MAX

struct stacks {
	GArray *nodes; /* of struct node; the root has no site */
	GPtrArray *sites; /* of struct site, without duplicates */
	GArray *weights; /* rows of NR_WEIGHTS u64; the first stays 0 */
	struct timeline timeline;
	struct counts counts; /* for contexts: (node, index of a SITE_COUNT) -> executions */

	/* An open-addressed index of the nodes by parent and site, with 2^@children_bits slots. */
	u32 *children;
	unsigned int children_bits;
	GHashTable *site_indexes; /* struct site -> its index in @sites */
	GHashTable *binaries; /* owns the sites' binaries */
	GStringChunk *names; /* owns the sites' names */
};

struct stacks *stacks_new(void);
void stacks_free(struct stacks *stacks);

/* Returns the index of @site in the tree, and adds a copy of @site if it is new. */
u32 stacks_add_site(struct stacks *stacks, const struct site *site);
/* Returns the child of @parent that has the site index @site, and adds the child if it is new. */
u32 stacks_add_node(struct stacks *stacks, u32 parent, u32 site);
/* Calls stacks_add_site(), then stacks_add_node(). */
u32 stacks_add_child(struct stacks *stacks, u32 parent, const struct site *site);
void stacks_add_weights(struct stacks *stacks, u32 node, const u64 *weights, u64 factor);
/* Frees the memory that only adding nodes needs. Adding a node allocates it again. */
void stacks_shrink(struct stacks *stacks);

static inline const struct node *stacks_node(const struct stacks *stacks, u32 node)
{
	return &g_array_index(stacks->nodes, struct node, node);
}

/* Returns the NR_WEIGHTS weights of the stacks that end at @node. */
static inline const u64 *stacks_weights(const struct stacks *stacks, u32 node)
{
	return (const u64 *)stacks->weights->data +
	       (size_t)stacks_node(stacks, node)->row * NR_WEIGHTS;
}

static inline const struct site *stacks_site(const struct stacks *stacks, u32 node)
{
	return stacks->sites->pdata[stacks_node(stacks, node)->site];
}

/* Returns the sum of @weight over all nodes, or 0 if @stacks is NULL. */
u64 stacks_total(const struct stacks *stacks, enum weight weight);
/* Returns the unit of all the periods, or WEIGHT_SAMPLES if they have several units or none. */
enum weight stacks_best_weight(const struct stacks *stacks);
/* Returns the instructions of all the counts, or 0 if @stacks is NULL. */
u64 stacks_instructions(const struct stacks *stacks);
/*
 * Returns an array of the samples, or of the instructions, in each node and its descendants. The
 * caller frees it.
 */
u64 *stacks_inclusive(const struct stacks *stacks);

/*
 * A callback with which stacks_copy() transforms a tree. @node is a node of @from, and @parent
 * is the node of @to to which its parent was mapped. Returns the node of @to to which @node
 * maps: a node that the callback adds, @parent to omit @node alone, or STACKS_DROPPED.
 */
typedef u32 (*stacks_map_fn)(void *context, struct stacks *to, u32 parent,
			     const struct stacks *from, u32 node);

/*
 * Adds the stacks of @from to @to, with their weights and counts multiplied by @factor, and appends the
 * timeline of @from. If @map is NULL, the nodes are copied unchanged.
 */
void stacks_copy(struct stacks *to, const struct stacks *from, u64 factor, stacks_map_fn map,
		 void *context);
/* Adds the counts of @from to @to. @new_nodes maps each node of @from, or has STACKS_DROPPED. */
void stacks_copy_counts(struct stacks *to, const struct stacks *from, u64 factor,
			const u32 *new_nodes);
/* Multiplies the weights and counts by @factor, and rounds them. @stacks may be NULL. */
void stacks_scale(struct stacks *stacks, double factor);
/* Like stacks_copy() with no callback. Both *@stacks and @other may be NULL. */
void stacks_merge(struct stacks **stacks, const struct stacks *other, u64 factor);

#endif /* PROFILE_STACKS_H */
