#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# usage: ls-pipeline.sh LS_ARGUMENT...
#
# A workload of several real programs that run at the same time.
# shellcheck disable=SC2012 # the listing is only something to work on
ls "$@" | sort | gzip | wc
