"use strict";
const ROW_PIXELS = 22, NARROWEST_PIXELS = 1, NARROWEST_LABEL = 24, MOST_ROWS = 500;
const HINTS = {
	graph: "Callers are above. Click a box to zoom in, or use the arrow keys and Enter. Esc zooms out.",
	table: "Click a heading to sort, or a function to find it in the graph.",
};
const [graph, table, chooser, search, reset, matched, detail] =
	["graph", "table", "process", "search", "reset", "matched", "detail"].map(id => document.getElementById(id));

/* ---- The profile ---- */

const data = JSON.parse(document.getElementById("data").textContent);

/* Returns the function and the kind of each site. The last site is the root's. */
function readSites() {
	const functions = new Map();
	const sites = data.sites.map(([name, kind, file]) => {
		const key = JSON.stringify([name, file]);
		if (!functions.has(key))
			functions.set(key, { name, file, lowerName: name.toLowerCase() });
		return { fn: functions.get(key), kind };
	});
	return [...sites, { fn: { name: "all", file: "", lowerName: "" }, kind: "process" }];
}

/*
 * There can be millions of nodes, so they stay in arrays, by ID. A node's "own" and "total" give its
 * width and its shares. Its "count" is in the profile's unit.
 */
const sites = readSites(), nrNodes = data.weights.length + 1;
const parentOf = id => data.nodes[3 * id - 3];
const siteOf = id => sites[id ? data.nodes[3 * id - 2] : sites.length - 1];
const ownOf = id => id ? data.weights[id - 1] : 0;
const totals = new Float64Array(nrNodes), counts = new Float64Array(nrNodes);
const firstChild = new Uint32Array(nrNodes), nextSibling = new Uint32Array(nrNodes);

for (let id = nrNodes - 1; id; id--) {
	const parent = parentOf(id);
	totals[parent] += totals[id] += ownOf(id);
	counts[parent] += counts[id] += data.nodes[3 * id - 1];
	nextSibling[id] = firstChild[parent];
	firstChild[parent] = id;
}

function appendChildren(ids, parent) {
	for (let id = firstChild[parent]; id; id = nextSibling[id])
		ids.push(id);
	return ids;
}

/* A node gets an object when it or a sibling is first drawn. */
class TreeNode {
	#children;

	constructor(id, parent) {
		Object.assign(this, siteOf(id), { id, parent, own: ownOf(id), total: totals[id],
						  count: counts[id], depth: parent ? parent.depth + 1 : 0 });
	}

	get children() {
		return this.#children ??= appendChildren([], this.id).map(id => new TreeNode(id, this))
			.sort((a, b) => b.total - a.total || a.fn.name.localeCompare(b.fn.name));
	}
}

const root = new TreeNode(0);

function findNode(id) {
	const path = [];

	if (!Number.isInteger(id) || id < 0 || id >= nrNodes)
		return null;
	for (; id; id = parentOf(id))
		path.push(id);
	return path.reduceRight((node, step) => node.children.find(child => child.id == step), root);
}

/* Returns the weight of the stacks below @top that have a matching frame. */
function sumMatches(top) {
	const matches = new Set(sites.filter(site => isMatch(site.fn)));
	let sum = 0;

	for (const pending = [top.id]; pending.length;) {
		const id = pending.pop();
		if (matches.has(siteOf(id)))
			sum += totals[id];
		else
			appendChildren(pending, id);
	}
	return sum;
}

/* Returns a row for each function below @top. A recursive function counts once in each stack. */
function sumFunctions(top) {
	const rows = new Map();

	/* A negative ID marks the end of that node's subtree. */
	for (const pending = [top.id]; pending.length;) {
		const id = pending.pop(), { fn, kind } = siteOf(Math.abs(id));
		if (id < 0) {
			rows.get(fn).nrOpen--;
			continue;
		}
		if (kind != "process") {
			if (!rows.has(fn))
				rows.set(fn, { ...fn, own: 0, total: 0, nrOpen: 0 });
			const row = rows.get(fn);
			row.own += ownOf(id);
			row.total += row.nrOpen++ ? 0 : totals[id];
			pending.push(-id);
		}
		appendChildren(pending, id);
	}
	return [...rows.values()];
}

/* ---- The state, all of which is in the URL ---- */

const SORTS = ["own", "total", "name", "file"];
let state;

function isInside(node, outer) {
	while (node && node != outer)
		node = node.parent;
	return Boolean(node);
}

