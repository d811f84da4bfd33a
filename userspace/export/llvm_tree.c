// SPDX-License-Identifier: GPL-2.0
/*
 * The counts are computed as llvm-profgen computes them, including its quirks, because clang's
 * thresholds are tuned to llvm-profgen's output.
 */
#include "export/llvm_tree.h"

struct llvm_tree {
	enum compiler compiler;
	GTree *functions; /* of struct body */
	/* struct scope -> struct body; duplicates of an inlined call share a body */
	GHashTable *bodies;
	GStringChunk *names;
};

/*
 * A discriminator encodes three components, from its low bits up: a base, a duplication factor
 * and a copy number. A component takes 1 bit if it is zero, 7 bits if it is at most 31, and
 * otherwise 14 bits. Returns the lowest component.
 */
static u32 first_component(u32 packed)
{
	if (packed & 1)
		return 0;
	packed >>= 1;
	return (packed & 0x20 ? packed >> 1 & 0xfe0 : 0) | (packed & 0x1f);
}

/*
 * Returns how many iterations of its source line one execution of an unrolled or vectorised
 * instruction stands for.
 */
static u32 duplication_factor(u32 packed)
{
	int base_width = packed & 1 ? 1 : packed & 0x40 ? 14 : 7;

	return first_component(packed >> base_width) ?: 1;
}

static u32 discriminator_at(const struct llvm_tree *tree, const struct position *position)
{
	return tree->compiler == COMPILER_CLANG ? position->discriminator : 0;
}

static struct line_key key_at(const struct llvm_tree *tree, const struct scope *scope,
			      const struct position *position, const char *name)
{
	return (struct line_key){ position->line - scope->first_line,
				  first_component(discriminator_at(tree, position)), name };
}

static int compare_lines(const struct line_key *a, const struct line_key *b)
{
	return a->offset - b->offset ?: a->discriminator - b->discriminator;
}

static int compare_keys(gconstpointer first, gconstpointer second, gpointer unused)
{
	const struct line_key *a = first, *b = second;

	return compare_lines(a, b) ?: a->name == b->name ? 0 : g_strcmp0(a->name, b->name);
}

static void body_free(gpointer data)
{
	struct body *body = data;

	g_tree_unref(body->line_counts);
	g_tree_unref(body->inlined);
	g_free(body);
}

struct llvm_tree *llvm_tree_new(enum compiler compiler)
{
	struct llvm_tree *tree = g_new(struct llvm_tree, 1);

	tree->compiler = compiler;
	tree->functions = g_tree_new_full(compare_keys, NULL, NULL, body_free);
	tree->bodies = g_hash_table_new(NULL, NULL);
	tree->names = g_string_chunk_new(1 << 16);
	return tree;
}

void llvm_tree_free(struct llvm_tree *tree)
{
	g_string_chunk_free(tree->names);
	g_hash_table_unref(tree->bodies);
	g_tree_unref(tree->functions);
	g_free(tree);
}

const char *llvm_tree_name(struct llvm_tree *tree, const char *name)
{
	static const char *const suffixes[] = { ".llvm.", ".part." };
	g_autofree char *copy = g_strdelimit(g_strdup(name), "\r\n", '?');

	if (tree->compiler == COMPILER_GCC)
		*strchrnul(copy, '.') = '\0';
	/* In the text format, these would make the function's line a comment or part of a body. */
	if (*copy == '#' || *copy == ' ' || *copy == '[')
		*copy = '?';
	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
		char *suffix = strchr(copy, '.') ? g_strrstr(copy, suffixes[i]) : NULL;

		if (suffix && !strchr(suffix + strlen(suffixes[i]), '.'))
			*suffix = '\0';
	}
	return g_string_chunk_insert_const(tree->names, copy);
}

static struct body *body_of(struct llvm_tree *tree, const struct scope *scope)
{
	struct body *body = g_hash_table_lookup(tree->bodies, scope), *caller = NULL;
	GTree *siblings = tree->functions;
	struct line_key key = {};

	if (body)
		return body;
	key.name = llvm_tree_name(tree, scope->name);
	if (scope->caller) {
		caller = body_of(tree, scope->caller);
		siblings = caller->inlined;
		key = key_at(tree, scope->caller, &scope->call, key.name);
	}
	body = g_tree_lookup(siblings, &key);
	if (!body) {
		body = g_new(struct body, 1);
		*body = (struct body){
			.key = key,
			.caller = caller,
			.line_counts = g_tree_new_full(compare_keys, NULL, NULL, g_free),
			.inlined = g_tree_new_full(compare_keys, NULL, NULL, body_free),
		};
		g_tree_insert(siblings, &body->key, body);
	}
	g_hash_table_insert(tree->bodies, (gpointer)scope, body);
	return body;
}

