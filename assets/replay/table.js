// Draws the table. Text from the game only ever goes in through textContent.
const game = JSON.parse(document.getElementById("game").textContent);
const byId = (id) => document.getElementById(id);
const SIDES = ["attacker", "defender"];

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
const emptied = (id) => (byId(id).replaceChildren(), byId(id));
const STAR = "M0-1L.25-.34.95-.31.4.13.59.81 0 .42-.59.81-.4.13-.95-.31-.25-.34z";
const mix = (a, b, share) => a + (b - a) * share;

const objectives = game.objectives.map(([outlines, [x, y]]) => {
  const group = svg(byId("objectives"), "g");
  for (const outline of outlines) svg(group, "polygon", { points: points(outline) });
  svg(group, "circle", { cx: x, cy: y, r: 0.66 });
  svg(group, "path", { d: `M${x - 0.38} ${y}l.38-.38 .38 .38-.38 .38z` });
  return group;
});

function drawPiece(layer, index, [x, y, facing, elevation, lost]) {
  const piece = game.pieces[index], a = piece.length / 2, b = piece.width / 2;
  const group = svg(layer, "g", { class: piece.side, transform: `translate(${x} ${y})`, "data-piece": index });
  const turned = svg(group, "g", { transform: `rotate(${facing})` });
  if (piece.outline) svg(turned, "polygon", { class: "base", points: points(piece.outline) });
  else svg(turned, "ellipse", { class: "base", rx: a, ry: b });
  const nose = Math.min(0.5, 0.4 * Math.min(a, b));
  svg(turned, "path", { class: "nose", d: `M${a} 0l${-nose * 1.1} ${nose * 0.7}v${-nose * 1.4}z` });
  const size = Math.min(a, b, 0.9);
  if (piece.leader && !lost) svg(group, "path", { class: "star", transform: `scale(${size * 0.55})`, d: STAR });
  if (lost) {
    svg(group, "circle", { class: "hurt", r: size * 0.72 });
    svg(group, "text", { "font-size": size, style: "fill:var(--window);stroke:none;font-weight:700" }, piece.wounds - lost);
  }
  const height = elevation ? `, ${elevation}″ up` : "";
  svg(group, "title", {}, `${piece.name}: ${piece.wounds - lost} of ${piece.wounds} wounds${height}`);
}

// Inches that text needs in order to be this many pixels high on this screen.
const readable = (inches, pixels) => Math.max(inches, pixels / (byId("table").getScreenCTM().a || 10));

function drawLabels(poses) {
  const layer = emptied("labels"), size = readable(0.72, 8), units = new Map(), taken = [];
  for (const [index, [x, y]] of poses) {
    const piece = game.pieces[index], reach = Math.max(piece.length, piece.width) / 2;
    if (!units.has(piece.unit)) units.set(piece.unit, []);
    units.get(piece.unit).push({ x, top: y - reach, bottom: y + reach, side: piece.side });
  }
  for (const [unit, models] of units) {
    const name = game.units[unit], half = name.length * size * 0.29;
    const middle = models.reduce((sum, model) => sum + model.x, 0) / models.length;
    const x = Math.max(half, Math.min(game.table[0] - half, middle));
    const above = Math.min(...models.map((model) => model.top)) - size * 0.7;
    const below = Math.max(...models.map((model) => model.bottom)) + size * 0.7;
    const clear = (y) => y > 0 && y < game.table[1]
      && taken.every((other) => Math.abs(other.y - y) > size || Math.abs(other.x - x) > other.half + half);
    const y = [above, below].find(clear);
    if (y === undefined) continue;
    taken.push({ x, y, half });
    svg(layer, "text", { x, y, "font-size": size, class: models[0].side }, name);
  }
}

function drawMark(layer, { kind, points: spots = [], ink = "yellow", text, radius }) {
  const colour = `var(--${ink})`, group = svg(layer, "g", { style: `stroke:${colour}`, "data-mark": kind });
  const [x, y] = spots[0], [endX, endY] = spots[spots.length - 1], along = kind === "ruler" ? 0.5 : 0;
  if (kind === "circle") svg(group, "circle", { cx: x, cy: y, r: radius || 0 });
  else if (kind === "region") svg(group, "polygon", { points: points(spots), style: `fill:${colour};fill-opacity:.15;stroke-width:.08` });
  else if (kind !== "text") svg(group, "polyline", { points: points(spots) });
  if (kind === "arrow") {
    const [fromX, fromY] = spots[spots.length - 2], angle = (Math.atan2(endY - fromY, endX - fromX) * 180) / Math.PI;
    svg(group, "path", { d: "M0 0L-.8 .36V-.36z", style: `fill:${colour}`, transform: `translate(${endX} ${endY}) rotate(${angle})` });
  }
  if (text) svg(group, "text", { x: mix(x, endX, along), y: mix(y, endY, along), "font-size": readable(1, 10), style: `fill:${colour}` }, text);
}

function drawTable({ poses, control, trails = [], faded = [], opacity, marks }) {
  objectives.forEach((drawn, i) => drawn.setAttribute("class", control[i] || ""));
  const layers = ["trails", "faded", "pieces", "marks"].map(emptied);
  for (const [index, path] of trails) svg(layers[0], "polyline", { class: game.pieces[index].side, points: points(path) });
  layers[1].setAttribute("opacity", opacity);
  for (const [index, pose] of faded) drawPiece(layers[1], index, pose);
  for (const [index, pose] of [...poses].sort((a, b) => a[1][3] - b[1][3])) drawPiece(layers[2], index, pose);
  drawLabels(poses);
  for (const mark of marks) drawMark(layers[3], mark);
}

// The first `share` of a path, by length.
function travelled(path, share) {
  const legs = path.slice(1).map(([x, y], i) => Math.hypot(x - path[i][0], y - path[i][1]));
  let left = share * legs.reduce((sum, leg) => sum + leg, 0);
  for (const [i, leg] of legs.entries()) {
    if (left < leg) return [...path.slice(0, i + 1), [0, 1].map((axis) => mix(path[i][axis], path[i + 1][axis], left / leg))];
    left -= leg;
  }
  return path;
}
