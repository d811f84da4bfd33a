// SPDX-License-Identifier: GPL-2.0
#include "component.h"

#define DEVTYPE 0xfcc
#define PIDR0 0xfe0
#define CIDR0 0xff0

#define CORESIGHT_CLASS 0xb105900d
#define ALL_CLAIM_TAGS 0xf

void component_connect(struct component *from, struct component *to, unsigned int port)
{
	from->output = to;
	from->input_port = port;
	to->inputs[port] = from;
}

void component_reset(struct component *c, void *registers)
{
	c->registers = registers;
	for (int i = 0; i < 4; i++) {
		REG(c, PIDR0 + 4 * i) = c->peripheral_id >> 8 * i & 0xff;
		REG(c, CIDR0 + 4 * i) = CORESIGHT_CLASS >> 8 * i & 0xff;
	}
	REG(c, DEVTYPE) = c->type->devtype;
	REG(c, CLAIMSET) = ALL_CLAIM_TAGS;
	REG(c, CLAIMCLR) = c->claim_tags;
	if (c->type->reset)
		c->type->reset(c);
}

void component_written(struct component *c, unsigned int offset)
{
	uint32_t value = REG(c, offset);

	if (offset == CLAIMSET || offset == CLAIMCLR) {
		if (offset == CLAIMSET)
			c->claim_tags |= value & ALL_CLAIM_TAGS;
		else
			c->claim_tags &= ~value;
		REG(c, CLAIMSET) = ALL_CLAIM_TAGS;
		REG(c, CLAIMCLR) = c->claim_tags;
	} else if (c->type->written) {
		c->type->written(c, offset, value);
	}
}

void component_send(struct component *c, uint8_t id, const uint8_t *data, size_t length)
{
	c->output->type->receive(c->output, c->input_port, id, data, length);
}

void component_flush_inputs(struct component *c)
{
	for (int port = 0; port < MAX_INPUTS; port++) {
		struct component *input = c->inputs[port];

		if (!input)
			continue;
		component_flush_inputs(input);
		if (input->type->flush)
			input->type->flush(input);
	}
}
