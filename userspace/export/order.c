// SPDX-License-Identifier: GPL-2.0
/* The call events give the order. A summed exporter then writes a file for each binary that ran. */
#include "export/order.h"

#include "export/summed.h"

struct order {
	struct exporter exporter; /* must be first */
	struct call_consumer consumer;
	struct export_options options;
	struct exporter *files;
	struct call_span span;
	GArray *has_run; /* bool, by the index of a function */
};

static void free_list(void *list)
{
	g_string_free(list, true);
}

static void add_function(struct order *order, const struct call_function *function)
{
	GString *list = g_hash_table_lookup(order->options.orders, function->binary);

	if (!list) {
		list = g_string_new(NULL);
		g_hash_table_insert(order->options.orders, binary_copy(function->binary), list);
	}
	/* The format has no quoting. */
	if (!strpbrk(function->symbol, "\r\n"))
		g_string_append_printf(list, "%s\n", function->symbol);
}

static void take(struct call_consumer *consumer, const struct call_event *events, size_t nr_events)
{
	struct order *order = container_of(consumer, struct order, consumer);

	for (const struct call_event *event = events; event < events + nr_events; event++) {
		const struct call_function *to = event->to;

		if (!to || !to->symbol || to->is_stub || event->time < order->span.from ||
		    event->time >= order->span.until)
			continue;
		g_array_set_size(order->has_run, MAX(order->has_run->len, to->index + 1));
		if (!g_array_index(order->has_run, bool, to->index))
			add_function(order, to);
		g_array_index(order->has_run, bool, to->index) = true;
	}
}

static void begin(struct call_consumer *consumer, const struct call_span *span)
{
	container_of(consumer, struct order, consumer)->span = *span;
}

static int add_part(struct exporter *exporter, const struct profile *part)
{
	struct exporter *files = ((struct order *)exporter)->files;

	return files->add_part(files, part);
}

static int end_input(struct exporter *exporter, u64 weight)
{
	struct exporter *files = ((struct order *)exporter)->files;

	return files->end_input(files, weight);
}

static int finish(struct exporter *exporter, int err)
{
	struct order *order = (struct order *)exporter;

	err = order->files->finish(order->files, err);
	g_hash_table_unref(order->options.orders);
	g_array_unref(order->has_run);
	g_free(order);
	return err;
}

int order_open(const struct format *format, const struct export_options *options, const char *path,
	       struct exporter **exporter)
{
	struct order *order = g_new(struct order, 1);

	*order = (struct order){
		.exporter = { &order->consumer, add_part, end_input, finish, false },
		.consumer = { begin, take, 0 },
		.options = *options,
		.has_run = g_array_new(false, true, sizeof(bool)),
	};
	order->options.orders = g_hash_table_new_full(binary_hash, binary_equal,
						      (GDestroyNotify)binary_free, free_list);
	*exporter = &order->exporter;
	return summed_exporter_open(format, &order->options, path, &order->files);
}

int order_write(const struct binary_profile *entry, const struct export_options *options, FILE *out)
{
	const GString *list = g_hash_table_lookup(options->orders, entry->binary);

	if (!list)
		return fail(
			ENODATA,
			"%s: an order needs the binary's symbols, and trace; samples, profiles and reports have no order",
			entry->binary->path);
	fputs(list->str, out);
	return 0;
}
