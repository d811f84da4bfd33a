// SPDX-License-Identifier: GPL-2.0
/* Tests how mappings change over time, against a model that stores every page at every time. */
#include "input/spaces.h"

#include "support.h"

#define NR_PAGES 12
#define NR_TIMES 20
#define PAGE 0x1000ULL
#define TID 5

/* The content of each page at each time: 0 if unmapped, or else a value from content_of(). */
typedef int model_t[NR_TIMES][NR_PAGES];

#define NAMELESS 1
#define AMBIGUOUS (-1)

/* Encodes a region as an integer. Values from 2 up identify a binary and its offset in the file. */
static int content_of(const struct region *region, const struct binary *const *binaries)
{
	if (!region || region->kind != REGION_BINARY)
		return !region ? 0 : region->kind == REGION_NAMELESS ? NAMELESS : AMBIGUOUS;
	return 2 + (region->binary == binaries[1]) +
	       2 * (int)((region->offset - region->start) / PAGE);
}

static void change_at_random(GRand *rand, struct space *space, const struct binary *const *binaries,
			     model_t model, int time)
{
	int first = g_rand_int_range(rand, 0, NR_PAGES),
	    end = g_rand_int_range(rand, first, NR_PAGES) + 1;
	int kind = g_rand_int_range(rand, 0, 4);
	struct region region = { first * PAGE, end * PAGE,
				 kind == 1 ? REGION_NAMELESS : REGION_BINARY, binaries[kind % 2],
				 (first + g_rand_int_range(rand, 0, 2)) * PAGE };

	if (kind)
		space_map(space, &region, time);
	else
		space_unmap(space, region.start, region.end, time);
	for (int later = time; later < NR_TIMES; later++)
		for (int page = first; page < end; page++)
			model[later][page] = kind ? content_of(&region, binaries) : 0;
}

/* A page is ambiguous if it had two different mappings between @from and @until. */
static int expected_content(model_t model, int page, int from, int until)
{
	int content = 0;

	for (int time = from; time < until; time++)
		if (model[time][page] && model[time][page] != content)
			content = content ? AMBIGUOUS : model[time][page];
	return content;
}

static void views_match_the_model(void **state)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(1);

	for (int round = 0; round < 200; round++) {
		struct spaces *spaces = spaces_new();
		struct space *space = spaces_add(spaces, NULL, 0);
		const struct binary *binaries[] = {
			spaces_binary(spaces, &(struct binary){ .path = "a" }),
			spaces_binary(spaces, &(struct binary){ .path = "b" })
		};
		model_t model = {};

		spaces_bind(spaces, &(struct thread){ TID, TID, "" }, space, 0);
		for (int time = 0; time < NR_TIMES; time += g_rand_int_range(rand, 0, 4))
			change_at_random(rand, space, binaries, model, time);
		assert_int_equal(spaces_finish(spaces, "test"), 0);

		for (int from = 0; from < NR_TIMES; from++) {
			int until = g_rand_int_range(rand, from, NR_TIMES) + 1;
			struct view *view = spaces_view(spaces, TID, from, until);

			for (int page = 0; page < NR_PAGES; page++)
				assert_int_equal(content_of(view_find(view, page * PAGE + 8),
							    binaries),
						 expected_content(model, page, from, until));
			view_free(view);
			for (int page = 0; page < NR_PAGES; page++)
				assert_int_equal(
					content_of(spaces_region_at(spaces, TID, page * PAGE, from),
						   binaries),
					model[from][page]);
		}
		assert_null(spaces_view(spaces, TID + 1, 0, NR_TIMES));
		spaces_free(spaces);
	}
}

/* Each thread starts after another mapping was added. */
static void threads_share_their_regions(void **state)
{
	struct spaces *spaces = spaces_new();
	struct space *space = spaces_add(spaces, NULL, 0);
	struct view *views[NR_TIMES];

	for (u32 i = 0; i < NR_TIMES; i++) {
		spaces_bind(spaces, &(struct thread){ TID + i, TID, "" }, space, i);
		space_map(space,
			  &(struct region){ 2 * i * PAGE, (2 * i + 1) * PAGE,
					    .kind = REGION_NAMELESS },
			  i);
	}
	assert_int_equal(spaces_finish(spaces, "test"), 0);
	for (u32 i = 0; i < NR_TIMES; i++) {
		views[i] = spaces_view(spaces, TID + i, 0, NR_TIMES);
		assert_int_equal(views[i]->thread.tid, TID + i);
		assert_int_equal(views[i]->nr_regions, NR_TIMES);
		assert_ptr_equal(views[i]->regions, views[0]->regions);
	}
	for (u32 i = 0; i < NR_TIMES; i++)
		view_free(views[i]);
	spaces_free(spaces);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(views_match_the_model),
		cmocka_unit_test(threads_share_their_regions),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
