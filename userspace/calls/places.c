// SPDX-License-Identifier: GPL-2.0
#include "calls/places.h"

#include "profile/a64.h"
#include "profile/stacks.h"
#include "symbols/functions.h"
#include "symbols/landing_pads.h"

/* How far before its last branch longjmp() or an unwinder loads the stack pointer. */
#define EPILOGUE_INSTRUCTIONS 32
#define SVC_0 0xd4000001
#define MOV_X8(number) (0xd2800008 | (number) << 5)
#define A64_SYS_CLONE 220
#define A64_SYS_CLONE3 435

/* What has been read of one binary. Each part is read when it is first needed. */
struct binary_facts {
	const struct binary *binary;
	const struct image *image; /* may be NULL */
	struct landing_pads *pads;
	bool tried_functions;
	struct functions *functions; /* may be NULL */
	GHashTable *by_name; /* mangled name -> struct call_function */
};

struct place_entry {
	struct place place;
	const struct call_function *function; /* NULL until it is needed */
};

struct places {
	struct images *images;
	GArray *entries; /* struct place_entry */
	struct counts numbers; /* (binary, address) -> place */
	GHashTable *binaries; /* struct binary, by address -> struct binary_facts */
	GPtrArray *functions; /* struct call_function */
};

static void binary_facts_free(void *data)
{
	struct binary_facts *facts = data;

	g_hash_table_unref(facts->by_name);
	functions_free(facts->functions);
	landing_pads_free(facts->pads);
	g_free(facts);
}

static void call_function_free(void *data)
{
	struct call_function *function = data;

	g_free(function->name);
	g_free(function);
}

struct places *places_new(struct images *images)
{
	struct places *places = g_new0(struct places, 1);

	places->images = images;
	places->entries = g_array_new(false, true, sizeof(struct place_entry));
	g_array_set_size(places->entries, PLACE_FIRST_ADDRESS);
	places->binaries = g_hash_table_new_full(NULL, NULL, NULL, binary_facts_free);
	places->functions = g_ptr_array_new_with_free_func(call_function_free);
	return places;
}

void places_free(struct places *places)
{
	g_ptr_array_unref(places->functions);
	g_hash_table_unref(places->binaries);
	counts_clear(&places->numbers);
	g_array_unref(places->entries);
	g_free(places);
}

u32 places_add(struct places *places, const struct binary *binary, u64 address)
{
	struct place_entry entry = { .place = { binary, address } };
	u32 place = binary ? counts_get(&places->numbers, (uintptr_t)binary, address) : 0;

	if (place || !binary)
		return place;
	counts_add(&places->numbers, (uintptr_t)binary, address, places->entries->len);
	g_array_append_val(places->entries, entry);
	return places->entries->len - 1;
}

struct place places_at(const struct places *places, u32 place)
{
	return g_array_index(places->entries, struct place_entry, place).place;
}

/* The numbers are the same on every machine that can trace or read trace. */
const char *signal_name(u8 signal)
{
	g_autofree char *name = sigabbrev_np(signal) ?
					g_strconcat("SIG", sigabbrev_np(signal), NULL) :
					g_strdup_printf("SIG%u", signal);

	return g_intern_string(name);
}

char *place_label(u32 place)
{
	static const char *const labels[PLACE_SIGNAL] = {
		[PLACE_MISSING_CODE] = "[missing code]",
		[PLACE_UNKNOWN_CALLERS] = "[unknown]",
		[PLACE_MISSING_FRAMES] = STACKS_MISSING_FRAMES,
		[PLACE_KERNEL] = "[kernel]",
		[PLACE_OFF_CPU] = "[off CPU]",
		[PLACE_KERNEL_OR_OFF_CPU] = "[kernel or off CPU]",
		[PLACE_SYSTEM_CALL] = "[system call]",
		[PLACE_INTERRUPT] = "[interrupt]",
		[PLACE_FAULT] = "[fault]",
	};

	return place < PLACE_SIGNAL ? g_strdup(labels[place]) :
				      g_strdup_printf("[%s]", signal_name(place - PLACE_SIGNAL));
}

static struct binary_facts *facts_of(struct places *places, const struct binary *binary)
{
	struct binary_facts *facts = g_hash_table_lookup(places->binaries, binary);

	if (!facts) {
		facts = g_new0(struct binary_facts, 1);
		facts->binary = binary;
		images_find_quietly(places->images, binary, &facts->image);
		facts->by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
		g_hash_table_insert(places->binaries, (void *)binary, facts);
	}
	return facts;
}

static const struct landing_pads *pads_of(struct places *places, const struct binary *binary)
{
	struct binary_facts *facts = facts_of(places, binary);

	facts->pads = facts->pads ?: landing_pads_read(places->images, binary);
	return facts->pads;
}

static const struct function *symbol_at(struct places *places, struct place place)
{
	struct binary_facts *facts = facts_of(places, place.binary);

	if (!facts->tried_functions)
		functions_load(places->images, place.binary, &facts->functions);
	facts->tried_functions = true;
	return facts->functions ? functions_at(facts->functions, place.address) : NULL;
}

