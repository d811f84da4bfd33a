#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Runs two programs that have different code at the same addresses, at the same time.
counted-fixed work 300 sleep 200 work 600 &
counted-twin work 1200
wait
