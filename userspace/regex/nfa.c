// SPDX-License-Identifier: GPL-2.0
/*
 * The automaton is built backwards, from the match node. Each add_*() function takes the index
 * of the node that follows its term, and returns the index of the term's first node, so only
 * loops need to be patched afterwards. A function that is given a negative errno in place of
 * an index returns an error too, so one check at the end is enough.
 */
#include "regex/nfa.h"

/* Repeating an empty group adds no node, so the number of terms visited needs its own limit. */
#define VISITS_MAX (4 * NFA_NODES_MAX)

struct builder {
	GArray *nodes;
	int visits;
};

static int add_term(struct builder *builder, const struct term *term, int next);

static int add_node(struct builder *builder, enum node_kind kind, const struct term *term, int next)
{
	struct node node = { .kind = kind, .next = next, .bytes = term->bytes };

	if (next < 0 || builder->nodes->len == NFA_NODES_MAX)
		return -E2BIG;
	g_array_append_val(builder->nodes, node);
	return builder->nodes->len - 1;
}

static int add_fork(struct builder *builder, const struct term *term, int next, int other)
{
	int fork = other < 0 ? other : add_node(builder, NODE_FORK, term, next);

	if (fork >= 0)
		g_array_index(builder->nodes, struct node, fork).other = other;
	return fork;
}

static int add_sequence(struct builder *builder, const struct term *term, int next)
{
	for (const struct term *child = term->last_child; child; child = child->previous)
		next = add_term(builder, child, next);
	return next;
}

static int add_choice(struct builder *builder, const struct term *term, int next)
{
	const struct term *child = term->last_child;
	int entry = add_term(builder, child, next);

	while ((child = child->previous))
		entry = add_fork(builder, term, add_term(builder, child, next), entry);
	return entry;
}

/* Adds "x+", or "x*" if the minimum count is 0. */
static int add_loop(struct builder *builder, const struct term *term, int next)
{
	int fork = add_fork(builder, term, next, next);
	int body = add_term(builder, term->last_child, fork);

	if (body < 0)
		return body;
	g_array_index(builder->nodes, struct node, fork).other = body;
	return term->min ? body : fork;
}

/* Expands "x{2,4}" to "xx(x(x)?)?", and "x{2,}" to "xx+". */
static int add_repeat(struct builder *builder, const struct term *term, int next)
{
	int entry = next, required = term->min;

	if (term->max == REPEAT_UNBOUNDED) {
		entry = add_loop(builder, term, next);
		required--;
	}
	for (int i = term->min; i < term->max; i++)
		entry = add_fork(builder, term, add_term(builder, term->last_child, entry), next);
	for (int i = 0; i < required; i++)
		entry = add_term(builder, term->last_child, entry);
	return entry;
}

static int add_term(struct builder *builder, const struct term *term, int next)
{
	if (next < 0 || ++builder->visits > VISITS_MAX)
		return -E2BIG;

	switch (term->kind) {
	case TERM_BEGIN:
		return add_node(builder, NODE_BEGIN, term, next);
	case TERM_END:
		return add_node(builder, NODE_END, term, next);
	case TERM_SEQUENCE:
		return add_sequence(builder, term, next);
	case TERM_CHOICE:
		return add_choice(builder, term, next);
	case TERM_REPEAT:
		return add_repeat(builder, term, next);
	default:
		return add_node(builder, NODE_BYTE, term, next);
	}
}

static int build(struct nfa *nfa, const struct term *root)
{
	struct builder builder = { .nodes = g_array_new(false, false, sizeof(struct node)) };

	nfa->start = add_term(&builder, root, add_node(&builder, NODE_MATCH, root, NFA_MATCH));
	nfa->nr_nodes = builder.nodes->len;
	nfa->nodes = (void *)g_array_free(builder.nodes, false);
	if (nfa->start < 0)
		return fail(E2BIG,
			    "the regex is too large: its repetitions expand past %d elements",
			    NFA_NODES_MAX);
	return 0;
}

int nfa_compile(struct nfa *nfa, const char *regex)
{
	struct syntax syntax;
	int err;

	*nfa = (struct nfa){};
	err = syntax_parse(&syntax, regex) ?: build(nfa, syntax.root);
	syntax_release(&syntax);
	return err;
}

void nfa_release(struct nfa *nfa)
{
	g_free(nfa->nodes);
}
