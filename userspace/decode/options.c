// SPDX-License-Identifier: GPL-2.0
#include "decode/options.h"

bool binary_is_excluded(const struct exclusions *exclusions, const struct binary *binary)
{
	return exclusions->kept_binaries &&
	       regexec(exclusions->kept_binaries, binary->path, 0, NULL, 0);
}

bool thread_is_excluded(const struct exclusions *exclusions, const struct capture *capture,
			const struct thread *thread)
{
	if (exclusions->recorder && capture->recorder_pid && thread->pid == capture->recorder_pid)
		return true;
	return exclusions->processes && !regexec(exclusions->processes, thread->comm, 0, NULL, 0);
}
