// SPDX-License-Identifier: GPL-2.0
/* Decodes the instructions and packets of recent Arm cores, and snapshots from Arm's debugger. */
#include "commands.h"
#include "files.h"
#include "random_run.h"
#include "snapshot.h"
#include "text.h"

#include "support.h"

#define CODE 0x1000

static void begin(struct encoder *e)
{
	static GRand *rand;

	rand = rand ?: g_rand_new_with_seed(0);
	encoder_init(e, rand);
	encode_sync(e);
	encode_context(e, CODE, 1, true);
}

static void edit(const char *dir, const char *name, const char *pattern, const char *replacement)
{
	write_text(dir, name, replace_all(read_file(dir, name), pattern, replacement));
}

/* @expected has the ranges, the instructions and the bad packets. */
static void assert_totals(const char *dir, const char *expected)
{
	static const char *const decoders[] = { "auto", "opencsd" };

	for (size_t i = 0; i < ARRAY_SIZE(decoders); i++)
		assert_string_equal(
			pick_json(run_ok(SUMMARY, "--json", "--decoder", decoders[i], dir),
				  "ranges instructions lost.bad_packets"),
			expected);
}

static void compare_and_branch_goes_to_its_target(void **state)
{
	/* CBGT on registers and on an immediate, CBB and CBH, without their 9-bit offsets. */
	static const u32 branches[] = { 0x74010000, 0xf5000000, 0x74018000, 0x7401c000 };

	for (size_t i = 0; i < ARRAY_SIZE(branches); i++) {
		const u32 forwards = branches[i] | 4 << 5, backwards = branches[i] | 0x1fd << 5;
		const u32 code[] = { forwards, NOP, NOP, RET, backwards };
		g_autofree char *dir = NULL;
		struct encoder e;

		begin(&e);
		encode_bytes(&e, 0xf7, 0xf7, 0xf7); /* three taken branches */
		dir = save_snapshot(&e, code, sizeof(code));
		assert_totals(dir, "[3,5,0]");
	}
}

static void new_returns_take_an_atom_and_an_address(void **state)
{
	/* RETAASPPC, RETABSPPC, RETAASPPCR, RETABSPPCR and TEXIT. */
	static const u32 returns[] = { 0x5500003f, 0x5520003f, 0xd65f0be1, 0xd65f0fe1, 0xd6ff03e0 };

	for (size_t i = 0; i < ARRAY_SIZE(returns); i++) {
		const u32 code[] = { returns[i], NOP, NOP, NOP, RET };
		g_autofree char *dir = NULL;
		struct encoder e;

		begin(&e);
		encode_atom(&e, true);
		encode_address(&e, CODE + 12);
		encode_bytes(&e, 0xf7);
		dir = save_snapshot(&e, code, sizeof(code));
		assert_totals(dir, "[2,3,0]");
	}
}

static void instrumentation_packets_are_skipped_from_ete_1_3(void **state)
{
	const u32 code[] = { NOP, RET };
	g_autofree char *dir = NULL;
	struct encoder e;

	begin(&e);
	encode_bytes(&e, 0xf7, 0x09, 0, 0xf7, 0xf7, 0xf7, 0xf7, 0xf7, 0xf7, 0xf7, 0xf7);
	encode_address(&e, CODE);
	encode_bytes(&e, 0xf7);
	dir = save_snapshot(&e, code, sizeof(code));
	assert_totals(dir, "[1,2,1]");
	edit(dir, "ete.ini", "0x47705a13", "0x47735a13");
	assert_totals(dir, "[2,4,0]");
}

static void decoding_goes_on_after_a_failed_transaction(void **state)
{
	const u32 code[] = { NOP, RET };
	g_autofree char *dir = NULL;
	struct encoder e;

	begin(&e);
	/* Transaction Start, an atom, and the exception of a failure with no address. */
	encode_bytes(&e, 0x0a, 0xf7, 0x06, 0x31, 0x70);
	memset(e.recent_addresses, 0, sizeof(e.recent_addresses));
	encode_context(&e, CODE, 1, true);
	encode_bytes(&e, 0xf7);
	dir = save_snapshot(&e, code, sizeof(code));
	assert_totals(dir, "[2,4,0]");
}

static void register_names_may_have_the_debuggers_annotations(void **state)
{
	g_autofree char *dir = NULL;
	struct encoder e;

	begin(&e);
	encode_bytes(&e, 0xf7);
	dir = save_snapshot(&e, &(u32){ RET }, sizeof(u32));
	edit(dir, "ete.ini", "^(TRC\\w+)=", "\\1(id:0x10,size:32)=");
	assert_totals(dir, "[1,1,0]");
}

static void code_before_an_exception_may_span_two_dumps(void **state)
{
	const u32 code[] = { NOP, NOP };
	g_autofree char *dir = NULL;
	struct encoder e;

	begin(&e);
	encode_exception(&e, CODE + 12, false);
	dir = save_snapshot(&e, code, sizeof(code));
	copy_file(dir, "code", "more");
	append_text(dir, "cpu.ini", "[dump2]\nfile=more\naddress=0x1008\n");
	assert_totals(dir, "[1,3,0]");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(compare_and_branch_goes_to_its_target),
		cmocka_unit_test(new_returns_take_an_atom_and_an_address),
		cmocka_unit_test(instrumentation_packets_are_skipped_from_ete_1_3),
		cmocka_unit_test(decoding_goes_on_after_a_failed_transaction),
		cmocka_unit_test(register_names_may_have_the_debuggers_annotations),
		cmocka_unit_test(code_before_an_exception_may_span_two_dumps),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
