#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Samples two "busy" processes with profcollectctl, into ours/, and with perf, into perf.txt. Both
# sample the same run, because the cost of a system call under emulation varies between runs.
set -e

if [ "${1-}" = workload ]; then
	busy split 4000 &
	busy split 4000
	wait
	exit
fi

modprobe profcollect enabled=0
# The kernel lowers the maximum sample rate when interrupts are slow, but never below one sample per
# tick. 200 Hz is under that floor.
profcollectctl profile -f 200 -n busy -o ours -- \
	perf record -qBN --no-bpf-event -g -F 200 -o /tmp/perf.data -- "$0" workload
# Unless perf also sorts by comm, it filters each symbol by the comm of the symbol's first sample.
perf report -i /tmp/perf.data --stdio --comm busy --percentage relative --no-children -g none \
	--sort symbol,comm > perf.txt
