/* SPDX-License-Identifier: GPL-2.0 */
/* Adds a window, its losses and its processes to a profile's timeline. */
#ifndef LOAD_TIMELINE_H
#define LOAD_TIMELINE_H

#include "input/capture.h"
#include "profile/profile.h"

void timeline_add_window(struct profile *profile, const struct capture *capture);

#endif /* LOAD_TIMELINE_H */
