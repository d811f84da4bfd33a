// SPDX-License-Identifier: GPL-2.0
#include "input/window_texts.h"

#include "input/texts.h"
#include "profile/a64.h"

/* Every thread's view has a region for each span. Past this many, the whole text is in doubt. */
#define SPANS_IN_DOUBT_MAX 4096

struct span {
	u64 offset;
	u64 size;
};

struct text {
	struct text_entry entry;
	GArray *patches; /* struct patch */
	GArray *in_doubt; /* struct span */
	u64 unloaded_at; /* or 0 */
};

struct window_texts {
	GPtrArray *all; /* struct text */
	GHashTable *by_number;
};

static void text_free(void *data)
{
	struct text *text = data;

	g_array_unref(text->patches);
	g_array_unref(text->in_doubt);
	g_free(text);
}

struct window_texts *window_texts_new(void)
{
	struct window_texts *texts = g_new(struct window_texts, 1);

	texts->all = g_ptr_array_new_with_free_func(text_free);
	texts->by_number = g_hash_table_new(NULL, NULL);
	return texts;
}

void window_texts_free(struct window_texts *texts)
{
	if (!texts)
		return;
	g_hash_table_unref(texts->by_number);
	g_ptr_array_unref(texts->all);
	g_free(texts);
}

bool window_texts_add(struct window_texts *texts, const struct text_entry *entry)
{
	struct text *text;

	if (g_hash_table_contains(texts->by_number, GUINT_TO_POINTER(entry->number)) ||
	    !entry->size || (entry->start | entry->link_address | entry->size) % A64_SIZE ||
	    MAX(entry->start, entry->link_address) > UINT64_MAX - entry->size)
		return false;
	text = g_new0(struct text, 1);
	text->entry = *entry;
	text->patches = g_array_new(false, false, sizeof(struct patch));
	text->in_doubt = g_array_new(false, false, sizeof(struct span));
	g_ptr_array_add(texts->all, text);
	g_hash_table_insert(texts->by_number, GUINT_TO_POINTER(entry->number), text);
	return true;
}

bool window_texts_change(struct window_texts *texts, const struct text_change_entry *change)
{
	struct text *text = g_hash_table_lookup(texts->by_number, GUINT_TO_POINTER(change->text));
	struct patch patch = { change->offset, change->value };
	struct span span = { change->offset, change->value };

	if (!text || change->offset >= text->entry.size || change->offset % A64_SIZE)
		return false;
	switch (change->kind) {
	case PROFCOLLECT_TEXT_PATCHED:
		g_array_append_val(text->patches, patch);
		return true;
	case PROFCOLLECT_TEXT_IN_DOUBT:
		g_array_append_val(text->in_doubt, span);
		return span.size <= text->entry.size - span.offset;
	case PROFCOLLECT_TEXT_UNLOADED:
		text->unloaded_at = change->value;
		return text->unloaded_at >= text->entry.time;
	}
	/* The window cannot be trusted without a change that a later version has added. */
	return false;
}

static void map_span(struct capture *capture, const struct text *text, struct span span,
		     enum region_kind kind, u64 time)
{
	u64 start = text->entry.start + span.offset;

	space_map(spaces_kernel(capture->spaces),
		  &(struct region){ .start = start, .end = start + span.size, .kind = kind }, time);
}

static void map_text(struct capture *capture, const struct text *text)
{
	const struct text_entry *entry = &text->entry;
	const struct span whole = { 0, entry->size };
	g_autofree char *path = *entry->name ? g_strconcat(entry->name, ".ko", NULL) :
					       g_strdup(KERNEL_PATH);
	struct binary binary = {
		.path = path,
		.type = *entry->name ? BINARY_MODULE : BINARY_KERNEL,
		.needs_live_code = true,
		.live = texts_find(capture->window->instance, entry, text->patches, capture->path),
	};
	struct region region = { entry->start, entry->start + entry->size, REGION_BINARY, NULL, 0 };

	build_id_set(&binary.build_id, entry->build_id, entry->build_id_size);
	region.binary = spaces_binary(capture->spaces, &binary);
	space_map(spaces_kernel(capture->spaces), &region, entry->time);
	if (text->in_doubt->len > SPANS_IN_DOUBT_MAX)
		map_span(capture, text, whole, REGION_AMBIGUOUS, entry->time);
	else
		for (guint i = 0; i < text->in_doubt->len; i++)
			map_span(capture, text, g_array_index(text->in_doubt, struct span, i),
				 REGION_AMBIGUOUS, entry->time);
	if (text->unloaded_at)
		map_span(capture, text, whole, REGION_NAMELESS, text->unloaded_at);
}

void window_texts_map(const struct window_texts *texts, struct capture *capture)
{
	static const struct thread kernel_thread = { .tid = TID_UNKNOWN, .comm = "" };
	static const struct thread own_work = { .tid = PROFCOLLECT_OWN_WORK_ID, .comm = "" };

	/* Outside the texts are BPF programs, trampolines and the init code of modules. */
	space_map(spaces_kernel(capture->spaces),
		  &(struct region){ .start = BIT(63), .end = UINT64_MAX, .kind = REGION_NAMELESS },
		  0);
	for (guint i = 0; i < texts->all->len; i++)
		map_text(capture, texts->all->pdata[i]);
	spaces_bind(capture->spaces, &own_work, NULL, 0);
	/* The window does not describe the idle task and the kernel's own threads. */
	if (!capture->target_pid)
		spaces_bind(capture->spaces, &kernel_thread, spaces_add(capture->spaces, NULL, 0),
			    0);
}
