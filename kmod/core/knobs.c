// SPDX-License-Identifier: GPL-2.0
#include <linux/bitops.h>
#include <linux/ctype.h>
#include <linux/kstrtox.h>
#include <linux/sizes.h>
#include <linux/string.h>

#include "core/knobs.h"

struct pc_knobs pc_knobs = {
	.enabled = 1,
	.collection_interval = 600,
	.sampling_period = 500,
	.exec_trace_freq = 2,
	.applaunch_trace_freq = 2,
	.trigger_cooldown = 30,
	.max_trace_limit = SZ_512M,
	.ring_limit = SZ_64M,
	.sink_buffer_size = SZ_4M,
	.flush_period = 100,
	.sample_frequency = 100,
};

u64 pc_knobs_sink_bit(const char *name)
{
	size_t prefix = str_has_prefix(name, PC_SINK_PREFIX);
	u8 index;

	if (!prefix || !isdigit(name[prefix]) || kstrtou8(name + prefix, 10, &index))
		return 0;
	return index < BITS_PER_TYPE(u64) ? BIT_ULL(index) : 0;
}
