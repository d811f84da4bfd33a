// SPDX-License-Identifier: GPL-2.0
/*
 * Converts the NFA to a DFA by the subset construction. Each DFA state is a set of the NFA
 * nodes that consume input, stored as a bitmap.
 */
#include "regex/dfa.h"

#include "bpf/filter.h"
#include "regex/nfa.h"
#include "util/hash.h"

/*
 * A limit on work, where a step is visiting one node or combining one word of a bitmap. With
 * this limit, a regex that is too complex fails within a fraction of a second.
 */
#define STEPS_MAX (1 << 26)

/* The byte class of the path's terminating NUL. No other byte is in this class. */
#define CLASS_END 0

/* Flags for the anchors, ^ and $, that match at the current position. */
#define AT_BEGIN BIT(NODE_BEGIN)
#define AT_END BIT(NODE_END)

struct builder {
	const struct nfa *nfa;
	struct dfa *dfa;
	size_t words; /* the size of each bitmap */
	u64 *consumers; /* one bitmap for each byte class: the nodes that consume the class */
	u64 *consuming; /* the nodes that consume at least one class */
	u64 *restart; /* the nodes at which a match can start after the first byte */
	u64 *reached; /* the state under construction */
	u16 *stack; /* the nodes that add_closure() has yet to visit */
	GPtrArray *states; /* the bitmap, as GBytes, of each state from FILTER_START on */
	GHashTable *state_numbers; /* bitmap -> state number */
	u64 steps;
};

static bool has_node(const u64 *bitmap, int node)
{
	return bitmap[node / 64] & BIT(node % 64);
}

static void set_node(u64 *bitmap, int node)
{
	bitmap[node / 64] |= BIT(node % 64);
}

/* Splits each byte class into the bytes that are in @set and the bytes that are not. */
static void split_classes(struct dfa *dfa, const struct byte_set *set)
{
	u8 renumbered[256][2] = {};

	dfa->nr_classes = CLASS_END + 1;
	for (int byte = 1; byte < 256; byte++) {
		u8 *class = &renumbered[dfa->classes[byte]][byte_set_has(set, byte)];

		if (!*class)
			*class = dfa->nr_classes++;
		dfa->classes[byte] = *class;
	}
}

static void find_consumers(struct builder *builder)
{
	for (int i = 0; i < builder->nfa->nr_nodes; i++) {
		const struct node *node = &builder->nfa->nodes[i];

		if (node->kind != NODE_BYTE && node->kind != NODE_END)
			continue;
		set_node(builder->consuming, i);
		if (node->kind == NODE_END)
			set_node(&builder->consumers[CLASS_END * builder->words], i);
		for (int byte = 1; byte < 256; byte++) {
			if (byte_set_has(&node->bytes, byte))
				set_node(&builder->consumers[builder->dfa->classes[byte] *
							     builder->words],
					 i);
		}
	}
}

/* Adds @first to the new state, with every node that follows it without consuming input. */
static void add_closure(struct builder *builder, int first, unsigned int anchors)
{
	int depth = 0;

	builder->stack[depth++] = first;
	while (depth) {
		int i = builder->stack[--depth];
		const struct node *node = &builder->nfa->nodes[i];

		builder->steps++;
		if (has_node(builder->reached, i))
			continue;
		set_node(builder->reached, i);
		if (node->kind == NODE_FORK)
			builder->stack[depth++] = node->other;
		if (node->kind == NODE_FORK || (anchors & BIT(node->kind)))
			builder->stack[depth++] = node->next;
	}
}

/*
 * Hashes a word at a time. g_bytes_hash() hashes a byte at a time, and would dominate the
 * compile time.
 */
static guint hash_state(gconstpointer state)
{
	size_t size;
	const u64 *words = g_bytes_get_data((GBytes *)state, &size);
	u64 hash = 0;

	for (size_t i = 0; i < size / sizeof(*words); i++)
		hash = (hash ^ (hash >> 32) ^ words[i]) * GOLDEN_RATIO_64;
	return hash >> 32;
}

/* Returns the number of the state in @builder->reached, and adds the state if it is new. */
static int intern_state(struct builder *builder)
{
	g_autoptr(GBytes) state = NULL;
	int number;
	u64 any = 0;

	if (has_node(builder->reached, NFA_MATCH))
		return FILTER_ACCEPT;
	for (size_t i = 0; i < builder->words; i++) {
		builder->reached[i] &= builder->consuming[i];
		any |= builder->reached[i];
	}
	if (!any)
		return FILTER_REJECT;

	state = g_bytes_new(builder->reached, builder->words * sizeof(u64));
	number = GPOINTER_TO_INT(g_hash_table_lookup(builder->state_numbers, state));
	if (number)
		return number;
	number = FILTER_START + builder->states->len;
	g_hash_table_insert(builder->state_numbers, state, GINT_TO_POINTER(number));
	g_ptr_array_add(builder->states, g_steal_pointer(&state));
	return number;
}

