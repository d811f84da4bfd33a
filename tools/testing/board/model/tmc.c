// SPDX-License-Identifier: GPL-2.0
#include "tmc.h"

#include <glib.h>
#include <pthread.h>
#include <string.h>

#include "catu.h"
#include "formatter.h"
#include "memory.h"

enum {
	RSZ = 0x004,
	STS = 0x00c,
	RRD = 0x010,
	RRP = 0x014,
	RWP = 0x018,
	CTL = 0x020,
	MODE = 0x028,
	AXICTL = 0x110,
	DBALO = 0x118,
	DBAHI = 0x11c,
	FFSR = 0x300,
	FFCR = 0x304,
};

#define STS_FULL BIT(0)
#define STS_READY BIT(2)
#define STS_MEMORY_ERROR BIT(5)
#define CTL_CAPTURE BIT(0)
#define MODE_HARDWARE_FIFO 2
#define AXICTL_SCATTER_GATHER BIT(7)
#define FFSR_FLUSHING BIT(0)
#define FFCR_FLUSH BIT(6)
#define FFCR_STOP_ON_FLUSH BIT(12)
#define DEVID_ETR (1 << 6)
#define DEVID_ETF (2 << 6)
#define DEVID_64_BIT (3 << 8)
#define DEVID_NO_SCATTER_GATHER BIT(24)
#define AUTHSTATUS_NON_SECURE_ACCESS 0x3

/* An entry of a scatter-gather table is a page number and a type. */
#define PAGE_SIZE 4096
#define ENTRY_ADDRESS(entry) ((uint64_t)((entry) >> 4) * PAGE_SIZE)
#define ENTRY_TYPE(entry) ((entry) & 3)
enum { ENTRY_LAST = 1, ENTRY_NORMAL, ENTRY_LINK };

struct tmc {
	struct component component;
	uint32_t devid;
	uint8_t *const *ram;
	struct etr_options options;

	/* Protects the fields below, STS, RRP and RWP. Nests inside upstream components' locks. */
	pthread_mutex_t lock;
	bool enabled; /* CTL_CAPTURE is set */
	bool running; /* enabled, and not stopped by a flush or an error since */
	bool is_stuck;
	struct formatter formatter;
	uint64_t next; /* where the next frame goes */
	uint64_t end; /* of the buffer or, with scatter-gather, of the page */
	uint64_t entry; /* where the next entry of the table is; 0 at the end of the buffer */
};

static struct tmc *to_tmc(struct component *c)
{
	return container_of(c, struct tmc, component);
}

static void stop(struct tmc *tmc, uint32_t status)
{
	tmc->running = false;
	REG(&tmc->component, STS) |= (tmc->is_stuck ? 0 : STS_READY) | status;
}

static uint32_t read_entry(struct tmc *tmc)
{
	const uint32_t *entry = ram_at(*tmc->ram, tmc->entry, sizeof(*entry));

	tmc->entry += sizeof(*entry);
	return entry ? *entry : 0;
}

static void next_page(struct tmc *tmc)
{
	uint32_t entry = read_entry(tmc);

	if (ENTRY_TYPE(entry) == ENTRY_LINK) {
		tmc->entry = ENTRY_ADDRESS(entry);
		entry = read_entry(tmc);
	}
	if (ENTRY_TYPE(entry) == ENTRY_LAST)
		tmc->entry = 0;
	else if (ENTRY_TYPE(entry) != ENTRY_NORMAL)
		stop(tmc, STS_MEMORY_ERROR);
	tmc->next = ENTRY_ADDRESS(entry);
	tmc->end = tmc->next + PAGE_SIZE;
}

static void rewind_buffer(struct tmc *tmc)
{
	struct component *c = &tmc->component;
	uint64_t base = (uint64_t)REG(c, DBAHI) << 32 | REG(c, DBALO);

	if (REG(c, AXICTL) & AXICTL_SCATTER_GATHER) {
		tmc->entry = base;
		next_page(tmc);
	} else {
		tmc->entry = 0;
		tmc->next = base;
		tmc->end = base + 4ull * REG(c, RSZ);
	}
}

static void write_frame(struct formatter *formatter, const uint8_t frame[FRAME_SIZE])
{
	struct tmc *tmc = container_of(formatter, struct tmc, formatter);
	struct component *c = &tmc->component;
	uint64_t address = c->output ? catu_translate(c->output, tmc->next) : tmc->next;
	void *to = ram_at(*tmc->ram, address, FRAME_SIZE);

	if (!to || !tmc->running || tmc->options.memory_error) {
		stop(tmc, STS_MEMORY_ERROR);
		return;
	}
	memcpy(to, frame, FRAME_SIZE);
	tmc->next += FRAME_SIZE;
	if (tmc->next >= tmc->end && tmc->entry) {
		next_page(tmc);
	} else if (tmc->next >= tmc->end) {
		rewind_buffer(tmc);
		REG(c, STS) |= STS_FULL;
	}

	/* A CPU that sees RWP must see the frame. RAM ends below 4 GiB, so RWPHI stays 0. */
	__atomic_store_n(&REG(c, RWP), tmc->next, __ATOMIC_RELEASE);
	if (REG(c, STS) & STS_FULL)
		REG(c, RRP) = tmc->next;
}

