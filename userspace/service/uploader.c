// SPDX-License-Identifier: GPL-2.0
#include "service/uploader.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/machine.h"
#include "util/stop.h"

#define LOCK_PAUSE_SECONDS 2
#define FIRST_PAUSE_SECONDS 2
#define LONGEST_PAUSE_SECONDS 3600

/* The jitter keeps a fleet from coming back all at once after an outage. */
static void take_result(struct uploader *uploader, int err)
{
	unsigned int seconds = LOCK_PAUSE_SECONDS;

	if (!err) {
		uploader->pause = 0;
		seconds = uploader->period;
	} else if (err != -EWOULDBLOCK) {
		uploader->pause =
			CLAMP(2 * uploader->pause, FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS);
		seconds = uploader->pause;
	}
	uploader->child = 0;
	uploader->has_work |= err != 0;
	uploader->not_before = g_get_monotonic_time() + with_jitter(seconds);
}

static void start_child(struct uploader *uploader, const struct store *store,
			const struct load_options *options)
{
	const struct upload upload = { uploader->url, .nr_attempts = 1, .never_waits = true };

	uploader->has_work = false;
	uploader->child = fork_tied_to_parent();
	if (!uploader->child) {
		int result;

		stop_release_signals();
		result = upload_run(&upload, store, options);
		_exit(-MIN(result, 0));
	}
	if (uploader->child < 0)
		take_result(uploader, -EIO);
}

s64 uploader_update(struct uploader *uploader, const struct store *store,
		    const struct load_options *options)
{
	int status;

	if (!uploader->url)
		return 0;
	if (uploader->child && waitpid(uploader->child, &status, WNOHANG) > 0)
		take_result(uploader, WIFEXITED(status) ? -WEXITSTATUS(status) : -EINTR);
	if (!uploader->child && uploader->has_work &&
	    g_get_monotonic_time() >= uploader->not_before)
		start_child(uploader, store, options);
	return !uploader->child && uploader->has_work ? uploader->not_before : 0;
}

void uploader_stop(struct uploader *uploader)
{
	if (uploader->child && !kill(uploader->child, SIGKILL))
		waitpid(uploader->child, NULL, 0);
	uploader->child = 0;
}