/* Takes ownership of @name. */
static struct call_function *add_function(struct places *places, char *name)
{
	struct call_function *function = g_new0(struct call_function, 1);

	function->index = places->functions->len;
	function->name = name;
	g_ptr_array_add(places->functions, function);
	return function;
}

/* Code with no symbol is named after its binary, as in sampled stacks. */
static const struct call_function *find_function(struct places *places, struct place place)
{
	const struct function *symbol = symbol_at(places, place);
	GHashTable *by_name = facts_of(places, place.binary)->by_name;
	g_autofree char *base = symbol ? NULL : g_path_get_basename(place.binary->path);
	g_autofree char *name = symbol ? g_strdup(symbol->name) : g_strdup_printf("[%s]", base);
	char *cold = symbol ? strstr(name, ".cold") : NULL;
	struct call_function *function;

	if (cold)
		*cold = '\0';
	function = g_hash_table_lookup(by_name, name);
	if (!function) {
		function = add_function(places, demangle(name));
		function->symbol = symbol ? name : NULL;
		function->binary = place.binary;
		function->is_stub = symbol && symbol->is_stub;
		g_hash_table_insert(by_name, g_steal_pointer(&name), function);
	}
	return function;
}

const struct call_function *places_function(struct places *places, u32 place)
{
	struct place_entry *entry = &g_array_index(places->entries, struct place_entry, place);

	if (!entry->function)
		entry->function = entry->place.binary ? find_function(places, entry->place) :
							add_function(places, place_label(place));
	return entry->function;
}

bool places_starts_function(struct places *places, u32 place)
{
	struct place at = places_at(places, place);
	const struct function *symbol;

	if (!at.binary)
		return false;
	if (landing_pads_function(pads_of(places, at.binary), at.address) == at.address)
		return true;
	symbol = symbol_at(places, at);
	return symbol && symbol->address == at.address;
}

bool places_share_function(struct places *places, u32 place, u32 other)
{
	struct place a = places_at(places, place), b = places_at(places, other);

	return a.binary && a.binary == b.binary && symbol_at(places, a) &&
	       symbol_at(places, a) == symbol_at(places, b);
}

bool places_starts_stack(struct places *places, u32 place, bool is_main_thread)
{
	struct place at = places_at(places, place);
	const struct image *image = at.binary ? facts_of(places, at.binary)->image : NULL;
	u32 number = image_a64_word(image, at.address - 2 * A64_SIZE);

	if (at.binary && at.binary->type == BINARY_KERNEL) {
		const struct function *symbol = symbol_at(places, at);

		return symbol && g_str_equal(symbol->name, "ret_from_fork");
	}
	/* A library has an entry point too, but it is 0, or a function that only its test calls. */
	if (image && image->entry && image->entry == at.address)
		return true;
	return !is_main_thread && image_a64_word(image, at.address - A64_SIZE) == SVC_0 &&
	       (number == MOV_X8(A64_SYS_CLONE) || number == MOV_X8(A64_SYS_CLONE3));
}

bool places_returns_from_exception(struct places *places, u32 place)
{
	struct place at = places_at(places, place);

	return a64_is_exception_return(
		image_a64_word(facts_of(places, at.binary)->image, at.address));
}

bool places_is_landing_pad(struct places *places, u32 place, u32 call)
{
	struct place pad = places_at(places, place), at = places_at(places, call);

	return pad.binary && pad.binary == at.binary &&
	       landing_pads_find(pads_of(places, at.binary), at.address) == pad.address;
}

bool places_saves_registers(struct places *places, const struct binary *binary, u64 first, u64 last)
{
	const struct image *image = facts_of(places, binary)->image;
	const struct segment *segment = image ? image_segment_at(image, first) : NULL;

	if (!segment || last - segment->address + A64_SIZE > segment->size)
		return false;
	/* glibc, bionic and musl all have "stp d8, d9, [x0, #offset]". Compiled code hardly does. */
	for (u64 at = first; at <= last; at += A64_SIZE)
		if ((a64_read(segment->code + (at - segment->address)) & 0xffc07fff) == 0x6d002408)
			return true;
	return false;
}

static bool loads_stack_pointer(u32 word)
{
	u32 source = word >> 5 & 0x1f;

	/* An ordinary epilogue may have "mov sp, x29". */
	if ((word & 0xfffffc1f) == 0x9100001f)
		return source != 29 && source != 31;
	return (word & 0xffe0ffff) == 0x8b2063ff; /* add sp, sp, xN */
}

bool places_switches_stack(struct places *places, u32 place)
{
	struct place at = places_at(places, place);
	const struct image *image = facts_of(places, at.binary)->image;

	for (u64 i = 1; i <= EPILOGUE_INSTRUCTIONS; i++) {
		u32 word = image_a64_word(image, at.address - i * A64_SIZE);
		enum branch branch = a64_branch(word, false);

		if (branch == BRANCH_ALWAYS || branch == BRANCH_INDIRECT)
			break;
		if (loads_stack_pointer(word))
			return true;
	}
	return false;
}