function readState() {
	const url = new URLSearchParams(location.hash.slice(1));
	const base = root.children.find(node => node.id == url.get("process")) ?? root;
	const zoom = findNode(Number(url.get("zoom")));

	return {
		base,
		zoom: isInside(zoom, base) ? zoom : base,
		search: url.get("search") ?? "",
		view: url.get("view") == "table" ? "table" : "graph",
		sort: SORTS.includes(url.get("sort")) ? url.get("sort") : "own",
		reversed: url.has("reversed"),
	};
}

function urlOf({ base, zoom, search, view, sort, reversed }) {
	const parts = { process: base.id, zoom: zoom != base && zoom.id, search,
			view: view != "graph" && view, sort: sort != "own" && sort, reversed };
	return "#" + new URLSearchParams(Object.entries(parts).filter(([, value]) => value));
}

/* Back undoes a change, unless it only @replaces the last one, as each letter of a search does. */
function change(changes, replaces = false) {
	const before = urlOf(state);

	state = { ...state, ...changes };
	draw();
	if (urlOf(state) != before)
		history[replaces ? "replaceState" : "pushState"](null, "", urlOf(state));
}

/* ---- Text ---- */

let query = "";
const isMatch = fn => query && fn.lowerName.includes(query);
const amount = count => `${count.toLocaleString("en")} ${data.unit}${count == 1 ? "" : "s"}`;
const shade = name => [...name.slice(0, 64)].reduce((hash, c) => (hash * 31 + c.codePointAt(0)) % 997, 0) / 997;

function share(part, whole) {
	const percent = 100 * part / whole;
	return !part ? "0%" : percent < 0.1 ? "<0.1%" : percent.toFixed(1) + "%";
}

/* The numbers come first, because a name can be very long. */
function describe(node) {
	return [`${amount(node.count)}, ${share(node.total, state.base.total)}`,
		node.own && `${share(node.own, state.base.total)} in itself`,
		node.fn.name + (node.kind == "inlined" ? " (inlined)" : ""), node.fn.file]
		.filter(Boolean).join("  \u00b7  ");
}

function describeMatches() {
	const sum = sumMatches(state.zoom), zoomed = state.zoom != state.base ? "zoomed " : "";
	return sum ? `${share(sum, state.zoom.total)} of the ${zoomed}${data.unit}s match` :
		`No ${zoomed}function matches`;
}

function showDetail(text) {
	detail.textContent = text ?? HINTS[state.view];
}

/* ---- The graph ---- */

let boxes = new Map(); /* node -> its element */

function makeBox(node, left, width, pixels) {
	const box = document.createElement("div");

	box.className = node.kind + (isMatch(node.fn) ? " match" : "") +
			(node.depth < state.zoom.depth ? " outer" : "");
	box.style.cssText = `left:${left * 100}%;width:${width * 100}%;` +
			    `top:${(node.depth - state.base.depth) * ROW_PIXELS}px;--shade:${shade(node.fn.name)}`;
	if (width * pixels >= NARROWEST_LABEL)
		box.textContent = node.fn.name;
	box.role = "button";
	box.title = describe(node);
	/* Tab stops at one box, and the arrow keys lead to the others. */
	box.tabIndex = node == state.zoom ? 0 : -1;
	box.node = node;
	boxes.set(node, box);
	return box;
}

function drawGraph() {
	const { base, zoom } = state, pixels = graph.clientWidth, content = new DocumentFragment();
	const hadFocus = graph.contains(document.activeElement);
	let deepest = zoom.depth;

	boxes = new Map();
	for (let node = zoom; node != base; node = node.parent)
		content.append(makeBox(node.parent, 0, 1, pixels));
	for (const pending = [[zoom, 0]]; pending.length;) {
		let [node, left] = pending.pop();
		content.append(makeBox(node, left, node == zoom ? 1 : node.total / zoom.total, pixels));
		deepest = Math.max(deepest, node.depth);
		for (const child of node.children) {
			if (!(child.total / zoom.total * pixels >= NARROWEST_PIXELS))
				break;
			pending.push([child, left]);
			left += child.total / zoom.total;
		}
	}
	graph.replaceChildren(content);
	graph.style.height = (deepest - base.depth + 1) * ROW_PIXELS + "px";
	if (hadFocus)
		boxes.get(zoom).focus({ preventScroll: true });
}

