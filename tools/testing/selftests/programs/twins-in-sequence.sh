#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Runs two programs that have different code at the same addresses, each in its own process.
counted-fixed work 900
counted-twin work 1200
