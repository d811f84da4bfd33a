/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kernel's test harness, extended to run every case through isolate_case(). A test program
 * includes this file instead of kselftest_harness.h.
 *
 * The harness's ASSERT macros expand to two statements, and the second ends the case. So a loop needs
 * braces around one, or it goes on after a failure.
 */
#ifndef SELFTESTS_HARNESS_H
#define SELFTESTS_HARNESS_H

/* This comes first, so that the harness does not define its own ARRAY_SIZE(). */
#include "util/util.h"

#include <kselftest_harness.h>

#include "isolate.h"
#include "support.h"

/* In seconds, before scale_timeout(). A case that needs longer uses TEST_F_TIMEOUT(). */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 120

/* Maps each struct __test_metadata to a copy from before wrap_cases() changed it. */
static GHashTable *original_cases;

struct case_call {
	struct __test_metadata *test;
	struct __fixture_variant_metadata *variant;
};

static int call_original_case(void *data)
{
	const struct case_call *call = data;
	const struct __test_metadata *original = g_hash_table_lookup(original_cases, call->test);

	original->fn(call->test, call->variant);
	return call->test->exit_code;
}

static void run_wrapped_case(struct __test_metadata *test,
			     struct __fixture_variant_metadata *variant)
{
	const struct __test_metadata *original = g_hash_table_lookup(original_cases, test);
	const char *name = argf("%s%s%s.%s", test->fixture->name, *variant->name ? "." : "",
				variant->name, test->name);

	test->exit_code = isolate_case(name, original->timeout, call_original_case,
				       &(struct case_call){ test, variant });
}

static void wrap_cases(void)
{
	original_cases = g_hash_table_new(NULL, NULL);
	for (struct __fixture_metadata *fixture = __fixture_list; fixture;
	     fixture = fixture->next) {
		for (struct __test_metadata *test = fixture->tests; test; test = test->next) {
			g_hash_table_insert(original_cases, test, g_memdup2(test, sizeof(*test)));
			test->fn = run_wrapped_case;
			/* Turn the harness's alarm off, because it would kill the cleanup too. */
			test->timeout = 0;
		}
	}
}

#undef TEST_HARNESS_MAIN
#define TEST_HARNESS_MAIN                            \
	int main(int argc, char **argv)              \
	{                                            \
		wrap_cases();                        \
		return test_harness_run(argc, argv); \
	}

#endif /* SELFTESTS_HARNESS_H */
