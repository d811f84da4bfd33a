/* SPDX-License-Identifier: GPL-2.0 */
/* Parses a POSIX extended regular expression over bytes into a syntax tree. */
#ifndef REGEX_SYNTAX_H
#define REGEX_SYNTAX_H

#include "util/util.h"

#define REGEX_LENGTH_MAX 4096
#define REGEX_NESTING_MAX 100
#define REGEX_REPEAT_MAX 1000
#define REPEAT_UNBOUNDED (-1)

struct byte_set {
	u64 words[4];
};

static inline bool byte_set_has(const struct byte_set *set, u8 byte)
{
	return set->words[byte / 64] & BIT(byte % 64);
}

enum term_kind { TERM_BYTE, TERM_BEGIN, TERM_END, TERM_SEQUENCE, TERM_CHOICE, TERM_REPEAT };

struct term {
	enum term_kind kind;
	struct byte_set bytes; /* the bytes that a TERM_BYTE matches */
	int min, max; /* the bounds of a TERM_REPEAT; @max may be REPEAT_UNBOUNDED */
	/* Children are linked from last to first, which is the order in which the NFA is built. */
	struct term *last_child, *previous;
};

struct syntax {
	struct term *root;
	GPtrArray *terms; /* owns every term of the tree */
};

/*
 * Returns 0 or, with a message, -EINVAL for bad syntax or -E2BIG if a limit is exceeded. Call
 * syntax_release() even after a failure.
 */
int syntax_parse(struct syntax *syntax, const char *regex);
void syntax_release(struct syntax *syntax);

#endif /* REGEX_SYNTAX_H */
