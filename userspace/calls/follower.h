/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Decodes captures in order, and follows the calls of their threads. A thread keeps its stack from
 * one window of a recording to the next, even in another file.
 *
 *	sources -> runs -> run order -> threads -> call stacks -> contexts and call events
 */
#ifndef CALLS_FOLLOWER_H
#define CALLS_FOLLOWER_H

#include "calls/options.h"
#include "calls/sources.h"

struct follower;

/* The arguments must outlive the result. */
struct follower *follower_new(const struct call_options *options, enum decoder decoder,
			      struct images *images, const struct exclusions *exclusions);
/*
 * Gives the consumer its last events, warns of stacks that could not be followed, and frees
 * @follower. Returns the consumer's error.
 */
int follower_close(struct follower *follower);

int follower_decode(struct follower *follower, const struct capture *capture,
		    const struct capture_counts *counts);
/*
 * Returns the contexts that have been counted since the last call, multiplied by @factor, or NULL if
 * there are none. The caller frees them with stacks_free().
 */
struct stacks *follower_take_contexts(struct follower *follower, double factor);

#endif /* CALLS_FOLLOWER_H */
