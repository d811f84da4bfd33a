/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What all CoreSight components share: a page of registers, and a place on the trace bus.
 *
 * The page is guest RAM that the kernel does not manage. The guest reads and writes the page
 * directly, and the component's written() callback runs just after each write. An ETE has a page
 * too, but the guest reaches that page only through system registers.
 */
#ifndef BOARD_COMPONENT_H
#define BOARD_COMPONENT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A programmable funnel has an enable bit for each of eight ports. */
#define MAX_INPUTS 8

#define BIT(n) (1u << (n))
#define container_of(pointer, type, member) ((type *)((char *)(pointer) - offsetof(type, member)))

#define CLAIMSET 0xfa0
#define CLAIMCLR 0xfa4
#define CLAIMED_BY_DEBUGGER BIT(0)
#define AUTHSTATUS 0xfb8
#define DEVARCH 0xfbc
#define DEVID 0xfc8

struct component;

struct component_type {
	const char *name;
	const char *compatible;
	uint8_t devtype;
	/* Each callback is optional. */
	void (*reset)(struct component *c);
	void (*written)(struct component *c, unsigned int offset, uint32_t value);
	void (*receive)(struct component *c, unsigned int port, uint8_t id, const uint8_t *data,
			size_t length);
	void (*flush)(struct component *c);
};

struct component {
	const struct component_type *type;
	uint32_t peripheral_id; /* 0 if the guest cannot map any registers */
	uint64_t address;
	char *properties; /* extra properties for the device tree node, or NULL */
	volatile uint32_t *registers;
	uint32_t claim_tags;

	struct component *inputs[MAX_INPUTS];
	struct component *output;
	unsigned int output_port; /* the port of this component that leads to @output */
	unsigned int input_port; /* the port of @output that this component feeds */
};

#define REG(c, offset) ((c)->registers[(offset) / 4])

void component_connect(struct component *from, struct component *to, unsigned int port);
void component_reset(struct component *c, void *registers);
void component_written(struct component *c, unsigned int offset);
/* Passes trace downstream. */
void component_send(struct component *c, uint8_t id, const uint8_t *data, size_t length);
/* Makes every upstream component send its buffered trace. The caller must hold no lock. */
void component_flush_inputs(struct component *c);

#endif
