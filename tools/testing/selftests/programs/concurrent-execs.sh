#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Runs four loops at once. In each, a process execs a program with other code at the same addresses.
for _ in 1 2 3 4; do
	for _ in $(seq 50); do
		counted-fixed exec counted-twin work 3
	done &
done
wait
