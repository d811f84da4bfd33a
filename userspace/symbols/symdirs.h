/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Lookups in the directory trees that --symdir names. The first lookup by build ID or by name
 * indexes the trees. Lookups may be made from any thread.
 */
#ifndef SYMBOLS_SYMDIRS_H
#define SYMBOLS_SYMDIRS_H

#include "profile/binary.h"

struct symdirs;

struct symdirs *symdirs_new(void);
void symdirs_free(struct symdirs *dirs);
/* Adds a tree, or reports why it cannot be read. Call this before the first lookup. */
int symdirs_add(struct symdirs *dirs, const char *dir);

/*
 * Each lookup appends newly allocated paths to @paths, best first. This one finds the ELF
 * files that have the build ID @id.
 */
void symdirs_by_build_id(struct symdirs *dirs, const struct build_id *id, GPtrArray *paths);
/*
 * Appends @path under each tree, then the base name of @path at the top of each tree. These
 * paths are not checked, and may not exist.
 */
void symdirs_by_path(struct symdirs *dirs, const char *path, GPtrArray *paths);
/*
 * Finds the ELF files, at any depth, that have the same base name as @path. The file whose
 * path has the longest suffix in common with @path comes first.
 */
void symdirs_by_name(struct symdirs *dirs, const char *path, GPtrArray *paths);
/*
 * If @path names a member of an archive, appends that member of every archive in the trees: an APK
 * is renamed when it is installed. These paths are not checked either.
 */
void symdirs_by_member(struct symdirs *dirs, const char *path, GPtrArray *paths);

#endif /* SYMBOLS_SYMDIRS_H */
