/* SPDX-License-Identifier: GPL-2.0 */
/* ViewInst, the filter that decides which instructions a trace unit traces. */
#ifndef BOARD_VIEW_H
#define BOARD_VIEW_H

#include <stdbool.h>
#include <stdint.h>

#define NR_COMPARATORS 8

/* The uint8_t fields are bit masks of exception levels, of comparator pairs and of comparators. */
struct view {
	bool enabled;
	bool started; /* the state of the start/stop logic */
	uint8_t excluded_levels;
	uint8_t include_pairs, exclude_pairs;
	uint8_t start_comparators, stop_comparators;
	struct {
		uint64_t address;
		uint8_t excluded_levels;
	} comparators[NR_COMPARATORS];
};

bool view_includes(const struct view *view, uint64_t address, unsigned int el);
/*
 * Updates the start/stop logic for the instructions in [@start, @end). Returns the address of the
 * first instruction that the filter includes, or @end if it includes none.
 */
uint64_t view_execute(struct view *view, uint64_t start, uint64_t end, unsigned int el);

#endif
