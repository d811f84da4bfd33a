// SPDX-License-Identifier: GPL-2.0
/* Tests the checks for idle CPUs and battery power, knob parsing, and commands with no module. */
#include "commands.h"
#include "files.h"
#include "kernel/knobs.h"
#include "util/machine.h"

#include "support.h"

static unsigned int spare_between(const char *first, const char *second)
{
	struct cpu_times from, until;

	assert_true(cpu_times_parse(first, &from));
	assert_true(cpu_times_parse(second, &until));
	return cpu_spare_percent(&from, &until);
}

static void niced_and_waiting_time_is_spare(void **state)
{
	const char *start = "cpu  100 100 100 100 100 100 100 100 0 0\ncpu0 1";
	struct cpu_times times;

	assert_int_equal(spare_between(start, "cpu  110 120 110 140 110 100 105 105 9 0"), 70);
	assert_int_equal(spare_between(start, "cpu  900 100 100 50 100 100 100 100 0 0"), 0);
	assert_int_equal(spare_between(start, start), 0);
	assert_false(cpu_times_parse("cpu  1 2 3", &times));
	assert_int_equal(cpu_times_read(&times), 0);
}

static void only_a_battery_that_powers_the_machine_counts(void **state)
{
	g_autofree char *dir = scratch_dir();

	assert_false(on_battery(dir));
	make_dir(dir, "AC");
	make_dir(dir, "BAT0");
	write_text(dir, "BAT0/status", "Charging\n");
	make_dir(dir, "mouse");
	write_text(dir, "mouse/status", "Discharging\n");
	write_text(dir, "mouse/scope", "Device\n");
	assert_false(on_battery(dir));
	write_text(dir, "BAT0/status", "Discharging\n");
	assert_true(on_battery(dir));
}

static void only_decimal_numbers_and_sizes_parse_as_numbers(void **state)
{
	static const char *const not_numbers[] = { "", "auto", "-1", "1T", "1KB", "0x10", "1 " };
	u64 value;

	assert_true(knob_parse_u64("50G", &value));
	assert_int_equal(value, 50ULL << 30);
	assert_true(knob_parse_u64("010", &value));
	assert_int_equal(value, 10);
	for (size_t i = 0; i < ARRAY_SIZE(not_numbers); i++)
		assert_false(knob_parse_u64(not_numbers[i], &value));
}

static void without_the_module_commands_say_how_to_load_it(void **state)
{
	static const char *const commands[] = { "",	 "status", "config", "config enabled 1",
						"start", "stop",   "once",   "drain" };
	g_autofree char *dir = NULL;

	if (module_loaded())
		skip();
	dir = scratch_dir();
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		assert_exits(1, "modprobe profcollect", CTL, "--data-dir", path_in(dir, "data"),
			     words(commands[i]));
	assert_string_equal(list_dir(dir, "."), "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(niced_and_waiting_time_is_spare),
		cmocka_unit_test(only_a_battery_that_powers_the_machine_counts),
		cmocka_unit_test(only_decimal_numbers_and_sizes_parse_as_numbers),
		cmocka_unit_test(without_the_module_commands_say_how_to_load_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
