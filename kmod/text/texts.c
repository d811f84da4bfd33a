// SPDX-License-Identifier: GPL-2.0
#include <linux/security.h>
#include <linux/uaccess.h>

#include "core/record.h"
#include "core/ring.h"
#include "text/patches.h"
#include "text/texts.h"

/* The texts of this many unloaded modules are kept, for the windows that wait to be drained. */
#define MAX_UNLOADED 32
/* If more words than this change at once, as when ftrace starts, the whole text is in doubt. */
#define MAX_WORDS_IN_DOUBT 1024

#define WHY_NO_MEMORY "error: cannot copy the kernel's code"
#define WHY_NO_KPROBE "unsupported: kernel trace needs a kprobe, to notice when the code changes"

/* Guards the next three variables, and the texts. See core/lock_order.h. */
static DEFINE_MUTEX(texts_lock);
static LIST_HEAD(texts); /* oldest first */
static unsigned int nr_unloaded;
static u32 last_number;

/* Guards the next variable. The notifier cannot be registered under the lock that it takes. */
static DEFINE_MUTEX(activation_lock);
static bool is_active;

/* Only the worker uses this. */
static u64 needed_until; /* a sequence number in the last window that has kernel trace */

static void destroy(struct pc_text *text)
{
	pc_patches_free(text);
	pc_text_destroy(text);
}

static void remove_text(struct pc_text *text)
{
	pc_patches_unwatch(text);
	synchronize_rcu();
	destroy(text);
}

static int add_text(const struct module *module, u64 time)
{
	struct pc_text *text = pc_text_create(module);
	int err;

	if (!text)
		return -ENOMEM;
	err = pc_patches_watch(text) ?: pc_text_copy_code(text);
	if (err) {
		remove_text(text);
		return err;
	}
	text->entry.number = cpu_to_le32(++last_number);
	text->entry.time = cpu_to_le64(time);
	list_add_tail(&text->link, &texts);
	return 0;
}

static struct pc_text *text_of(const struct module *module)
{
	struct pc_text *text;

	list_for_each_entry(text, &texts, link)
		if (text->module == module && !text->unloaded_at)
			return text;
	return NULL;
}

static void unload(struct pc_text *text)
{
	struct pc_text *old, *next;

	/* After a failure, the text has no names. */
	pc_text_find_symbols(text);
	pc_patches_unwatch(text);
	text->unloaded_at = ktime_get_boottime_ns();
	nr_unloaded++;
	list_for_each_entry_safe(old, next, &texts, link) {
		if (nr_unloaded <= MAX_UNLOADED || !old->unloaded_at || old->is_described)
			continue;
		list_del(&old->link);
		remove_text(old);
		nr_unloaded--;
	}
}

/* A module without a text is no error. Its trace is dropped and counted, as that of BPF is. */
static int on_module_event(struct notifier_block *block, unsigned long state, void *module)
{
	struct pc_text *text;

	guard(mutex)(&texts_lock);
	text = text_of(module);
	if (text && state == MODULE_STATE_GOING)
		unload(text);
	else if (!text && state != MODULE_STATE_GOING)
		add_text(module, ktime_get_boottime_ns());
	return NOTIFY_DONE;
}

static struct notifier_block module_notifier = { .notifier_call = on_module_event };

/* The head of the list of modules is not exported, and must not be taken for a module. */
static bool is_live_module(const struct module *module)
{
	const struct module *self;

	return !get_kernel_nofault(self, (const struct module **)&module->mkobj.mod) &&
	       self == module && READ_ONCE(module->state) == MODULE_STATE_LIVE;
}

/* Returns the live module with the lowest address above @last, or NULL. */
static const struct module *next_module(const struct module *last)
{
	const struct module *next = NULL;
	struct list_head *link = &THIS_MODULE->list;

	guard(rcu)();
	do {
		const struct module *module = list_entry(link, struct module, list);

		if (module > last && (!next || module < next) && is_live_module(module))
			next = module;
		link = rcu_dereference(list_next_rcu(link));
	} while (link != &THIS_MODULE->list);
	return next;
}

/* No live module can be freed meanwhile, because on_module_event() would wait for the lock. */
static int add_all_texts(void)
{
	guard(mutex)(&texts_lock);
	for (const struct module *each = next_module(NULL); each; each = next_module(each))
		if (!text_of(each))
			add_text(each, 0);
	return add_text(NULL, 0);
}

static void deactivate(void)
{
	struct pc_text *text, *next;

	unregister_module_notifier(&module_notifier);
	/* This waits until the probe's handler is no longer running. */
	pc_patches_stop();
	is_active = false;

	guard(mutex)(&texts_lock);
	list_for_each_entry_safe(text, next, &texts, link) {
		list_del(&text->link);
		pc_patches_unwatch(text);
		destroy(text);
	}
	nr_unloaded = 0;
}

static int check_lockdown(const char **why)
{
	if (!security_locked_down(LOCKDOWN_PERF))
		return 0;
	*why = "not-authorised: lockdown forbids tracing the kernel";
	return -EACCES;
}

static int activate(const char **why)
{
	int err;

	if (is_active)
		return 0;
	err = pc_patches_start();
	*why = WHY_NO_KPROBE;
	if (err)
		return err == -ENOMEM ? err : -EOPNOTSUPP;
	register_module_notifier(&module_notifier);
	is_active = true;
	*why = WHY_NO_MEMORY;
	err = add_all_texts();
	if (err)
		deactivate();
	return err;
}

static void collect_patches(void)
{
	struct pc_text *text;

	guard(mutex)(&texts_lock);
	list_for_each_entry(text, &texts, link) {
		pc_patches_collect(text);
		text->is_described = false;
	}
}

