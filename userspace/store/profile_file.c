// SPDX-License-Identifier: GPL-2.0
#include "store/profile_file.h"

#include "export/branch_list.h"

struct profile *profile_file_load(const struct store *store, const char *name,
				  const struct load_options *options)
{
	g_autofree char *path = store_path(store, name);
	struct profile *profile;

	return load_profile(path, options, &profile) ? NULL : profile;
}

int profile_file_stage(const struct store *store, const struct profile *profile)
{
	FILE *file;
	int err = store_create(store, STAGED_PROFILE, &file);

	if (err)
		return err;
	branch_list_write(profile, file);
	return store_finish(store, STAGED_PROFILE, file);
}
