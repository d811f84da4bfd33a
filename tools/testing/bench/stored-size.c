// SPDX-License-Identifier: GPL-2.0
/*
 * usage: stored-size SNAPSHOT
 *
 * Prints the size of a snapshot's trace, and the size of the records in which the module would
 * store that trace. The board cannot replay hardware trace into the module, so this program splits
 * the trace into records as the module does, and compresses the records with liblz4.
 */
#include <lz4.h>
#include <stdio.h>

#include "input/input.h"

#define BODY_SIZE (64 << 10)

static int add_packets(void *packets, const struct chunk *chunk)
{
	g_byte_array_append(packets, chunk->data, chunk->size);
	return 0;
}

static int measure(void *unused, struct capture *capture)
{
	const guint step = BODY_SIZE - sizeof(struct profcollect_trace);
	g_autoptr(GByteArray) packets = g_byte_array_new();
	static char compressed[LZ4_COMPRESSBOUND(BODY_SIZE)];
	int err = capture->read_stream(capture, 0, add_packets, packets, &(struct totals){});
	u64 stored = 0;

	for (guint at = 0; at < packets->len; at += step)
		stored += sizeof(struct profcollect_record) + sizeof(struct profcollect_trace) +
			  PROFCOLLECT_RECORD_ALIGN +
			  LZ4_compress_default((char *)packets->data + at, compressed,
					       (int)MIN(step, packets->len - at),
					       sizeof(compressed));
	printf("%" PRIu64 " %" PRIu64 "\n", capture->totals.value[TOTAL_TRACE_BYTES], stored);
	capture->free(capture);
	return err;
}

int main(int argc, char **argv)
{
	return argc != 2 || input_read(argv[1], &(struct input_reader){ .capture = measure });
}
