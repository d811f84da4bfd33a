// SPDX-License-Identifier: GPL-2.0
#include "decode/code.h"

struct code_cache {
	GHashTable *set;
	u64 next_key;
};

static guint code_hash(gconstpointer data)
{
	const struct code *code = data;

	return g_direct_hash(code->bytes) ^ code->size;
}

static gboolean code_equal(gconstpointer first, gconstpointer second)
{
	const struct code *a = first, *b = second;

	return a->bytes == b->bytes && a->size == b->size &&
	       a->waits_are_branches == b->waits_are_branches && a->excluded == b->excluded;
}

struct code_cache *code_cache_new(void)
{
	struct code_cache *codes = g_new0(struct code_cache, 1);

	codes->set = g_hash_table_new_full(code_hash, code_equal, g_free, NULL);
	codes->next_key = 1; /* so that an empty slot of the path cache matches no address */
	return codes;
}

void code_cache_free(struct code_cache *codes)
{
	g_hash_table_unref(codes->set);
	g_free(codes);
}

struct code *code_cache_get(struct code_cache *codes, const struct code *model)
{
	struct code *code = g_hash_table_lookup(codes->set, model);

	if (!code) {
		code = g_memdup2(model, sizeof(*model));
		code->key = codes->next_key;
		codes->next_key += code->size;
		g_hash_table_add(codes->set, code);
	}
	code->binary = model->binary;
	return code;
}