static int successor(struct builder *builder, int number, u32 class)
{
	const u64 *state = g_bytes_get_data(builder->states->pdata[number - FILTER_START], NULL);
	const u64 *consumers = &builder->consumers[class * builder->words];
	unsigned int anchors = 0;

	if (class == CLASS_END) {
		anchors = number == FILTER_START ? AT_BEGIN | AT_END : AT_END;
		memset(builder->reached, 0, builder->words * sizeof(u64));
	} else {
		memcpy(builder->reached, builder->restart, builder->words * sizeof(u64));
	}
	for (size_t i = 0; i < builder->words; i++) {
		for (u64 bits = state[i] & consumers[i]; bits; bits &= bits - 1)
			add_closure(builder,
				    builder->nfa->nodes[i * 64 + __builtin_ctzll(bits)].next,
				    anchors);
	}
	builder->steps += builder->words;
	if (class == CLASS_END)
		return has_node(builder->reached, NFA_MATCH) ? FILTER_ACCEPT : FILTER_REJECT;
	return intern_state(builder);
}

/*
 * Adds the start state. It is kept out of the hash table, so that no later state is merged
 * with it: "$^" matches only in the start state.
 */
static void add_start(struct builder *builder)
{
	size_t size = builder->words * sizeof(u64);

	add_closure(builder, builder->nfa->start, 0);
	memcpy(builder->restart, builder->reached, size);
	memset(builder->reached, 0, size);
	add_closure(builder, builder->nfa->start, AT_BEGIN);
	g_ptr_array_add(builder->states, g_bytes_new(builder->reached, size));
}

/* If every alternative starts with ^, no node is entered afresh after the first byte. */
static const char *advice(const struct builder *builder)
{
	for (size_t i = 0; i < builder->words; i++)
		if (builder->restart[i] & builder->consuming[i])
			return "anchor each alternative with ^, or use fewer .* and {N}";
	return "use fewer .* and {N}: write [^/]* within a name, and let alternatives share one .*";
}

static int add_rows(struct builder *builder, GArray *table)
{
	struct dfa *dfa = builder->dfa;
	bool matches_all = has_node(builder->reached, NFA_MATCH);

	for (u32 number = 0; number < FILTER_START + builder->states->len; number++) {
		for (u32 class = 0; class < dfa->nr_classes; class ++) {
			u16 next = number;

			if (number >= FILTER_START)
				next = matches_all ? FILTER_ACCEPT :
						     successor(builder, number, class);
			g_array_append_val(table, next);
		}
		dfa->nr_states = FILTER_START + builder->states->len;
		if (dfa->nr_states > DFA_STATES_MAX)
			return fail(E2BIG,
				    "the regex is too complex: it needs more than %d states; %s",
				    DFA_STATES_MAX, advice(builder));
		if (builder->steps > STEPS_MAX)
			return fail(E2BIG,
				    "the regex is too complex: it takes more than %d steps to "
				    "compile; %s",
				    STEPS_MAX, advice(builder));
	}
	return 0;
}

static int build(struct dfa *dfa, const struct nfa *nfa)
{
	size_t words = nfa->nr_nodes / 64 + 1;
	u64 *bitmaps = g_new0(u64, (3 + dfa->nr_classes) * words);
	GArray *table = g_array_new(false, false, sizeof(*dfa->next));
	struct builder builder = {
		.nfa = nfa,
		.dfa = dfa,
		.words = words,
		.consuming = bitmaps,
		.restart = bitmaps + words,
		.reached = bitmaps + 2 * words,
		.consumers = bitmaps + 3 * words,
		/* Only a fork grows the stack, by one entry, and each fork is visited once. */
		.stack = g_new(u16, nfa->nr_nodes + 1),
		.states = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref),
		.state_numbers = g_hash_table_new(hash_state, g_bytes_equal),
	};
	int err;

	find_consumers(&builder);
	add_start(&builder);
	err = add_rows(&builder, table);
	dfa->next = (void *)g_array_free(table, false);

	g_hash_table_unref(builder.state_numbers);
	g_ptr_array_unref(builder.states);
	g_free(builder.stack);
	g_free(bitmaps);
	return err;
}

int dfa_compile(struct dfa *dfa, const char *regex)
{
	struct nfa nfa;
	int err = nfa_compile(&nfa, regex);

	*dfa = (struct dfa){};
	if (!err) {
		for (int i = 0; i < nfa.nr_nodes; i++)
			split_classes(dfa, &nfa.nodes[i].bytes);
		err = build(dfa, &nfa);
	}
	nfa_release(&nfa);
	return err;
}

void dfa_release(struct dfa *dfa)
{
	g_free(dfa->next);
}

bool dfa_matches(const struct dfa *dfa, const char *path)
{
	u32 state = FILTER_START;

	while (state >= FILTER_START)
		state = dfa->next[state * dfa->nr_classes + dfa->classes[(u8)*path++]];
	return state == FILTER_ACCEPT;
}
