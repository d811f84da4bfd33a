/* SPDX-License-Identifier: GPL-2.0 */
/* Turns a window's samples into call stacks, and into counts of their program counters. */
#ifndef LOAD_SAMPLED_H
#define LOAD_SAMPLED_H

#include "load/options.h"
#include "load/tally.h"

int sampled_decode(const struct capture *capture, const struct load_options *options,
		   struct tally *tally);

#endif /* LOAD_SAMPLED_H */
