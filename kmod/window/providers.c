// SPDX-License-Identifier: GPL-2.0
#include <net/netlink.h>

#include "core/knobs.h"
#include "sampling/sampling.h"
#include "uapi/profcollect_netlink.h"
#include "window/providers.h"

#ifdef HAVE_ETM
#include "etm/etm.h"
#else
static int no_etm(const char **why)
{
	if (IS_ENABLED(ETM_LAYOUT_IS_UNKNOWN))
		*why = "unsupported: the module's build could not read the layout of the CoreSight drivers";
	else
		*why = "no-driver: this kernel was built without the ETMv4 driver";
	return -ENODEV;
}

static int open_no_etm(const struct pc_provider_options *options, const char **why)
{
	return no_etm(why);
}

static const struct pc_provider pc_etm_provider = {
	.id = PROFCOLLECT_PROVIDER_ETM,
	.check = no_etm,
	.open = open_no_etm,
};
#endif

/* Trace that is busy for a moment is not worth replacing with samples. */
#define FAILURES_BEFORE_SAMPLING 3

/* How often in a row trace has failed to start, up to the limit above. Only the worker writes it. */
static unsigned int nr_failures;

static bool falls_back(u64 wanted, int err)
{
	return !wanted && (err == -ENODEV || READ_ONCE(nr_failures) == FAILURES_BEFORE_SAMPLING);
}

const struct pc_provider *pc_provider_choose(const char **problem)
{
	u64 wanted = pc_knob(provider);
	const char *why;
	int err;

	*problem = NULL;
	if (wanted != PROFCOLLECT_PROVIDER_SAMPLING) {
		err = pc_etm_provider.check(&why);
		if (!err)
			return &pc_etm_provider;
		/* Having no trace hardware is no problem if samples will do. */
		if (wanted || err != -ENODEV)
			*problem = why;
		if (!falls_back(wanted, err))
			return ERR_PTR(err);
	}
	err = pc_sampling_provider.check(&why);
	if (!err)
		return &pc_sampling_provider;
	*problem = why;
	return ERR_PTR(err);
}

int pc_provider_start(enum profcollect_provider wanted,
		      int (*start)(const struct pc_provider *provider, void *context),
		      void *context)
{
	wanted = wanted ?: pc_knob(provider);
	if (wanted != PROFCOLLECT_PROVIDER_SAMPLING) {
		int err = start(&pc_etm_provider, context);
		bool samples = err && falls_back(wanted, err);

		if (err != -ENODEV)
			WRITE_ONCE(nr_failures, err ? min_t(unsigned int, nr_failures + 1,
							    FAILURES_BEFORE_SAMPLING) :
						      0);
		if (!samples)
			return err;
	}
	return start(&pc_sampling_provider, context);
}

int pc_provider_put_status(struct sk_buff *skb)
{
	const char *why;
	int err = 0;

	if (pc_etm_provider.check(&why))
		err = nla_put_string(skb, PROFCOLLECT_A_ETM_REASON, why);
	if (!err && pc_etm_provider.put_status)
		err = pc_etm_provider.put_status(skb);
	return err ?: pc_sampling_provider.put_status(skb);
}
