// SPDX-License-Identifier: GPL-2.0
// The training workload: a shop's ledger, a heap, a sieve and an edit distance.
var seed = 1;

function random(limit) {
	seed = (seed * 1103 + 12345) % 1048573;
	return seed % limit;
}

function Order(id) {
	this.id = id;
	this.customer = "customer-" + random(40);
	this.prices = [];
	for (var n = random(5); n >= 0; n--)
		this.prices.push(random(9000) / 100);
}

Order.prototype.total = function () {
	return this.prices.reduce(function (sum, price) { return sum + price; }, 0);
};

function ledger(size) {
	var orders = [], spent = {}, lines = [];

	for (var id = 0; id < size; id++)
		orders.push(new Order(id));
	orders.sort(function (a, b) { return a.total() - b.total() || a.id - b.id; });
	orders.forEach(function (order) {
		spent[order.customer] = (spent[order.customer] || 0) + order.total();
	});
	spent = JSON.parse(JSON.stringify(spent));
	for (var name in spent)
		lines.push(name.replace(/^[a-z]+-(\d+)$/, "#$1") + "=" + Math.round(spent[name]));
	return lines.join(";").split(";").slice(0, 3).join(" ").toUpperCase();
}

function heapSort(size) {
	var heap = [], check = 0;

	function sink(at, end) {
		for (var child; (child = 2 * at + 1) < end; at = child) {
			if (child + 1 < end && heap[child + 1] > heap[child])
				child++;
			if (heap[at] >= heap[child])
				return;
			swap(at, child);
		}
	}

	function swap(a, b) {
		var kept = heap[a];

		heap[a] = heap[b];
		heap[b] = kept;
	}

	while (heap.length < size)
		heap.push(random(10000));
	for (var i = size >> 1; i >= 0; i--)
		sink(i, size);
	for (i = size - 1; i > 0; i--) {
		check = (check << 1 ^ heap[0]) & 0xffffff;
		swap(0, i);
		sink(0, i);
	}
	return check;
}

function primes(limit) {
	var composite = [], count = 0;

	for (var n = 0; n < limit; n++)
		composite[n] = false;
	for (n = 2; n < limit; n++) {
		if (composite[n])
			continue;
		count++;
		for (var multiple = n * n; multiple < limit; multiple += n)
			composite[multiple] = true;
	}
	return count;
}

function word(length) {
	var text = "";

	while (text.length !== length)
		text += String.fromCharCode(97 + random(6));
	return text;
}

function distance(a, b) {
	var above = [];

	for (var j = 0; j <= b.length; j++)
		above.push(j);
	for (var i = 1; i <= a.length; i++) {
		var row = [i];

		for (j = 1; j <= b.length; j++) {
			var same = a.charAt(i - 1) === b.charAt(j - 1);

			row[j] = Math.min(above[j] + 1, row[j - 1] + 1, above[j - 1] + (same ? 0 : 1));
		}
		above = row;
	}
	return above[b.length];
}

[ledger(150), heapSort(600), primes(8000), distance(word(60), word(60))].join("\n");