static struct line_count *line_count_at(struct llvm_tree *tree, const struct location *at,
					const char *callee)
{
	struct line_key key = key_at(tree, at->scope, &at->position, callee);
	struct body *body = body_of(tree, at->scope);
	struct line_count *counter = g_tree_lookup(body->line_counts, &key);

	if (!counter) {
		counter = g_new0(struct line_count, 1);
		counter->key = key;
		g_tree_insert(body->line_counts, &counter->key, counter);
	}
	return counter;
}

void llvm_tree_add_code(struct llvm_tree *tree, const struct location *at, u64 size, u64 count)
{
	u64 executions =
		mul_saturating(count, duplication_factor(discriminator_at(tree, &at->position)));
	struct body *body = body_of(tree, at->scope);
	struct line_count *line = line_count_at(tree, at, NULL);

	line->count = MAX(line->count, executions);
	for (; count && body; body = body->caller)
		body->total = add_saturating(body->total, mul_saturating(count, size));
}

void llvm_tree_add_calls(struct llvm_tree *tree, const struct location *from,
			 const struct scope *callee, u64 count)
{
	struct body *target = body_of(tree, callee);
	struct line_count *calls;

	target->entries = add_saturating(target->entries, count);
	if (!from)
		return;
	line_count_at(tree, from, NULL);
	calls = line_count_at(tree, from, target->key.name);
	calls->count = add_saturating(calls->count, count);
}

GTree *llvm_tree_functions(const struct llvm_tree *tree)
{
	return tree->functions;
}

/*
 * Many compilation units each have a different function with one of these names. clang would
 * apply the merged counts to all of those functions, so they are omitted.
 */
static bool is_ambiguous(const struct body *body)
{
	return g_str_has_prefix(body->key.name, "__cxx_global_var_init") ||
	       g_str_has_prefix(body->key.name, "__tls_init");
}

static void print_key(const struct line_key *key, int depth, FILE *out)
{
	fprintf(out, "%*s%u", depth, "", key->offset);
	if (key->discriminator)
		fprintf(out, ".%u", key->discriminator);
}

/*
 * Returns the call at @node, or NULL if @node is not a call. A line's calls sort directly
 * after the line.
 */
static const struct line_count *call_at(GTreeNode *node)
{
	const struct line_count *counter = node ? g_tree_node_value(node) : NULL;

	return counter && counter->key.name ? counter : NULL;
}

/* Prints the line at @first with its calls, and returns the node of the next line. */
static GTreeNode *print_line(GTreeNode *first, int depth, FILE *out)
{
	const struct line_count *line = g_tree_node_value(first), *call;
	GTreeNode *node;
	u64 calls = 0;

	for (node = g_tree_node_next(first); (call = call_at(node)); node = g_tree_node_next(node))
		calls = add_saturating(calls, call->count);
	print_key(&line->key, depth, out);
	/*
	 * The calls from duplicates of a line are summed, and can exceed the line's own count.
	 * llvm-profgen then raises the line's count to that sum, except in inlined code.
	 */
	fprintf(out, ": %" PRIu64, depth == 1 ? MAX(line->count, calls) : line->count);
	for (node = g_tree_node_next(first); (call = call_at(node)); node = g_tree_node_next(node))
		fprintf(out, " %s:%" PRIu64, call->key.name, call->count);
	fputc('\n', out);
	return node;
}

static void print_body(const struct body *body, int depth, FILE *out)
{
	for (GTreeNode *node = g_tree_node_first(body->line_counts); node;)
		node = print_line(node, depth, out);
	for (GTreeNode *node = g_tree_node_first(body->inlined); node;
	     node = g_tree_node_next(node)) {
		const struct body *callee = g_tree_node_value(node);

		if (is_ambiguous(callee))
			continue;
		print_key(&callee->key, depth, out);
		fprintf(out, ": %s:%" PRIu64 "\n", callee->key.name, callee->total);
		print_body(callee, depth + 1, out);
	}
}

static int hottest_first(gconstpointer a, gconstpointer b)
{
	return compare_u64((*(struct body *const *)b)->total, (*(struct body *const *)a)->total);
}

void llvm_tree_print(struct llvm_tree *tree, FILE *out)
{
	g_autoptr(GPtrArray) functions = g_ptr_array_new();

	for (GTreeNode *node = g_tree_node_first(tree->functions); node;
	     node = g_tree_node_next(node))
		if (!is_ambiguous(g_tree_node_value(node)))
			g_ptr_array_add(functions, g_tree_node_value(node));
	g_ptr_array_sort(functions, hottest_first);
	for (guint i = 0; i < functions->len; i++) {
		const struct body *body = functions->pdata[i];

		fprintf(out, "%s:%" PRIu64 ":%" PRIu64 "\n", body->key.name, body->total,
			body->entries);
		print_body(body, 1, out);
	}
}
