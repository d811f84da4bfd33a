#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Triggers exec and app-launch windows until it is killed.
while :; do
	busy launch 1
done
