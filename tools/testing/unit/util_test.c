// SPDX-License-Identifier: GPL-2.0
/* Tests error messages and JSON values. */
#include "util/json.h"

#include "support.h"

static void messages_escape_control_characters(void **state)
{
	messages_reset();
	assert_int_equal(fail(EINVAL, "%s: bad", "\033[2J\xc2\x9b\n\xff\xc3\xa9"), -EINVAL);
	assert_string_equal(messages(), "profcollectctl: \\x1b[2J\\x9b\\x0a\uFFFD\u00e9: bad\n");
}

static void errno_is_reported_and_returned(void **state)
{
	messages_reset();
	errno = ENOENT;
	assert_int_equal(fail_errno("/x"), -ENOENT);
	assert_string_equal(messages(), "profcollectctl: /x: No such file or directory\n");
}

static void json_accepts_invalid_utf8_and_huge_counts(void **state)
{
	g_autoptr(json_t) text = json_text("a\xff");
	g_autoptr(json_t) count = json_count(UINT64_MAX);

	assert_string_equal(json_string_value(text), "a\uFFFD");
	assert_int_equal(json_integer_value(count), INT64_MAX);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(messages_escape_control_characters),
		cmocka_unit_test(errno_is_reported_and_returned),
		cmocka_unit_test(json_accepts_invalid_utf8_and_huge_counts),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
