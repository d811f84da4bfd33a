/* SPDX-License-Identifier: GPL-2.0 */
/* Lists, reads and writes the module's knobs and counters in sysfs. */
#ifndef KERNEL_KNOBS_H
#define KERNEL_KNOBS_H

#include "util/util.h"

#define KNOBS_DIR "/sys/kernel/profcollect"
#define NOT_PERMITTED "not permitted; run this as root (it needs CAP_SYS_ADMIN)"

struct knob {
	char *name;
	char *value;
};

bool module_loaded(void);
/* Returns whether the module is loaded and the caller may write its knobs. */
bool module_permitted(void);
/* Fails with -ENOENT, and says how to load the module, if the module is not loaded. */
int module_require(void);

/*
 * Allocate an array of struct knob, sorted by name: the writable knobs, or the
 * counters in stats/.
 */
int knobs_list(GArray **knobs);
int knobs_list_stats(GArray **stats);

/* @name is a knob, "state" or "stats/NAME". The caller frees @value, which has no newline. */
int knob_read(const char *name, char **value);
/* Reads a knob whose value knob_parse_u64() accepts. */
int knob_read_u64(const char *name, u64 *value);
int knob_write(const char *name, const char *value);

/* Parses a decimal number with an optional K, M or G. Returns false if @text is anything else. */
bool knob_parse_u64(const char *text, u64 *value);

#endif /* KERNEL_KNOBS_H */
