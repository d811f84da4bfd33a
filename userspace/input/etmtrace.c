// SPDX-License-Identifier: GPL-2.0
/*
 * Whatever describes a stretch of trace precedes it, so a window is good up to
 * its first missing record. From there on it is dropped: that record may have
 * announced a mapping.
 */
#include "input/etmtrace.h"

#include "input/window.h"

struct scan {
	struct input_file *file;
	const struct input_reader *reader;
	struct capture *open; /* the window whose end has not come */
	u32 window; /* the number and... */
	u64 seq; /* ...the place of the last record */
	bool dropping; /* the rest of that window */
	struct totals stray; /* damage outside any capture */
	struct totals damage; /* all of it, for the warning */
	u64 first_damage;
};

static void note(struct scan *scan, enum loss loss, u64 offset)
{
	struct totals *totals = scan->open ? &scan->open->totals : &scan->stray;

	totals->lost[loss]++;
	scan->damage.lost[loss]++;
	scan->first_damage = scan->first_damage ?: offset;
}

static int deliver(struct scan *scan)
{
	struct capture *capture = g_steal_pointer(&scan->open);
	int err = window_capture_finish(capture);

	if (err) {
		capture->free(capture);
		return err;
	}
	return scan->reader->capture(scan->reader->context, capture);
}

/* Hands over as much of the open window as came before @offset. */
static int cut_window(struct scan *scan, enum loss loss, u64 offset)
{
	note(scan, loss, offset);
	scan->dropping = true;
	return deliver(scan);
}

static int take_record(struct scan *scan, struct record_iter *iter, const struct record *record)
{
	bool begins = record->type == PROFCOLLECT_RECORD_WINDOW_BEGIN;
	bool same_window = !begins && record->window == scan->window;
	int err = 0;

	if (scan->open && !(same_window && record->seq == scan->seq + 1))
		err = cut_window(scan,
				 same_window || record->damaged_bytes ? LOSS_DAMAGED_WINDOWS :
									LOSS_TRUNCATED,
				 record->offset);
	if (err)
		return err;
	scan->window = record->window;
	scan->seq = record->seq;
	scan->dropping &= same_window;

	if (begins)
		scan->open = window_capture_new(scan->file);
	if (!scan->open) {
		/* A later version may put records of its own between windows. */
		if (!scan->dropping && record_type_name(record->type)) {
			note(scan, LOSS_DAMAGED_WINDOWS, record->offset);
			scan->dropping = true;
		}
		return 0;
	}
	if (!window_capture_add(scan->open, iter, record)) {
		note(scan, LOSS_DAMAGED_RECORDS, record->offset);
		return cut_window(scan, LOSS_DAMAGED_WINDOWS, record->offset);
	}
	return record->type == PROFCOLLECT_RECORD_WINDOW_END ? deliver(scan) : 0;
}

static int take_records(struct scan *scan, struct record_iter *iter)
{
	for (;;) {
		struct record record;
		int err, found = record_iter_next(iter, &record);

		if (found < 0)
			return found;
		if (record.damaged_bytes)
			note(scan, LOSS_DAMAGED_RECORDS, record.offset - record.damaged_bytes);
		if (!found)
			return scan->open ? cut_window(scan, LOSS_TRUNCATED, record.offset) : 0;
		err = take_record(scan, iter, &record);
		if (err)
			return err;
	}
}

int etmtrace_read(struct input_file *file, const struct input_reader *reader)
{
	struct scan scan = { .file = file, .reader = reader };
	g_autoptr(record_iter_t) iter = NULL;
	const u64 *lost = scan.damage.lost;
	int err;

	err = record_iter_new(file, &iter) ?: take_records(&scan, iter);
	if (scan.open)
		scan.open->free(scan.open);
	if (err || !scan.first_damage)
		return err;

	pr_warn("%s: damaged at byte %" PRIu64 " (damaged records: %" PRIu64
		", damaged windows: %" PRIu64 ", truncated windows: %" PRIu64
		"); the rest was read",
		file->path, scan.first_damage, lost[LOSS_DAMAGED_RECORDS],
		lost[LOSS_DAMAGED_WINDOWS], lost[LOSS_TRUNCATED]);
	if (!scan.stray.lost[LOSS_DAMAGED_RECORDS] && !scan.stray.lost[LOSS_DAMAGED_WINDOWS])
		return 0;
	scan.open = window_capture_new(file);
	scan.open->totals = scan.stray;
	return deliver(&scan);
}
