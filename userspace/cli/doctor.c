// SPDX-License-Identifier: GPL-2.0
/* The "doctor" command. */
#include "service/doctor.h"

#include <stdio.h>

#include "cli/decode_options.h"

static void print_finding(enum finding finding, const char *text)
{
	static const char *const labels[] = {
		[FINDING_PASSED] = "ok",
		[FINDING_FAILED] = "FAIL",
		[FINDING_NOTE] = "",
	};
	g_autofree char *safe = printable(text);

	printf("%-6s%s\n", labels[finding], safe);
	fflush(stdout);
}

static int run_doctor(const struct command *command, int argc, char **argv)
{
	struct load_options load = {};
	int status;

	command_parse(command, argc, argv, 0, 0, decoding_options, NULL);
	status = decoding_setup(command, &load);
	if (status)
		return status;
	status = doctor_run(data_dir_option, &load, print_finding) ? EXIT_SUCCESS : EXIT_FAILURE;
	images_free(load.images);
	return status;
}

COMMAND(doctor, .name = "doctor", .group = GROUP_CONTROL,
	.summary = "Check that this machine can trace, and say what to fix", .run = run_doctor,
	.on_device = DEVICE_PASSED_ON);