static void start(struct tmc *tmc)
{
	struct component *c = &tmc->component;

	tmc->running = true;
	REG(c, STS) = 0;
	REG(c, FFSR) = 0;
	if (!(tmc->devid & DEVID_ETR))
		return;
	tmc->formatter = (struct formatter){ .emit = write_frame };
	rewind_buffer(tmc);
	REG(c, RRP) = tmc->next;
	REG(c, RWP) = tmc->next;
}

static void set_capture(struct tmc *tmc, bool enable)
{
	/* Discard buffered trace: on hardware it would have arrived while the TMC was stopped. */
	if (enable && !tmc->enabled)
		component_flush_inputs(&tmc->component);

	pthread_mutex_lock(&tmc->lock);
	if (enable && !tmc->enabled)
		start(tmc);
	else if (!enable)
		stop(tmc, 0);
	tmc->enabled = enable;
	pthread_mutex_unlock(&tmc->lock);
}

static void manual_flush(struct tmc *tmc, uint32_t ffcr)
{
	if (tmc->options.slow_flush) {
		REG(&tmc->component, FFSR) = FFSR_FLUSHING;
		return;
	}
	component_flush_inputs(&tmc->component);

	pthread_mutex_lock(&tmc->lock);
	tmc->is_stuck = tmc->options.stuck;
	if (tmc->running)
		formatter_flush(&tmc->formatter);
	if (ffcr & FFCR_STOP_ON_FLUSH)
		stop(tmc, 0);
	pthread_mutex_unlock(&tmc->lock);

	REG(&tmc->component, FFCR) = ffcr & ~FFCR_FLUSH;
}

static void tmc_written(struct component *c, unsigned int offset, uint32_t value)
{
	if (offset == CTL)
		set_capture(to_tmc(c), value & CTL_CAPTURE);
	else if (offset == FFCR && value & FFCR_FLUSH)
		manual_flush(to_tmc(c), value);
}

static void tmc_receive(struct component *c, unsigned int port, uint8_t id, const uint8_t *data,
			size_t length)
{
	struct tmc *tmc = to_tmc(c);

	pthread_mutex_lock(&tmc->lock);
	if (tmc->running && tmc->devid & DEVID_ETR)
		formatter_write(&tmc->formatter, id, data, length);
	else if (tmc->running && REG(c, MODE) == MODE_HARDWARE_FIFO)
		component_send(c, id, data, length);
	pthread_mutex_unlock(&tmc->lock);
}

static void tmc_reset(struct component *c)
{
	REG(c, DEVID) = to_tmc(c)->devid;
	REG(c, AUTHSTATUS) = AUTHSTATUS_NON_SECURE_ACCESS;
	REG(c, STS) = STS_READY;
	REG(c, RSZ) = 0x4000;
	REG(c, RRD) = UINT32_MAX;
}

static struct tmc *tmc_new(const struct component_type *type, uint32_t devid)
{
	struct tmc *tmc = g_new0(struct tmc, 1);

	tmc->component.type = type;
	tmc->component.peripheral_id = 0x000bb961;
	tmc->devid = devid | DEVID_64_BIT;
	pthread_mutex_init(&tmc->lock, NULL);
	return tmc;
}

struct component *etr_new(uint8_t *const *ram, struct etr_options options)
{
	static const struct component_type type = {
		.name = "etr",
		.compatible = "arm,coresight-tmc",
		.devtype = 0x21,
		.reset = tmc_reset,
		.written = tmc_written,
		.receive = tmc_receive,
	};
	struct tmc *tmc =
		tmc_new(&type, DEVID_ETR | (options.scatter_gather ? 0 : DEVID_NO_SCATTER_GATHER));

	tmc->ram = ram;
	tmc->options = options;
	tmc->component.claim_tags = options.claimed ? CLAIMED_BY_DEBUGGER : 0;
	tmc->component.properties = g_strconcat(
		"dma-coherent;", options.scatter_gather ? " arm,scatter-gather;" : "", NULL);
	return &tmc->component;
}

struct component *etf_new(void)
{
	static const struct component_type type = {
		.name = "etf",
		.compatible = "arm,coresight-tmc",
		.devtype = 0x32,
		.reset = tmc_reset,
		.written = tmc_written,
		.receive = tmc_receive,
	};

	return &tmc_new(&type, DEVID_ETF)->component;
}