function neighbour(node, key) {
	const siblings = node.parent?.children ?? [], index = siblings.indexOf(node);

	return { ArrowUp: node.parent, ArrowDown: node.children.find(child => boxes.has(child)),
		 ArrowLeft: siblings[index - 1], ArrowRight: siblings[index + 1] }[key];
}

graph.onclick = ({ target }) => target.node && change({ zoom: target.node });
graph.onmouseover = ({ target }) => showDetail(target.node && target.title);
graph.onmouseleave = () => showDetail();
graph.addEventListener("focusin", ({ target }) => showDetail(target.title));
graph.addEventListener("focusout", () => showDetail());
graph.onkeydown = event => {
	/* Alt with an arrow key is the browser's Back or Forward. */
	if (event.altKey || event.ctrlKey || event.metaKey)
		return;
	if (event.key == "Enter" || event.key == " ")
		event.target.click();
	else if (event.key.startsWith("Arrow"))
		boxes.get(neighbour(event.target.node, event.key))?.focus();
	else
		return;
	event.preventDefault();
};

/* ---- The table of functions ---- */

const isNumeric = column => column == "own" || column == "total";

function makeRow(row) {
	const element = document.createElement("tr"), whole = state.zoom.total;

	for (const text of [share(row.own, whole), share(row.total, whole), row.name, row.file])
		element.insertCell().textContent = text;
	element.tabIndex = 0;
	element.onclick = () => change({ view: "graph", search: row.name });
	element.onkeydown = ({ key }) => key == "Enter" && element.click();
	element.onmouseenter = element.onfocus = () => showDetail(`${row.name}  \u00b7  ${row.file}`);
	element.onmouseleave = element.onblur = () => showDetail();
	return element;
}

function drawTable() {
	const { base, zoom, sort, reversed } = state;
	const rows = sumFunctions(zoom).filter(row => !query || isMatch(row));
	const compare = isNumeric(sort) ? (a, b) => b[sort] - a[sort] || b.total - a.total :
					  (a, b) => a[sort].localeCompare(b[sort]);

	rows.sort(reversed ? (a, b) => compare(b, a) : compare);
	table.tBodies[0].replaceChildren(...rows.slice(0, MOST_ROWS).map(makeRow));
	table.caption.textContent = `Shares of ${amount(zoom.count)}` +
		(zoom != base ? ` in ${zoom.fn.name}` : "") +
		(rows.length > MOST_ROWS ? `. These are the first ${MOST_ROWS} of ${rows.length} functions` : "") + ".";
	for (const heading of table.tHead.rows[0].cells)
		heading.ariaSort = heading.dataset.column != sort ? null :
				   isNumeric(sort) != reversed ? "descending" : "ascending";
}

for (const heading of table.tHead.rows[0].cells) {
	const sort = heading.dataset.column;
	heading.onclick = () => change({ sort, reversed: sort == state.sort && !state.reversed }, true);
}

/* ---- The page ---- */

const viewButton = view => document.getElementById("show-" + view);

function draw() {
	query = state.search.trim().toLowerCase();
	chooser.selectedIndex = root.children.indexOf(state.base) + 1;
	if (search.value != state.search)
		search.value = state.search;
	reset.disabled = state.zoom == state.base;
	matched.textContent = query && describeMatches();
	for (const [view, element] of Object.entries({ graph, table })) {
		element.hidden = view != state.view;
		viewButton(view).ariaPressed = view == state.view;
	}
	showDetail();
	(state.view == "graph" ? drawGraph : drawTable)();
}

function restore() {
	state = readState();
	draw();
}

for (const node of [root, ...root.children])
	chooser.add(new Option(`${node == root ? "All processes" : node.fn.name}: ${amount(node.count)}`));
chooser.onchange = () => {
	const base = root.children[chooser.selectedIndex - 1] ?? root;
	change({ base, zoom: base });
};
for (const view of ["graph", "table"])
	viewButton(view).onclick = () => change({ view });
reset.onclick = () => change({ zoom: state.base });
search.oninput = () => change({ search: search.value }, true);
onkeydown = event => {
	if (event.key == "Escape" && event.target == search) {
		change({ search: "" }, true);
		search.blur();
	} else if (event.key == "Escape") {
		reset.click();
	} else if (event.key == "/" && event.target != search) {
		event.preventDefault();
		search.focus();
	}
};
onresize = draw;
onpopstate = restore;
restore();
