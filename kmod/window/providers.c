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

static int open_no_etm(u32 frequency, const char **why)
{
	return no_etm(why);
}

static const struct pc_provider pc_etm_provider = {
	.id = PROFCOLLECT_PROVIDER_ETM,
	.check = no_etm,
	.open = open_no_etm,
};
#endif

/* In order of preference. */
static const struct pc_provider *const providers[] = { &pc_etm_provider, &pc_sampling_provider };

static const struct pc_provider *first_that_works(u64 wanted, bool open, u32 frequency,
						  const char **why)
{
	int err = -ENODEV;

	/* Fall back only if a provider cannot work on this machine, and not if it is just busy. */
	for (size_t i = 0; i < ARRAY_SIZE(providers) && err == -ENODEV; i++) {
		if (wanted && wanted != providers[i]->id)
			continue;
		err = open ? providers[i]->open(frequency, why) : providers[i]->check(why);
		if (!err)
			return providers[i];
	}
	return ERR_PTR(err);
}

const struct pc_provider *pc_provider_choose(const char **why)
{
	return first_that_works(pc_knob(provider), false, 0, why);
}

const struct pc_provider *pc_provider_open(enum profcollect_provider wanted, u32 frequency,
					   const char **why)
{
	return first_that_works(wanted ?: pc_knob(provider), true,
				frequency ?: pc_knob(sample_frequency), why);
}

int pc_provider_put_status(struct sk_buff *skb)
{
	const char *why;
	int err = 0;

	if (pc_etm_provider.check(&why))
		err = nla_put_string(skb, PROFCOLLECT_A_ETM_REASON, why);
	for (size_t i = 0; i < ARRAY_SIZE(providers) && !err; i++)
		if (providers[i]->put_status)
			err = providers[i]->put_status(skb);
	return err;
}
