#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# usage: function-bounds.sh MODULE FUNCTION
#
# Prints the address of a function in a kernel module, and then the address of the next symbol.
grep -F "[$1]" /proc/kallsyms | sort | grep -wA 1 "$2" | sed 's/ .*//; s/^/0x/' | grep .
