# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
# Bash completion for profcollectctl. Commands and options are read from the program's help, and
# knobs from sysfs, so that the completions are always up to date.

_profcollectctl_words() {
	local program=$1 command=${COMP_WORDS[1]}

	if ((COMP_CWORD == 1)); then
		"$program" help | sed -n 's/^  \([a-z]\+\) .*/\1/p'
	elif [[ $2 = -* ]]; then
		"$program" "$command" --help | sed -n 's/^  \(-., \)\?\(--[a-z-]\+\).*/\2/p'
	elif [[ $COMP_CWORD = 2 && $command = config ]]; then
		find /sys/kernel/profcollect -maxdepth 1 -type f -printf '%f\n'
	elif [[ $COMP_CWORD = 2 && $command = list ]]; then
		echo hw sw etm
	fi 2> /dev/null
}

_profcollectctl() {
	mapfile -t COMPREPLY < <(compgen -W "$(_profcollectctl_words "$1" "$2")" -- "$2")
}

complete -o default -F _profcollectctl profcollectctl
