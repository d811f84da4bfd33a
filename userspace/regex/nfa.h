/* SPDX-License-Identifier: GPL-2.0 */
/* Compiles a regex to a nondeterministic automaton, by Thompson's construction. */
#ifndef REGEX_NFA_H
#define REGEX_NFA_H

#include "regex/syntax.h"

#define NFA_NODES_MAX 16384
/* The index of the only NODE_MATCH. */
#define NFA_MATCH 0

enum node_kind { NODE_MATCH, NODE_BYTE, NODE_BEGIN, NODE_END, NODE_FORK };

struct node {
	enum node_kind kind;
	u16 next;
	u16 other; /* the second successor of a NODE_FORK */
	struct byte_set bytes; /* the bytes that a NODE_BYTE consumes */
};

struct nfa {
	struct node *nodes;
	int nr_nodes;
	int start;
};

/* Returns the same errors as syntax_parse(). Call nfa_release() even after a failure. */
int nfa_compile(struct nfa *nfa, const char *regex);
void nfa_release(struct nfa *nfa);

#endif /* REGEX_NFA_H */
