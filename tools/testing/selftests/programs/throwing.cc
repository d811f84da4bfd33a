// SPDX-License-Identifier: GPL-2.0
// build: -static-libstdc++
/* Throws C++ exceptions. calls_test.c has the stacks that it must give. */
#include "marks.h"

struct guard {
	__attribute__((noipa)) ~guard()
	{
		mark();
		no_tail_call();
	}
};

KEPT void t_throw(int value)
{
	throw value;
}

KEPT void t_clean_up()
{
	guard cleans_up;

	t_throw(1);
}

KEPT void t_rethrow()
{
	try {
		t_clean_up();
	} catch (int) {
		mark();
		throw;
	}
}

/* Only the call at depth 1 catches, so the innermost call of this function is the wrong one. */
KEPT void t_recurse(int depth)
{
	if (depth == 3) {
		t_rethrow();
	} else if (depth != 1) {
		t_recurse(depth + 1);
	} else {
		try {
			t_recurse(depth + 1);
		} catch (int) {
			mark();
		}
	}
	no_tail_call();
}

int main()
{
	for (int i = 0; i < 3; i++) {
		t_recurse(0);
		mark();
	}
	return 0;
}
