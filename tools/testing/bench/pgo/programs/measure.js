// SPDX-License-Identifier: GPL-2.0
// The workload that is measured: a calculator, a maze, an index of words and a game of life.
var state = 7;

function pick(count) {
	state = (state * 75 + 74) % 65537;
	return state % count;
}

function formula(depth) {
	if (!depth)
		return String(1 + pick(9));
	return "(" + formula(depth - 1) + "+-*".charAt(pick(3)) + formula(depth - 1) + ")";
}

function Parser(text) {
	this.tokens = text.match(/\d+|[-+*()]/g);
	this.at = 0;
}

Parser.prototype.next = function () {
	return this.tokens[this.at++];
};

Parser.prototype.tree = function () {
	var token = this.next(), node;

	if (token !== "(")
		return { value: Number(token) };
	node = { left: this.tree(), operator: this.next(), right: this.tree() };
	this.next();
	return node;
};

function evaluate(node) {
	switch (node.operator) {
	case "+":
		return evaluate(node.left) + evaluate(node.right);
	case "-":
		return evaluate(node.left) - evaluate(node.right);
	case "*":
		return evaluate(node.left) * evaluate(node.right) % 1009;
	default:
		return node.value;
	}
}

function calculator(rounds) {
	var sum = 0;

	while (rounds--)
		sum += evaluate(new Parser(formula(6)).tree());
	return sum;
}

function grid(size, odds) {
	var cells = [];

	for (var i = 0; i < size * size; i++)
		cells.push(pick(odds) ? 0 : 1);
	return cells;
}

function maze(size) {
	var walls = grid(size, 5), start = (size * size + size) / 2, queue = [start], steps = {};

	steps["at" + start] = 0;
	for (var head = 0; head < queue.length; head++)
		[-size, -1, 1, size].forEach(function (move) {
			var to = queue[head] + move;

			if (to < 0 || to >= walls.length || walls[to] || "at" + to in steps)
				return;
			steps["at" + to] = steps["at" + queue[head]] + 1;
			queue.push(to);
		});
	return queue.length + " cells, " + steps["at" + queue.pop()] + " steps";
}

function index(count) {
	var syllables = "ka to mi ra su ne lo".split(" "), seen = {};

	while (count--) {
		var word = syllables[pick(7)] + syllables[pick(7)] + syllables[pick(7)];

		seen[word] = seen[word] ? seen[word] + 1 : 1;
	}
	return JSON.stringify(Object.keys(seen).sort(function (a, b) {
		return seen[b] - seen[a] || (a < b ? -1 : 1);
	}).slice(0, 4));
}

function life(size, generations) {
	var cells = grid(size, 3);

	while (generations--)
		cells = cells.map(function (alive, at) {
			var around = -alive;

			for (var dy = -size; dy <= size; dy += size)
				for (var dx = -1; dx <= 1; dx++)
					around += cells[(at + dy + dx + cells.length) % cells.length];
			return around === 3 || alive && around === 2 ? 1 : 0;
		});
	return cells.filter(Boolean).length;
}

[calculator(30), maze(40), index(4000), life(20, 8)].join("\n");
