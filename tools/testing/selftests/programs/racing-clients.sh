#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# usage: racing-clients.sh STOP_FILE
#
# Runs three loops of profcollectctl commands at once, until STOP_FILE exists. Prints the name of
# each command that succeeds. A drain fails while another loop's drain is running.
try() {
	profcollectctl "$@" > /dev/null 2>&1 && echo "$1"
}

for client in 1 2 3; do
	until [ -e "$1" ]; do
		try drain
		try filter "/bin/$client|busy"
		try status
	done &
done
wait
