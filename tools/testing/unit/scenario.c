// SPDX-License-Identifier: GPL-2.0
#include "scenario.h"

#include "emulated.h"
#include "files.h"
#include "trace_file.h"

#include "support.h"

#define SPIN 0x410000
#define TICK (SPIN + 12)
#define TEXT_OFFSET 0x10000
#define WINDOW_NS (500 * NSEC_PER_MSEC)
#define ALPHA_TRACE_BYTES 129 /* in each window */

enum { ALPHA = 100, BETA = 200, UNKNOWN_TID = 300 };

static void build_loops(const char *dir, const char *build_id)
{
	run_ok("aarch64-linux-gnu-gcc", "-nostdlib", "-static",
	       argf("-Wl,-e,spin,-Ttext=%#x,--build-id=%s", SPIN, build_id),
	       SAMPLE_SOURCES "/loops.S", "-o", path_in(dir, "loops"));
}

/* Copies the program that was traced into @dir. The program is built only once. */
static void install_loops(const char *dir)
{
	static char *build_dir;

	if (!build_dir) {
		build_dir = scratch_dir();
		build_loops(build_dir, "0x01020304");
	}
	copy_file(dir, path_in(build_dir, "loops"), "loops");
}

void scenario_rebuild(const char *dir)
{
	build_loops(dir, "0xdeadbeef");
}

static void add_loop_trace(struct trace_file *t, u64 time, u32 tid, u64 address, int iterations)
{
	/* Synchronisation, Trace Info, Trace On, and the header of an address with context. */
	static const u8 start[] = { [11] = 0x80, 0x01, 0x00, 0x04, 0x85 };
	const u8 address_and_context[] = { address >> 2 & 0x7f,
					   address >> 9 & 0x7f,
					   address >> 16,
					   [8] = 0xb0,
					   tid,
					   tid >> 8,
					   0,
					   0 };
	struct profcollect_trace head = { time, time + WINDOW_NS,
					  .flags = PROFCOLLECT_TRACE_F_GAP };
	g_autoptr(GByteArray) packets = g_byte_array_new();

	g_byte_array_append(packets, start, sizeof(start));
	g_byte_array_append(packets, address_and_context, sizeof(address_and_context));
	while (iterations--)
		g_byte_array_append(packets, &(u8){ 0xf7 }, 1);
	trace_file_trace(t, head, packets->data, packets->len);
}

static void begin_window(struct trace_file *t, const char *dir, enum flaw flaw,
			 enum profcollect_trigger trigger, u64 time)
{
	g_autofree char *path = g_build_filename(dir, "loops", NULL);
	struct profcollect_map map = { time, SPIN, SPIN + 0x1000, TEXT_OFFSET, .space = 1 };

	trace_file_begin(t, trigger, time);
	trace_file_sources(t, 1);
	if (flaw != FLAW_NAMELESS)
		map.file = trace_file_binary(
			t, &(struct binary){ path, .build_id = { { 1, 2, 3, 4 }, 4 } });
	if (flaw != FLAW_NO_THREADS) {
		trace_file_thread(t, time, ALPHA, 1, "alpha");
		trace_file_thread(t, time, BETA, 1, "b'e\"t,a\033");
	}
	if (flaw != FLAW_NO_MAPS)
		trace_file_map(t, map);
	if (flaw != FLAW_NO_TRACE)
		add_loop_trace(t, time, ALPHA, SPIN, 100);
}

char *scenario_make(enum flaw flaw)
{
	const u64 first = NSEC_PER_SEC, second = 10 * NSEC_PER_SEC;
	g_autoptr(trace_file_t) t = trace_file_new();
	char *dir = scratch_dir();

	install_loops(dir);
	begin_window(t, dir, flaw, PROFCOLLECT_TRIGGER_EXEC, first);
	if (flaw == FLAW_NONE) {
		add_loop_trace(t, first, BETA, TICK, 50);
		add_loop_trace(t, first, UNKNOWN_TID, SPIN, 10);
		trace_file_loss(t, (struct profcollect_loss){ first, first + 100 * NSEC_PER_MSEC, 0,
							      PROFCOLLECT_LOSS_WRAP, 1 });
	}
	trace_file_end(t, first + WINDOW_NS);
	begin_window(t, dir, flaw, PROFCOLLECT_TRIGGER_PERIODIC, second);
	if (flaw == FLAW_NONE)
		trace_file_loss(t,
				(struct profcollect_loss){ second, second + 50 * NSEC_PER_MSEC,
							   4096, PROFCOLLECT_LOSS_RING_FULL, 2 });
	if (flaw == FLAW_THINNED)
		trace_file_loss(t, (struct profcollect_loss){ second, second + WINDOW_NS,
							      3ULL * ALPHA_TRACE_BYTES,
							      PROFCOLLECT_LOSS_THINNED, 1 });
	trace_file_end(t, second + WINDOW_NS);

	write_file(dir, "trace", t->bytes->data, t->bytes->len);
	return dir;
}
