// SPDX-License-Identifier: GPL-2.0
#include "encoder.h"

void encoder_init(struct encoder *e, GRand *rand)
{
	*e = (struct encoder){ .bytes = g_byte_array_new(),
			       .rand = rand,
			       .atoms = g_string_new("") };
}

void encoder_clear(struct encoder *e)
{
	g_byte_array_unref(e->bytes);
	g_string_free(e->atoms, true);
}

static void put(struct encoder *e, u64 value, int size)
{
	for (int i = 0; i < size; i++)
		g_byte_array_append(e->bytes, &(u8){ value >> (8 * i) }, 1);
}

/* Writes one packet for the first few of @atoms. Returns the number of atoms written. */
static size_t put_atoms(struct encoder *e, const char *atoms)
{
	static const struct {
		const char *atoms;
		u8 header;
	} fixed[] = { { "NEEEE", 0xf5 }, { "NNNNN", 0xd5 }, { "NENEN", 0xd6 }, { "ENENE", 0xd7 },
		      { "NEEE", 0xdc },	 { "NNNN", 0xdd },  { "NENE", 0xde },  { "ENEN", 0xdf } };
	static const u8 short_headers[] = { 0, 0xf6, 0xd8, 0xf8 };
	size_t left = strnlen(atoms, 24), run = MIN(strspn(atoms, "E"), left - 1);
	size_t count = g_rand_int_range(e->rand, 1, (int)MIN(left, 3) + 1);
	u8 bits = 0;

	if (run >= 3 && g_rand_int_range(e->rand, 0, 4)) {
		put(e, 0xc0 + (run - 3) + (atoms[run] == 'N' ? 0x20 : 0), 1);
		return run + 1;
	}
	for (size_t i = 0; i < ARRAY_SIZE(fixed); i++) {
		if (g_str_has_prefix(atoms, fixed[i].atoms) && g_rand_boolean(e->rand)) {
			put(e, fixed[i].header, 1);
			return strlen(fixed[i].atoms);
		}
	}
	for (size_t i = 0; i < count; i++)
		bits |= (atoms[i] == 'E') << i;
	put(e, short_headers[count] + bits, 1);
	return count;
}

void encode_raw(struct encoder *e, const u8 *bytes, size_t size)
{
	for (const char *at = e->atoms->str; *at;)
		at += put_atoms(e, at);
	g_string_truncate(e->atoms, 0);
	g_byte_array_append(e->bytes, bytes, size);
}

void encode_atom(struct encoder *e, bool taken)
{
	g_string_append_c(e->atoms, taken ? 'E' : 'N');
}

void encode_sync(struct encoder *e)
{
	encode_bytes(e, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x80, 0x01, 0x01, 0x00);
	memset(e->recent_addresses, 0, sizeof(e->recent_addresses));
}

static void push_recent_address(struct encoder *e, u64 address)
{
	memmove(e->recent_addresses + 1, e->recent_addresses, 2 * sizeof(u64));
	e->recent_addresses[0] = address;
}

static void put_long_address(struct encoder *e, u64 address, int size)
{
	put(e, address >> 2 & 0x7f, 1);
	put(e, address >> 9 & 0x7f, 1);
	put(e, address >> 16, size - 2);
}

/*
 * Writes @address in its shortest form, or sometimes in a longer form. @headers has the header
 * bytes for an exact match, a short address, a 32-bit address and a 64-bit address.
 */
static void put_address(struct encoder *e, u64 address, const u8 *headers)
{
	u64 differs = address ^ e->recent_addresses[0];
	int min_form = g_rand_int_range(e->rand, 0, 8) ? 0 : g_rand_int_range(e->rand, 0, 5);

	for (int i = 0; i < 3 && !min_form; i++) {
		if (e->recent_addresses[i] == address) {
			encode_bytes(e, headers[0] + i);
			push_recent_address(e, address);
			return;
		}
	}
	if (min_form <= 1 && !(differs >> 9)) {
		encode_bytes(e, headers[1], address >> 2 & 0x7f);
	} else if (min_form <= 2 && !(differs >> 17)) {
		encode_bytes(e, headers[1], address >> 2 | 0x80, address >> 9);
	} else {
		bool fits_32_bits = min_form <= 3 && !((e->is_64bit ? differs : address) >> 32);

		encode_bytes(e, headers[fits_32_bits ? 2 : 3]);
		put_long_address(e, address, fits_32_bits ? 4 : 8);
	}
	push_recent_address(e, address);
}

void encode_address(struct encoder *e, u64 address)
{
	put_address(e, address, (u8[]){ 0x90, 0x95, 0x9a, 0x9d });
}

void encode_source_address(struct encoder *e, u64 address)
{
	put_address(e, address, (u8[]){ 0xb0, 0xb4, 0xb6, 0xb8 });
}

void encode_context(struct encoder *e, u64 address, u32 tid, bool is_64bit)
{
	encode_bytes(e, 0x85);
	put_long_address(e, address, 8);
	put(e, (e->thread_in_vmid ? 0x40 : 0x80) | 0x20 | is_64bit << 4, 1);
	put(e, tid, 4);
	push_recent_address(e, address);
	e->is_64bit = is_64bit;
}

void encode_exception(struct encoder *e, u64 address, bool at_target)
{
	const u8 interrupt = 0x0e << 1;

	encode_bytes(e, 0x06, interrupt | (at_target ? 0x40 : 0x01));
	encode_address(e, address);
}

void encode_noise(struct encoder *e)
{
	switch (g_rand_int_range(e->rand, 0, 5)) {
	case 0:
		encode_bytes(e, 0x02, 0xf7, 0xf7, 0xf7, 0xf7, 0xf7, 0xf7, 0xf7, 0xf7, 0xf7);
		break;
	case 1:
		encode_bytes(e, 0x03, 0x95, 0x04, 0x85, 0x06);
		break;
	case 2:
		encode_bytes(e, 0x0c, 0xf6);
		break;
	case 3:
		encode_bytes(e, 0x0e, 0x9d, 0x04);
		break;
	default:
		encode_bytes(e, 0x71);
	}
}
