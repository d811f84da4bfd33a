/* SPDX-License-Identifier: GPL-2.0 */
/* The user's choices that affect decoding. */
#ifndef DECODE_OPTIONS_H
#define DECODE_OPTIONS_H

#include <regex.h>

#include "input/capture.h"

enum decoder {
	DECODER_AUTO, /* the fast path wherever it applies, and OpenCSD for the rest */
	DECODER_OPENCSD,
};

/* The binaries and processes to leave out. A zeroed struct excludes nothing. */
struct exclusions {
	const regex_t *kept_binaries; /* exclude the binaries whose paths do not match */
	const char *kept_build; /* exclude the binaries whose build IDs, in hex, start otherwise */
	const regex_t *processes; /* exclude the processes whose names match */
	bool recorder; /* exclude the perf or simpleperf process that wrote the trace file */
};

bool binary_is_excluded(const struct exclusions *exclusions, const struct binary *binary);
/* Returns whether @exclusions choose binaries, and @capture maps one that they keep. */
bool maps_chosen_binary(const struct exclusions *exclusions, const struct capture *capture);
bool thread_is_excluded(const struct exclusions *exclusions, const struct capture *capture,
			const struct thread *thread);

#endif /* DECODE_OPTIONS_H */
