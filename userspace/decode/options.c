// SPDX-License-Identifier: GPL-2.0
#include "decode/options.h"

bool binary_is_excluded(const struct exclusions *exclusions, const struct binary *binary)
{
	if (exclusions->kept_build &&
	    !build_id_has_prefix(&binary->build_id, exclusions->kept_build))
		return true;
	return exclusions->kept_binaries &&
	       regexec(exclusions->kept_binaries, binary->path, 0, NULL, 0);
}

bool maps_chosen_binary(const struct exclusions *exclusions, const struct capture *capture)
{
	g_autoptr(GList) binaries = NULL;

	if (exclusions->kept_binaries || exclusions->kept_build)
		binaries = spaces_list_binaries(capture->spaces);
	for (GList *each = binaries; each; each = each->next)
		if (!binary_is_excluded(exclusions, each->data))
			return true;
	return false;
}

bool thread_is_excluded(const struct exclusions *exclusions, const struct capture *capture,
			const struct thread *thread)
{
	if (exclusions->recorder && capture->recorder_pid && thread->pid == capture->recorder_pid)
		return true;
	return exclusions->processes && !regexec(exclusions->processes, thread->comm, 0, NULL, 0);
}
