# SPDX-License-Identifier: GPL-2.0
# Does the work of scripts/check-includes for one directory. The input is a list of source files.
#
#   top         the directory
#   layers      its layers, lowest first, separated by semicolons
#   generated   the names of headers that the build writes, apart from those made from a .proto

function report(where, problem)
{
	print where ": " problem
	failed = 1
}

function is_under_top(file)
{
	return index(file, top "/") == 1
}

function directory_of(file)
{
	sub(/\/[^\/]*$/, "", file)
	return file
}

# Returns the name under which the layers list a file: its folder, or its own name if it has none.
function folder_of(file)
{
	if (!is_under_top(file))
		return directory_of(file)
	return directory_of(substr(file, length(top) + 2))
}

# The headers outside the directory are in layer 0.
function layer_of(file)
{
	return is_under_top(file) ? layer[folder_of(file)] : 0
}

function is_listed(file)
{
	return !is_under_top(file) || folder_of(file) in layer
}

# Removes the "." and ".." components of a path.
function normalize(path,    parts, count, kept, depth, i)
{
	count = split(path, parts, "/")
	for (i = 1; i <= count; i++) {
		if (parts[i] == ".." && depth && kept[depth] != "..")
			depth--
		else if (parts[i] != "." && parts[i] != "")
			kept[++depth] = parts[i]
	}
	path = kept[1]
	for (i = 2; i <= depth; i++)
		path = path "/" kept[i]
	return path
}

# Returns the source file that the compiler would find for an include, or "" if there is none.
function resolve(file, name, quoted,    path)
{
	sub(/\.pb-c\.h$/, ".proto", name)
	if (quoted && (path = normalize(directory_of(file) "/" name)) in sources)
		return path
	if ((path = normalize(name)) in sources || (path = normalize(top "/" name)) in sources)
		return path
	return ""
}

# Returns the one way in which an include may name a file.
function proper_name(file)
{
	sub(/\.proto$/, ".pb-c.h", file)
	return "\"" (is_under_top(file) ? substr(file, length(top) + 2) : file) "\""
}

# The top of the tree is on the include path, so angle brackets can reach the rest of the project.
function is_system_header(name)
{
	return name !~ /^(\.|\/|(build|kmod|scripts|tools|userspace)\/)|\.\./
}

function check_layers(where, file, target)
{
	if (!is_listed(file) || !is_listed(target) || folder_of(file) == folder_of(target))
		return
	if (layer_of(target) > layer_of(file))
		report(where, "includes " target ", which is in a higher layer")
	else if (layer_of(target) == layer_of(file) && is_under_top(file))
		report(where, "includes " target ", which is in another folder of the same layer")
}

# In the graph of files, x.c and x.h are one node.
function node_of(file)
{
	sub(/\.[ch]$/, "", file)
	return file
}

function add_edge(where, file, target,    from, to)
{
	from = node_of(file)
	to = node_of(target)
	if (from == to || (from, to) in edge_text)
		return
	edges[from, ++nr_edges[from]] = to
	edge_text[from, to] = where " includes " target
}

function check_include(where, file, operand,    written, name, quoted, target)
{
	if (!match(operand, /^("[^"]+"|<[^>]+>)/)) {
		report(where, "the include does not name a file directly")
		return
	}
	written = substr(operand, 1, RLENGTH)
	name = substr(written, 2, RLENGTH - 2)
	quoted = written ~ /^"/
	target = resolve(file, name, quoted)

	if (target == "") {
		if ((quoted || !is_system_header(name)) && !(name in is_generated))
			report(where, written " is not a file of " top "/, uapi/ or bpf/")
		return
	}
	if (is_under_top(file) && written != proper_name(target))
		report(where, "write " written " as " proper_name(target))
	check_layers(where, file, target)
	add_edge(where, file, target)
}

function check_file(file,    line, number)
{
	if (!is_listed(file))
		report(file, "the layers in scripts/check-includes do not list " folder_of(file))
	while ((getline line < file) > 0) {
		number++
		if (sub(/^[ \t]*(#[ \t]*include[ \t]*|import[ \t]+)/, "", line))
			check_include(file ":" number, file, line)
	}
	close(file)
}

# Prints the includes that lead from stack[first] to stack[last], and back to stack[first].
function report_cycle(first, last,    i)
{
	report(stack[first], "is in a cycle of includes:")
	for (i = first; i <= last; i++)
		print "\t" edge_text[stack[i], stack[i < last ? i + 1 : first]]
}

# A depth-first search. An edge to a node that is in the stack closes a cycle.
function find_cycles(node, depth,    i, next_node)
{
	if (node in visited)
		return
	visited[node] = 1
	stack[depth] = node
	depth_in_stack[node] = depth
	for (i = 1; i <= nr_edges[node]; i++) {
		next_node = edges[node, i]
		if (next_node in depth_in_stack)
			report_cycle(depth_in_stack[next_node], depth)
		else
			find_cycles(next_node, depth + 1)
	}
	delete depth_in_stack[node]
}

BEGIN {
	nr_layers = split(layers, rows, ";")
	for (row = 1; row <= nr_layers; row++)
		for (n = split(rows[row], names, " "); n; n--)
			layer[names[n]] = row
	for (n = split(generated, names, " "); n; n--)
		is_generated[names[n]] = 1
}

{
	files[NR] = $0
	sources[$0] = 1
}

END {
	for (n = 1; n <= NR; n++)
		check_file(files[n])
	for (n = 1; n <= NR; n++)
		find_cycles(node_of(files[n]), 1)
	exit failed
}
