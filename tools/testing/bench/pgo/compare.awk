# SPDX-License-Identifier: GPL-2.0
# Prints the counts that "compare" measured, and checks them against the targets.

function change(counts, build, base) {
	return 100 * (counts[$1, build] / counts[$1, base] - 1)
}

# What @build saves, in percent of what @peer saves.
function share(counts, program, build, peer,    plain) {
	if (!((program, build) in counts))
		return 0
	plain = counts[program, "plain"]
	return 100 * (plain - counts[program, build]) / (plain - counts[program, peer])
}

function check(title, value, target) {
	printf "%-66s %6.1f%% (target: %d%%)%s\n", title, value, target,
		(value >= target && value > 0 ? "" : " MISSED")
	missed += value < target || value <= 0
}

# Returns the geometric mean of the programs' shares.
function check_shares(title, counts, build, peer, least,    i, value, product) {
	product = 1
	for (i = 0; i < nr_programs; i++) {
		value = share(counts, programs[i], build, peer)
		product *= value > 0 ? value : 0
		if (least)
			check(programs[i] ": " title, value, least)
	}
	return product ^ (1 / nr_programs)
}

function check_mean(title, counts, build, peer, least, target) {
	check("Geometric mean: " title, check_shares(title, counts, build, peer, least), target)
}

BEGIN {
	printf "%-8s %-13s %20s %20s %17s\n", "Program", "Build", "Instructions", "Taken branches", "Text"
}

{
	instructions[$1, $2] = $3
	branches[$1, $2] = $4
	pages[$1, $2] = $5
	text[$1, $2] = $6
	base = $2 ~ /^gcc/ ? "gcc" : "plain"
}

$2 !~ /ordered/ {
	printf "%-8s %-13s %12d %+6.1f%% %12d %+6.1f%% %9d %+6.1f%%\n", $1, $2, $3,
		change(instructions, $2, base), $4, change(branches, $2, base), $6, change(text, $2, base)
}

# The build "tenth" is the mean of the builds from thinned windows.
$2 ~ /^tenth/ {
	nr_tenths[$1]++
	instructions[$1, "tenth"] += ($3 - instructions[$1, "tenth"]) / nr_tenths[$1]
	branches[$1, "tenth"] += ($4 - branches[$1, "tenth"]) / nr_tenths[$1]
}

$2 == "first" {
	programs[nr_programs++] = $1
}

$2 ~ /ours$/ {
	cuts[$1 " " $2 ": cut in instructions"] = -change(instructions, $2, base)
}

$2 == "ordered" {
	page_cuts[sprintf("%s: cut in text pages at start-up, from %d to %d", $1,
			  pages[$1, "unordered"], $5)] = -change(pages, $2, "unordered")
}

END {
	print "\nEvery build printed the same output.\n"
	check_mean("share of instrumented PGO's cut in instructions", instructions, "first", "instrumented", 90, 100)
	check_mean("share of instrumented PGO's cut in taken branches", branches, "first", "instrumented", 90, 110)
	# A fleet profiles programs that are already optimised, and must still beat instrumented PGO.
	check_mean("a second round's share in instructions", instructions, "second", "instrumented", 90, 100)
	check_mean("a second round's share in taken branches", branches, "second", "instrumented", 90, 110)
	check_mean("a tenth's share of the cut in instructions", instructions, "tenth", "first", 0, 90)
	check_mean("a tenth's share of the cut in taken branches", branches, "tenth", "first", 0, 90)
	for (title in cuts)
		check(title, cuts[title], 0)
	for (title in page_cuts)
		check(title, page_cuts[title], 30)
	exit missed > 0
}
