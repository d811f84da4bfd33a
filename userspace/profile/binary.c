// SPDX-License-Identifier: GPL-2.0
#include "profile/binary.h"

#define ORIGINS_MAX 16

void build_id_set(struct build_id *id, const void *bytes, size_t size)
{
	*id = (struct build_id){ .size = MIN(size, BUILD_ID_SIZE) };
	if (id->size)
		memcpy(id->bytes, bytes, id->size);
}

char *build_id_to_hex(const struct build_id *id)
{
	GString *hex = g_string_new(NULL);

	for (int i = 0; i < id->size; i++)
		g_string_append_printf(hex, "%02x", id->bytes[i]);
	return g_string_free(hex, false);
}

char *build_id_to_padded_hex(const struct build_id *id)
{
	struct build_id padded = *id;

	padded.size = BUILD_ID_SIZE;
	return build_id_to_hex(&padded);
}

bool build_id_has_prefix(const struct build_id *id, const char *hex)
{
	for (size_t i = 0; hex[i] && i / 2 < BUILD_ID_SIZE; i++)
		if (g_ascii_xdigit_value(hex[i]) != (id->bytes[i / 2] >> (i % 2 ? 0 : 4) & 0xf))
			return false;
	return id->size;
}

struct binary *binary_copy(const struct binary *binary)
{
	struct binary *copy = g_memdup2(binary, sizeof(*binary));

	copy->path = g_strdup(binary->path);
	if (binary->layout)
		g_array_ref(binary->layout);
	if (binary->origins)
		g_array_ref(binary->origins);
	return copy;
}

void binary_free(struct binary *binary)
{
	if (!binary)
		return;
	g_free(binary->path);
	g_clear_pointer(&binary->layout, g_array_unref);
	g_clear_pointer(&binary->origins, g_array_unref);
	g_free(binary);
}

char *binary_digest(const struct binary *binary)
{
	g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
	const u64 numbers[] = { binary->size, binary->mtime };

	g_checksum_update(sum, binary->build_id.bytes, BUILD_ID_SIZE);
	if (!binary->build_id.size) {
		g_checksum_update(sum, (const u8 *)binary->path, (gssize)strlen(binary->path) + 1);
		g_checksum_update(sum, (const u8 *)numbers, sizeof(numbers));
	}
	binary_for_each_placement(placement, binary)
		g_checksum_update(sum, (const u8 *)placement, sizeof(*placement));
	return g_strdup(g_checksum_get_string(sum));
}

void binary_add_placement(struct binary *binary, struct placement placement)
{
	binary->layout = binary->layout ?: g_array_new(false, false, sizeof(placement));
	g_array_append_val(binary->layout, placement);
}

static void origin_clear(void *data)
{
	struct origin *origin = data;

	g_free(origin->path);
	g_free(origin->stored_path);
	g_bytes_unref(origin->handle);
}

bool binary_has_origin(const struct binary *binary, const struct origin *origin)
{
	binary_for_each_origin(other, binary)
		if (other->device == origin->device && !strcmp(other->path, origin->path) &&
		    !strcmp(other->stored_path, origin->stored_path) &&
		    g_bytes_equal(other->handle, origin->handle))
			return true;
	return false;
}

void binary_add_origin(struct binary *binary, const struct origin *origin)
{
	struct origin copy = *origin;

	if (!binary->origins) {
		binary->origins = g_array_new(false, false, sizeof(copy));
		g_array_set_clear_func(binary->origins, origin_clear);
	}
	if (binary->origins->len == ORIGINS_MAX || binary_has_origin(binary, origin))
		return;
	copy.path = g_strdup(origin->path);
	copy.stored_path = g_strdup(origin->stored_path);
	g_bytes_ref(copy.handle);
	g_array_append_val(binary->origins, copy);
}

guint binary_hash(gconstpointer key)
{
	const struct binary *binary = key;
	guint hash;

	if (!binary->build_id.size)
		return g_str_hash(binary->path);
	memcpy(&hash, binary->build_id.bytes, sizeof(hash));
	return hash;
}

gboolean binary_equal(gconstpointer key_a, gconstpointer key_b)
{
	const struct binary *a = key_a, *b = key_b;

	if (a->build_id.size || b->build_id.size)
		return a->build_id.size && b->build_id.size &&
		       !memcmp(a->build_id.bytes, b->build_id.bytes, BUILD_ID_SIZE);
	return !strcmp(a->path, b->path) && a->size == b->size && a->mtime == b->mtime &&
	       a->dump_address == b->dump_address;
}

int binary_compare_layouts(const struct binary *a, const struct binary *b)
{
	guint a_len = a->layout ? a->layout->len : 0, b_len = b->layout ? b->layout->len : 0;

	if (a_len != b_len || !a_len)
		return compare_u64(a_len, b_len);
	return memcmp(a->layout->data, b->layout->data, a_len * sizeof(struct placement));
}

gboolean binary_equal_in_layout(gconstpointer a, gconstpointer b)
{
	const struct binary *first = a, *second = b;

	return binary_equal(a, b) && !binary_compare_layouts(a, b) && first->live == second->live;
}