int pc_texts_prepare(const char **why)
{
	int err;

	guard(mutex)(&activation_lock);
	err = check_lockdown(why) ?: activate(why);
	if (err)
		return err;
	if (!pc_patches_are_noticed()) {
		/* The copies may be out of date. */
		deactivate();
		*why = WHY_NO_KPROBE;
		return -EOPNOTSUPP;
	}
	/* Once every CPU has finished and seen the earlier patches, they are no longer in doubt. */
	collect_patches();
	kick_all_cpus_sync();
	collect_patches();
	return 0;
}

static void write_change(const struct pc_text *text, enum profcollect_text_change_kind kind,
			 size_t offset, u64 value)
{
	const struct profcollect_text_change entry = {
		.text = text->entry.number,
		.kind = cpu_to_le32(kind),
		.offset = cpu_to_le64(offset),
		.value = cpu_to_le64(value),
	};

	pc_record_add(PROFCOLLECT_RECORD_TEXT_CHANGES, &entry, sizeof(entry));
}

static void write_words_in_doubt(const struct pc_text *text)
{
	size_t nr_words = text->is_recent ? pc_text_nr_words(text) : 0, word;

	if (bitmap_weight(text->recent, nr_words) > MAX_WORDS_IN_DOUBT) {
		write_change(text, PROFCOLLECT_TEXT_IN_DOUBT, 0, text->size);
		return;
	}
	for_each_set_bit(word, text->recent, nr_words)
		write_change(text, PROFCOLLECT_TEXT_IN_DOUBT, word * AARCH64_INSN_SIZE,
			     AARCH64_INSN_SIZE);
}

static void write_patched_words(const struct pc_text *text)
{
	size_t nr_words = text->is_patched ? pc_text_nr_words(text) : 0, word;

	for_each_set_bit(word, text->patched, nr_words) {
		size_t offset = word * AARCH64_INSN_SIZE;
		__le32 live;

		if (get_kernel_nofault(live, (__le32 *)(text->start + offset)))
			write_change(text, PROFCOLLECT_TEXT_IN_DOUBT, offset, AARCH64_INSN_SIZE);
		else if (live != *(__le32 *)(text->code + offset))
			write_change(text, PROFCOLLECT_TEXT_PATCHED, offset, le32_to_cpu(live));
	}
}

/*
 * Describes the texts that the window lacks, or all of them. A word that changed around the last
 * copy is in doubt in the next window too, because that window's trace begins at that copy.
 */
static void describe_texts(bool all)
{
	struct pc_text *text;

	list_for_each_entry(text, &texts, link)
		if (!text->unloaded_at && (all || !text->is_described))
			pc_record_add(PROFCOLLECT_RECORD_TEXTS, &text->entry, sizeof(text->entry));
	list_for_each_entry(text, &texts, link) {
		if (all)
			text->is_described = false;
		if (text->unloaded_at || text->is_described)
			continue;
		text->is_described = true;
		write_patched_words(text);
		write_words_in_doubt(text);
	}
}

void pc_texts_describe(void)
{
	struct pc_ring_status ring;

	guard(mutex)(&texts_lock);
	describe_texts(true);
	pc_ring_status(&ring);
	needed_until = ring.next;
}

void pc_texts_write_changes(void)
{
	struct pc_text *text;

	guard(mutex)(&texts_lock);
	describe_texts(false);
	list_for_each_entry(text, &texts, link) {
		if (!text->is_described)
			continue;
		pc_patches_collect(text);
		write_words_in_doubt(text);
		if (text->unloaded_at)
			write_change(text, PROFCOLLECT_TEXT_UNLOADED, 0, text->unloaded_at);
		text->is_described = !text->unloaded_at;
	}
}

void pc_texts_release_if_unused(void)
{
	struct pc_ring_status ring;

	pc_ring_status(&ring);
	guard(mutex)(&activation_lock);
	if (is_active && ring.first > needed_until)
		deactivate();
}

void pc_texts_uninit(void)
{
	if (is_active)
		deactivate();
}

static ssize_t read_text(struct pc_text *text, size_t offset, void *buffer, size_t size)
{
	const void *part = text->code;
	size_t part_size = text->size;

	if (offset >= text->size) {
		int err = text->unloaded_at ? 0 : pc_text_find_symbols(text);

		if (err)
			return err;
		offset -= text->size;
		part = text->symbols;
		part_size = text->symbols_size;
	}
	if (offset >= part_size)
		return 0;
	size = min(size, part_size - offset);
	memcpy(buffer, part + offset, size);
	return size;
}

static ssize_t list_numbers(size_t offset, __le32 *numbers, size_t size, const char **why)
{
	struct pc_text *text;
	size_t count = 0;
	int err;

	scoped_guard(mutex, &activation_lock)
		err = activate(why);
	if (err)
		return err;
	guard(mutex)(&texts_lock);
	list_for_each_entry(text, &texts, link) {
		if (text->unloaded_at || count == size / sizeof(*numbers))
			continue;
		if (offset >= sizeof(*numbers))
			offset -= sizeof(*numbers);
		else
			numbers[count++] = text->entry.number;
	}
	return count * sizeof(*numbers);
}

ssize_t pc_texts_read(u32 number, size_t offset, void *buffer, size_t size, const char **why)
{
	int err = check_lockdown(why);
	struct pc_text *text;

	if (err || !number)
		return err ?: list_numbers(offset, buffer, size, why);
	guard(mutex)(&texts_lock);
	list_for_each_entry(text, &texts, link)
		if (le32_to_cpu(text->entry.number) == number)
			return read_text(text, offset, buffer, size);
	return -ENOENT;
}
