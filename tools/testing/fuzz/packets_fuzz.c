// SPDX-License-Identifier: GPL-2.0
/*
 * Decodes the input as one trace unit's packets, with a small library as the traced code. The fast
 * path and OpenCSD must count the same number of instructions.
 */
#include "decode/unit_decoder.h"
#include "fuzz.h"
#include "load/tally.h"

#define CODE "tools/testing/fuzz/seeds/symbols/library"

static u64 decode(enum decoder decoder, const struct trace_unit *unit, const u8 *data, size_t size)
{
	static struct images *images;
	struct capture capture = { .path = "fuzz", .spaces = spaces_new() };
	struct space *space = spaces_add(capture.spaces, NULL, 0);
	struct binary dump = { .path = CODE, .is_dump = true };
	struct block_cache blocks;
	struct decode_context context = {
		.capture = &capture,
		.decoder = decoder,
		.images = images = images ?: images_new(),
		.exclusions = &(struct exclusions){},
		.codes = code_cache_new(),
		.blocks = &blocks,
	};
	struct binary_profile *entry;
	struct unit_decoder *unit_decoder;
	struct tally tally;
	u64 instructions;

	space_map(space,
		  &(struct region){ 0, 1 << 16, REGION_BINARY, spaces_binary(capture.spaces, &dump),
				    0 },
		  0);
	spaces_bind(capture.spaces, &(struct thread){ TID_UNKNOWN, 1, "" }, space, 0);
	spaces_finish(capture.spaces, "fuzz");
	block_cache_init(&blocks);
	tally_init(&tally);
	context.totals = context.events.totals = &tally.profile->totals;
	context.threads = tally.threads;
	context.events.consumer = &tally.consumer;

	unit_decoder = unit_decoder_new(unit, &context, NULL);
	unit_decoder_decode(unit_decoder,
			    &(struct chunk){ unit, data, size / 2, true, false, 0, 1, 1 });
	unit_decoder_decode(unit_decoder, &(struct chunk){ unit, data + size / 2, size - size / 2,
							   false, false, 1, 2, 1 });
	unit_decoder_free(unit_decoder);
	block_cache_emit_sums(&blocks, &context.events);
	events_flush(&context.events);
	entry = g_hash_table_lookup(tally.profile->binaries, &dump);
	instructions = entry ? entry->instructions : 0;

	tally_clear(&tally);
	block_cache_clear(&blocks);
	code_cache_free(context.codes);
	spaces_free(capture.spaces);
	return instructions;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	const struct trace_unit unit = {
		.trcconfigr = 0x41,
		.trcidr0 = 0x28000ea1,
		.trcidr1 = 0x4100f433,
		.trcidr2 = 0x80001088,
		.trcdevarch = size % 2 ? 0x47705a13 : 0,
	};

	g_assert_cmpuint(decode(DECODER_AUTO, &unit, data, size), ==,
			 decode(DECODER_OPENCSD, &unit, data, size));
	return 0;
}
