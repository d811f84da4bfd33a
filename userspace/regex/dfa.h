/* SPDX-License-Identifier: GPL-2.0 */
/* Compiles a regex to a deterministic automaton, which matches a path in one step per byte. */
#ifndef REGEX_DFA_H
#define REGEX_DFA_H

#include "util/util.h"

#define DFA_STATES_MAX 16384

/* The transition table, laid out as bpf/filter.h describes. */
struct dfa {
	u8 classes[256];
	u32 nr_classes;
	u32 nr_states;
	u16 *next;
};

/*
 * Compiles a POSIX extended regex, which may match anywhere in a path. Returns 0 or, with a
 * message, -EINVAL for bad syntax or -E2BIG if a limit is exceeded. Call dfa_release() even
 * after a failure.
 */
int dfa_compile(struct dfa *dfa, const char *regex);
void dfa_release(struct dfa *dfa);

bool dfa_matches(const struct dfa *dfa, const char *path);

#endif /* REGEX_DFA_H */
