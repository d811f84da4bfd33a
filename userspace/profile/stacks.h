/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Sampled call stacks, as one tree. From the root, a path names a process, then
 * perhaps a thread, then the frames from the outermost. It needs no binary at
 * hand, so it can be symbolized anywhere.
 */
#ifndef PROFILE_STACKS_H
#define PROFILE_STACKS_H

#include "profile/binary.h"
#include "profile/counts.h"
#include "profile/timeline.h"

/* Profiles store these numbers: append only. */
enum site_kind {
	SITE_PROCESS, /* a name and, unless it was stored, a PID */
	SITE_THREAD, /* a name and a TID */
	SITE_CODE, /* a file offset in a binary; for a caller, within the call */
	SITE_LINK, /* the same, but a caller only if the code below it had made no frame */
	SITE_KERNEL, /* a function's name */
	SITE_LABEL, /* a name that stands for frames that are not known */
	NR_SITE_KINDS,
};

struct site {
	enum site_kind kind;
	const struct binary *binary; /* for SITE_CODE and SITE_LINK, else NULL */
	const char *name; /* NULL for those two */
	u64 number;
};

/* Profiles store these numbers: append only. */
enum weight { WEIGHT_SAMPLES, WEIGHT_NANOSECONDS, WEIGHT_CYCLES, NR_WEIGHTS };

struct node {
	u32 parent; /* always below the node's own index */
	u32 site;
	u64 weights[NR_WEIGHTS]; /* of the stacks that end here */
};

#define STACKS_ROOT 0
/* In place of a node: the stacks through it are left out. */
#define STACKS_DROPPED UINT32_MAX

struct stacks {
	GArray *nodes; /* struct node; the root has no site */
	GPtrArray *sites; /* struct site, each once */
	struct timeline timeline;

	struct counts children; /* by parent and site */
	GHashTable *site_indexes;
	GHashTable *binaries;
	GStringChunk *names;
};

struct stacks *stacks_new(void);
void stacks_free(struct stacks *stacks);

/* The index of the tree's own copy of @site. */
u32 stacks_add_site(struct stacks *stacks, const struct site *site);
/* The node under @parent for the site of that index, added if it is new. */
u32 stacks_add_node(struct stacks *stacks, u32 parent, u32 site);
/* Both of those. */
u32 stacks_descend(struct stacks *stacks, u32 parent, const struct site *site);
void stacks_add_weights(struct stacks *stacks, u32 node, const u64 *weights, u64 factor);

static inline const struct node *stacks_node(const struct stacks *stacks, u32 node)
{
	return &g_array_index(stacks->nodes, struct node, node);
}

static inline const struct site *stacks_site(const struct stacks *stacks, u32 node)
{
	return stacks->sites->pdata[stacks_node(stacks, node)->site];
}

/* 0 if @stacks is NULL. */
u64 stacks_total(const struct stacks *stacks, enum weight weight);
/* The samples in and under each node, for the caller to free. */
u64 *stacks_inclusive(const struct stacks *stacks);

/*
 * Says which node of @to takes the place of @from's @node, whose parent became
 * @parent: one that it adds, or @parent itself, or STACKS_DROPPED.
 */
typedef u32 (*stacks_map_fn)(void *context, struct stacks *to, u32 parent,
			     const struct stacks *from, u32 node);

/* Adds @from's weights times @factor, and its history once. Without @place, each keeps its own. */
void stacks_copy(struct stacks *to, const struct stacks *from, u64 factor, stacks_map_fn place,
		 void *context);
/* The same, where either may be NULL. */
void stacks_merge(struct stacks **stacks, const struct stacks *other, u64 factor);

#endif /* PROFILE_STACKS_H */
