/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The instruction counters of "scripts/board --count-instructions": an array with an element for
 * each CPU, which the model updates after every block and a guest program maps from /dev/mem.
 */
#ifndef BOARD_COUNTERS_H
#define BOARD_COUNTERS_H

#include <fcntl.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#define MAX_CPUS 32
#define COUNTERS_ADDRESS 0xbf000000
#define COUNTERS_DT_NODE "/sys/firmware/devicetree/base/instruction-counters"

struct cpu_counters {
	uint64_t user, kernel;
	uint64_t kernel_taken_branches;
	/* What counters_total() was when this CPU's trace unit was last enabled. */
	uint64_t at_trace_start;
} __attribute__((aligned(64)));

/* Adds up the counts of all CPUs. */
static inline struct cpu_counters counters_sum(const volatile struct cpu_counters *counters)
{
	struct cpu_counters all = {};

	for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
		all.user += counters[cpu].user;
		all.kernel += counters[cpu].kernel;
		all.kernel_taken_branches += counters[cpu].kernel_taken_branches;
	}
	return all;
}

static inline uint64_t counters_total(const volatile struct cpu_counters *counters)
{
	uint64_t total = 0;

	for (int cpu = 0; cpu < MAX_CPUS; cpu++)
		total += counters[cpu].user + counters[cpu].kernel;
	return total;
}

/* Maps the counters in the guest, which needs root. Returns NULL if the board is not counting. */
static inline const volatile struct cpu_counters *counters_map(void)
{
	void *counters;
	int fd;

	fd = access(COUNTERS_DT_NODE, F_OK) ? -1 : open("/dev/mem", O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return NULL;
	counters = mmap(NULL, MAX_CPUS * sizeof(struct cpu_counters), PROT_READ, MAP_SHARED, fd,
			COUNTERS_ADDRESS);
	close(fd);
	return counters == MAP_FAILED ? NULL : counters;
}

#endif
