// The game's tree, and the making of elements. Text from the game only ever goes in through textContent.
const game = JSON.parse(document.getElementById("game").textContent);
const SIDES = ["attacker", "defender"];

const byId = (id) => document.getElementById(id);
const emptied = (id) => (byId(id).replaceChildren(), byId(id));
function fill(made, parent, attributes, text) {
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  if (text !== undefined) made.textContent = text;
  parent.append(made);
  return made;
}
const html = (parent, tag, attributes = {}, text) => fill(document.createElement(tag), parent, attributes, text);
const svg = (parent, tag, attributes = {}, text) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), parent, attributes, text);
const points = (list) => list.map(([x, y]) => `${x},${y}`).join(" ");

const mix = (a, b, share) => a + (b - a) * share;
const between = (low, value, high) => Math.max(low, Math.min(high, value));
const last = (list) => list[list.length - 1];
const least = (list, cost) => list.map((each) => [cost(each), each]).reduce((a, b) => (b[0] < a[0] ? b : a))[1];

// Nodes come parents first, and the main line before the rest. A node's first child is its main line.
const nodes = game.nodes;
nodes.forEach((node, index) => {
  const parent = nodes[node.parent];
  Object.assign(node, { index, children: [], poses: parent ? parent.poses : new Map() });
  for (const key of ["status", "control", "states", "pins", "sheet"]) node[key] ??= parent[key];
  // `fork` is where its line last left another, and `departure` where it left the real game.
  node.fork = parent?.children.length ? node : parent?.fork;
  node.departure = parent?.departure ?? node.fork;
  parent?.children.push(node);
  if (!node.changes) return;
  node.poses = new Map(node.poses);
  for (const [piece, pose] of node.changes) pose ? node.poses.set(piece, pose) : node.poses.delete(piece);
});

const chapterOf = (node) => game.chapters[node.chapter];
const forkName = (node) => node.name || node.text;
const phaseKey = (node) => node.chapter;
const turnKey = (node) => `${chapterOf(node).round} ${chapterOf(node).side}`;

function lineThrough(node) {
  const made = [];
  for (let each = node; each; each = nodes[each.parent]) made.push(each);
  made.reverse();
  for (let each = node.children[0]; each; each = each.children[0]) made.push(each);
  return made;
}

// A line cut wherever `key` changes.
function runs(line, key) {
  const found = [];
  line.forEach((node, i) => (i && key(node) === key(line[i - 1]) ? last(found).push(node) : found.push([node])));
  return found;
}
