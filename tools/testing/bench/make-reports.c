// SPDX-License-Identifier: GPL-2.0
/*
 * usage: make-reports INPUT COUNT DIR
 *
 * Writes the reports of a made-up fleet. Each device has two: one with a window that has the counts
 * of INPUT, and a later one with that window and another. So COUNT reports add up to COUNT windows.
 */
#include <err.h>
#include <zip.h>

#include "export/branch_list.h"
#include "input/report_info.h"
#include "load/load.h"

static void write_report(const struct profile *window, u32 device, u32 nr_windows, const char *dir)
{
	g_autofree char *id = g_strdup_printf("%012x", device), *comment = NULL, *data = NULL;
	g_autofree char *path =
		g_strdup_printf("%s/%08x-0000-1000-8000-%s.zip", dir, nr_windows, id);
	struct report_info info = { .device = id, .build = "made-up", .sequence = nr_windows };
	zip_t *zip = zip_open(path, ZIP_CREATE | ZIP_TRUNCATE, NULL);
	struct profile *sum = profile_new();
	zip_source_t *source;
	size_t size;
	FILE *out = open_memstream(&data, &size);

	if (!zip || !out)
		err(1, "%s", path);
	profile_merge(sum, window, nr_windows);
	g_clear_pointer(&sum->windows, g_tree_unref);
	window_set_add(&sum->windows, (struct window_run){ device, 1, nr_windows });
	sum->totals.value[TOTAL_WINDOWS] = nr_windows;
	report_info_add_profile(&info, sum);
	branch_list_write(sum, out);
	fclose(out);
	comment = report_info_format(&info);
	source = zip_source_buffer(zip, data, size, 0);
	if (!source || zip_file_add(zip, "sum.data", source, 0) < 0 ||
	    zip_set_file_compression(zip, 0, ZIP_CM_DEFLATE, 1) ||
	    zip_set_archive_comment(zip, comment, strlen(comment)) || zip_close(zip))
		errx(1, "%s: %s", path, zip_strerror(zip));
	profile_free(sum);
}

int main(int argc, char **argv)
{
	struct profile *window;

	if (argc != 4)
		errx(2, "usage: make-reports INPUT COUNT DIR");
	if (load_profile(argv[1], &(struct load_options){ .images = images_new() }, &window))
		return 1;
	for (u32 i = 0; i < strtoul(argv[2], NULL, 10); i++)
		write_report(window, 1 + i / 2, 1 + i % 2, argv[3]);
	return 0;
}
