/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Remembers which windows "report --new" and "upload" have each sent. A profile that has been sent is
 * never folded with one that has not, so each profile has been sent either whole or not at all. The
 * caller of these functions holds the output lock.
 */
#ifndef STORE_SENT_H
#define STORE_SENT_H

#include "profile/profile.h"
#include "store/store.h"

enum channel { CHANNEL_NEW_REPORTS, CHANNEL_UPLOAD, NR_CHANNELS };

/* Sets @sent, which the caller frees, to a set of windows. */
int sent_load(const struct store *store, enum channel channel, GTree **sent);
/* Stages @sent, and adds the step that puts it in place to the journal's @steps. */
int sent_stage(const struct store *store, enum channel channel, GTree *sent, GString *steps);
int sent_forget_all(const struct store *store);

/* For these two, @profile is that of the file @name, or NULL if the file is not a profile. */
bool sent_includes(GTree *sent, const char *name, const struct profile *profile);
void sent_add(GTree **sent, const char *name, const struct profile *profile);

#endif /* STORE_SENT_H */
