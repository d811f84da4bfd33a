// SPDX-License-Identifier: GPL-2.0
#include "export/gcov.h"

#include <endian.h>

#define GCOV_MAGIC 0x67636461
#define GCOV_VERSION 2
/* The sections. GCC does not read the length that follows each tag. */
#define TAG_NAMES 0xaa000000
#define TAG_FUNCTIONS 0xac000000
#define TAG_MODULES 0xae000000
#define HISTOGRAM_OF_CALL_TARGETS 7

#define tree_for_each(node, tree) \
	for (GTreeNode *node = g_tree_node_first(tree); (node); (node) = g_tree_node_next(node))

struct writer {
	GByteArray *names;
	GByteArray *functions;
	GHashTable *indexes; /* an interned name -> its index, from 1 */
};

static void put_u32(GByteArray *bytes, u32 value)
{
	g_byte_array_append(bytes, (const u8 *)&(u32){ htole32(value) }, sizeof(value));
}

/* GCC adds counts up as signed numbers. */
static void put_count(GByteArray *bytes, u64 count)
{
	count = MIN(count, INT64_MAX);
	put_u32(bytes, count);
	put_u32(bytes, count >> 32);
}

static void put_string(GByteArray *bytes, const char *text)
{
	put_u32(bytes, strlen(text) + 1);
	g_byte_array_append(bytes, (const u8 *)text, strlen(text) + 1);
}

static u32 index_of(struct writer *writer, const char *name)
{
	guint index = GPOINTER_TO_UINT(g_hash_table_lookup(writer->indexes, name));

	if (!index) {
		index = g_hash_table_size(writer->indexes) + 1;
		g_hash_table_insert(writer->indexes, (void *)name, GUINT_TO_POINTER(index));
		put_string(writer->names, name);
	}
	return index;
}

/* A line's calls sort directly after the line. */
static bool is_call(GTreeNode *node)
{
	return node && ((const struct line_count *)g_tree_node_value(node))->key.name;
}

static void put_line_or_call(struct writer *writer, GTreeNode *node)
{
	const struct line_count *line = g_tree_node_value(node);
	u32 nr_calls = 0;

	if (is_call(node)) {
		put_u32(writer->functions, HISTOGRAM_OF_CALL_TARGETS);
		put_count(writer->functions, index_of(writer, line->key.name));
	} else {
		while (is_call(node = g_tree_node_next(node)))
			nr_calls++;
		put_u32(writer->functions, (u32)line->key.offset << 16);
		put_u32(writer->functions, nr_calls);
	}
	put_count(writer->functions, line->count);
}

static void put_body(struct writer *writer, const struct body *body)
{
	u32 nr_lines = 0;

	tree_for_each(node, body->line_counts)
		nr_lines += !is_call(node);
	put_u32(writer->functions, index_of(writer, body->key.name));
	put_u32(writer->functions, nr_lines);
	put_u32(writer->functions, g_tree_nnodes(body->inlined));
	tree_for_each(node, body->line_counts)
		put_line_or_call(writer, node);
	tree_for_each(node, body->inlined) {
		const struct body *callee = g_tree_node_value(node);

		put_u32(writer->functions, (u32)callee->key.offset << 16);
		put_body(writer, callee);
	}
}

/* Prints @bytes, which hold @count entries. */
static void print_section(u32 tag, u32 count, const GByteArray *bytes, FILE *out)
{
	const u32 head[] = { htole32(tag), 0, htole32(count) };

	fwrite(head, sizeof(head), 1, out);
	if (count)
		fwrite(bytes->data, 1, bytes->len, out);
}

void gcov_print(const struct llvm_tree *tree, FILE *out)
{
	g_autoptr(GByteArray) names = g_byte_array_new(), functions = g_byte_array_new();
	g_autoptr(GHashTable) indexes = g_hash_table_new(NULL, NULL);
	const u32 head[] = { htole32(GCOV_MAGIC), htole32(GCOV_VERSION), 0 };
	struct writer writer = { names, functions, indexes };

	put_string(names, "");
	tree_for_each(node, llvm_tree_functions(tree)) {
		const struct body *body = g_tree_node_value(node);

		put_count(functions, body->entries);
		put_body(&writer, body);
	}
	fwrite(head, sizeof(head), 1, out);
	print_section(TAG_NAMES, g_hash_table_size(indexes) + 1, names, out);
	print_section(TAG_FUNCTIONS, g_tree_nnodes(llvm_tree_functions(tree)), functions, out);
	print_section(TAG_MODULES, 0, NULL, out);
}
