#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# usage: expect-refusal.sh KEYWORD MODULE...
#
# Each module must refuse to trace, say why with KEYWORD, and sample instead.
set -eu
keyword=$1
shift
modprobe lz4
for module; do
	echo "# $module"
	insmod "$module" enabled=0 sampling_period=50
	profcollectctl once > /dev/null
	profcollectctl status --json |
		jq -e ".provider == \"sampling\" and (.etm_reason | startswith(\"$keyword: \")) and
			.stats.bytes_captured == 0 and .stats.windows_manual == 1" > /dev/null
	rmmod profcollect
done
