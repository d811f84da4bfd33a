// SPDX-License-Identifier: GPL-2.0
/*
 * The records that describe trace come before that trace, so a window can be
 * decoded up to its first missing or malformed record. The rest of the window is
 * dropped, because that record may have announced a mapping.
 */
#include "input/etmtrace.h"

#include "input/texts.h"
#include "input/window.h"

struct scan {
	struct input_file *file;
	const struct input_reader *reader;
	struct capture *capture; /* of the window that has begun and not yet ended, or NULL */
	u32 window; /* the last record's window number */
	u64 seq; /* the last record's sequence number */
	bool dropping; /* the remaining records of @window are to be ignored */
	struct totals outside_windows; /* damage outside any capture */
	struct totals damage; /* all damage in the file, for the warning */
	u64 first_damage; /* a file offset, or 0 if there is no damage */
};

static void count_damage(struct scan *scan, enum loss loss, u64 offset)
{
	struct totals *totals = scan->capture ? &scan->capture->totals : &scan->outside_windows;

	totals->lost[loss]++;
	scan->damage.lost[loss]++;
	scan->first_damage = scan->first_damage ?: offset;
}

static int emit_capture(struct scan *scan)
{
	struct capture *capture = g_steal_pointer(&scan->capture);
	int err = window_capture_finish(capture);

	if (err) {
		capture->free(capture);
		return err;
	}
	return scan->reader->capture(scan->reader->context, capture);
}

/* Counts @loss at @offset, emits the open window as it is, and drops its remaining records. */
static int truncate_window(struct scan *scan, enum loss loss, u64 offset)
{
	count_damage(scan, loss, offset);
	scan->dropping = true;
	return emit_capture(scan);
}

static int scan_record(struct scan *scan, struct record_iter *iter, const struct record *record)
{
	bool begins = record->type == PROFCOLLECT_RECORD_WINDOW_BEGIN;
	bool same_window = !begins && record->window == scan->window;
	int err = 0;

	/* These records belong to no window, even if they stand within one. */
	if (record->type == PROFCOLLECT_RECORD_TEXT_PART)
		return texts_add_part(iter);
	if (scan->capture && !(same_window && record->seq == scan->seq + 1))
		err = truncate_window(scan,
				      same_window || record->damaged_bytes ? LOSS_DAMAGED_WINDOWS :
									     LOSS_TRUNCATED,
				      record->offset);
	if (err)
		return err;
	scan->window = record->window;
	scan->seq = record->seq;
	scan->dropping &= same_window;

	if (begins)
		scan->capture = window_capture_new(scan->file);
	if (!scan->capture) {
		/* Unknown types are not damage: later versions may put them between windows. */
		if (!scan->dropping && record_type_name(record->type)) {
			count_damage(scan, LOSS_DAMAGED_WINDOWS, record->offset);
			scan->dropping = true;
		}
		return 0;
	}
	if (!window_capture_add(scan->capture, iter, record)) {
		count_damage(scan, LOSS_DAMAGED_RECORDS, record->offset);
		return truncate_window(scan, LOSS_DAMAGED_WINDOWS, record->offset);
	}
	return record->type == PROFCOLLECT_RECORD_WINDOW_END ? emit_capture(scan) : 0;
}

static int scan_records(struct scan *scan, struct record_iter *iter)
{
	for (;;) {
		struct record record;
		int err, found = record_iter_next(iter, &record);

		if (found < 0)
			return found;
		if (record.damaged_bytes)
			count_damage(scan, LOSS_DAMAGED_RECORDS,
				     record.offset - record.damaged_bytes);
		if (!found && scan->capture)
			return truncate_window(scan, LOSS_TRUNCATED, record.offset);
		if (!found)
			return 0;
		err = scan_record(scan, iter, &record);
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

	err = record_iter_new(file, &iter) ?: scan_records(&scan, iter);
	if (scan.capture)
		scan.capture->free(scan.capture);
	if (err || !scan.first_damage)
		return err;

	pr_warn("%s: damaged at byte %" PRIu64 " (damaged records: %" PRIu64
		", damaged windows: %" PRIu64 ", truncated windows: %" PRIu64
		"); the rest was read",
		file->path, scan.first_damage, lost[LOSS_DAMAGED_RECORDS],
		lost[LOSS_DAMAGED_WINDOWS], lost[LOSS_TRUNCATED]);
	if (!scan.outside_windows.lost[LOSS_DAMAGED_RECORDS] &&
	    !scan.outside_windows.lost[LOSS_DAMAGED_WINDOWS])
		return 0;
	scan.capture = window_capture_new(file);
	scan.capture->totals = scan.outside_windows;
	return emit_capture(&scan);
}
