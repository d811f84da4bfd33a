/* SPDX-License-Identifier: GPL-2.0 */
/* Notes when a window and its losses happened, for the outputs that have a timeline. */
#ifndef LOAD_TIMELINE_H
#define LOAD_TIMELINE_H

#include "input/capture.h"
#include "profile/profile.h"

void timeline_add_window(struct profile *profile, const struct capture *capture);

#endif /* LOAD_TIMELINE_H */
