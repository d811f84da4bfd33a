#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Traces "phases" in a manual window, into whole.etmtrace. Then does so again with a window_limit of
# a tenth of that file, into tenth.etmtrace.
set -e
knobs=/sys/kernel/profcollect

# usage: trace_phases WINDOW_LIMIT FILE
trace_phases() {
	echo "$1" > $knobs/window_limit
	echo 600000 > $knobs/sampling_period
	profcollectctl once > /tmp/path &
	until grep -q ^recording $knobs/state; do sleep 0.1; done
	phases 400000
	echo 1 > $knobs/sampling_period
	wait
	mv "$(tail -n 1 /tmp/path)" "$2"
}

modprobe profcollect enabled=0
trace_phases 0 whole.etmtrace
trace_phases $(($(stat -c %s whole.etmtrace) / 10)) tenth.etmtrace
