/* SPDX-License-Identifier: GPL-2.0 */
/* Converts knobs and counters to JSON, for "config" and "status". */
#ifndef CLI_CONFIG_H
#define CLI_CONFIG_H

#include "cli/command.h"
#include "util/json.h"

/* Returns a new object from an array of struct knob. Numbers and sizes become JSON numbers. */
json_t *knobs_to_json(const GArray *knobs);

#endif /* CLI_CONFIG_H */
