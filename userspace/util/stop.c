// SPDX-License-Identifier: GPL-2.0
#include "util/stop.h"

#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

static const int signals[] = { SIGINT, SIGTERM, SIGHUP, SIGALRM };
static struct sigaction old_actions[ARRAY_SIZE(signals)];
static volatile sig_atomic_t requested;
static int event = -1;

static void request_stop(int number)
{
	int saved_errno = errno;

	if (!requested || number == SIGALRM)
		alarm(1);
	requested = true;
	eventfd_write(event, 1);
	errno = saved_errno;
}

int stop_catch_signals(void)
{
	sigset_t caught;

	if (event >= 0)
		return event;
	event = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
	if (event < 0)
		return fail_errno("cannot wait for signals");
	sigemptyset(&caught);
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		const struct sigaction action = {
			.sa_handler = request_stop,
			.sa_flags = signals[i] == SIGALRM ? 0 : SA_RESTART,
		};

		sigaction(signals[i], NULL, &old_actions[i]);
		/* Obey nohup. */
		if (signals[i] == SIGHUP && old_actions[i].sa_handler == SIG_IGN)
			continue;
		sigaction(signals[i], &action, NULL);
		sigaddset(&caught, signals[i]);
	}
	sigprocmask(SIG_UNBLOCK, &caught, NULL);
	return event;
}

void stop_release_signals(void)
{
	if (event < 0)
		return;
	/* SIGALRM is restored last, so that the timer cannot be started again. */
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		if (signals[i] == SIGALRM)
			alarm(0);
		sigaction(signals[i], &old_actions[i], NULL);
	}
	close(event);
	event = -1;
	requested = false;
}

bool stop_requested(void)
{
	return requested;
}
