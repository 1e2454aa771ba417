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

const terrains = document.querySelectorAll(".terrain");
const objectives = game.objectives.map((ofTerrain) => ofTerrain.map((outlines) => {
  const group = svg(byId("objectives"), "g");
  for (const outline of outlines) svg(group, "polygon", { points: points(outline) });
  return group;
}));

// A model over others is drawn smaller, so that they show round it.
function drawPiece(layer, index, [x, y, facing, elevation, lost], { scale = 1, shaken, hollow, monogram } = {}) {
  const piece = game.pieces[index], unit = game.units[piece.unit], a = piece.length / 2, b = piece.width / 2;
  const group = svg(layer, "g", { class: piece.side + (elevation > 1 && !hollow ? " upstairs" : ""), transform: `translate(${x} ${y})`, "data-piece": index });
  const turned = svg(group, "g", { transform: `rotate(${facing}) scale(${scale})` });
  for (const paint of [hollow ? "transparent" : elevation > 1 ? unit.upstairs : unit.fill, ...(shaken ? ["url(#stripes)"] : [])]) {
    if (piece.outline) svg(turned, "polygon", { class: "base", fill: paint, points: points(piece.outline) });
    else svg(turned, "ellipse", { class: "base", fill: paint, rx: a, ry: b });
  }
  const nose = Math.min(0.5, 0.4 * Math.min(a, b)), size = scale * Math.min(a, b, 0.9), crowded = monogram || lost;
  if (!piece.round) svg(turned, "path", { class: "nose", d: `M${a} 0l${-nose * 1.1} ${nose * 0.7}v${-nose * 1.4}z` });
  if (piece.leader) svg(group, "path", { class: "star", transform: crowded ? `translate(0 ${-size * 0.85}) scale(${size * 0.35})` : `scale(${size * 0.6})`, d: STAR });
  if (lost) {
    const down = monogram ? size * 1.1 : 0;
    svg(group, "circle", { class: "hurt", cy: down, r: size * 0.58 });
    svg(group, "text", { class: "left", y: down, "font-size": size * 0.85 }, piece.wounds - lost);
  }
  const height = elevation ? `, ${elevation}″ up` : "";
  svg(group, "title", {}, `${unit.name}\n${piece.name}: ${piece.wounds - lost} of ${piece.wounds} wounds${height}`);
}

// Inches that text needs in order to be this many pixels high on this screen.
const readable = (inches, pixels) => Math.max(inches, pixels / (byId("table").getScreenCTM().a || 10));

const boxAt = (x, y, across, down) => ({ x, y, across, down });
const overlap = (a, b) => Math.max(0, a.across + b.across - Math.abs(a.x - b.x)) * Math.max(0, a.down + b.down - Math.abs(a.y - b.y));
const apart = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
const least = (list, cost) => list.map((each) => [cost(each), each]).reduce((a, b) => (b[0] < a[0] ? b : a))[1];

function basesOf(poses) {
  return [...poses].map(([index, pose]) => {
    const { unit, leader, length, width } = game.pieces[index], [x, y, facing, elevation, lost] = pose, turn = (facing * Math.PI) / 180;
    const across = Math.hypot(length * Math.cos(turn), width * Math.sin(turn)) / 2;
    const down = Math.hypot(length * Math.sin(turn), width * Math.cos(turn)) / 2;
    return { ...boxAt(x, y, across, down), index, pose, unit, elevation, busy: leader || lost > 0, radius: Math.min(length, width) / 2 };
  });
}

// Takes the first of these spots that is free, or else the one that covers least.
function take(taken, spots, across, down) {
  const covered = ([x, y]) => taken.reduce((sum, other) => sum + overlap(boxAt(x, y, across, down), other), 0);
  const [x, y] = spots.find((spot) => !covered(spot)) ?? least(spots, covered);
  taken.push(boxAt(x, y, across, down));
  return [x, y];
}

function spotsRound({ x, y }, across, down) {
  const within = (value, half, length) => Math.max(half, Math.min(length - half, value));
  return [0.5, 1, 1.7, 2.5, 3.5, 5, 7, 10].flatMap((gap) => [[0, 1], [0, -1], [1, 0], [-1, 0], [1, 1], [-1, 1], [1, -1], [-1, -1]].map(
    ([right, below]) => [within(x + right * (across + gap), across, game.table[0]), within(y + below * (down + gap), down, game.table[1])]));
}

function drawSigns(layer, taken, { terrain, holders, totals }) {
  for (const [letter, objective, spots] of game.signs[terrain]) {
    const size = readable(objective < 0 ? 0.66 : 0.8, objective < 0 ? 7 : 9), both = totals[objective], down = size * 0.75;
    const half = Math.max(down, size * (0.3 * letter.length + 0.3)), across = half + (both ? size * 1.7 : 0);
    const [x, y] = take(taken, [...spots, ...spotsRound({ x: spots[0][0], y: spots[0][1] }, across, down)], across, down);
    const sign = svg(layer, "g", { class: objective < 0 ? "sign" : `sign badge ${holders[objective] || ""}`, "font-size": size });
    svg(sign, "rect", { x: x - across, y: y - down, width: 2 * across, height: 2 * down, rx: objective < 0 ? 0.2 : down });
    svg(sign, "text", { x, y }, letter);
    both?.forEach((total, i) => svg(sign, "text", { x: x + (i ? 1 : -1) * (half + size * 0.65), y, class: `total ${SIDES[i]}` }, total));
  }
}

// Each unit has its monogram on one model, and on any that could pass for another's. Those in the action are named too, clear of all models.
function drawModels(poses, control, { shaken, hollow }, involved) {
  const [pieces, labels] = ["pieces", "labels"].map(emptied), bases = basesOf(poses), bearers = new Map();
  const hides = (upper, lower) => lower.elevation < upper.elevation - 1 && apart(upper, lower) < 0.9 * (upper.radius + lower.radius);
  for (const unit of new Set(bases.map((base) => base.unit))) {
    const own = bases.filter((base) => base.unit === unit);
    bearers.set(unit, least(own, (base) => own.reduce((sum, other) => sum + apart(base, other) ** 2, base.busy * 1e6)));
  }
  const legible = readable(0, 6.5);
  const nearest = (base, counts) => Math.min(...bases.filter((other) => other !== base && counts(other)).map((other) => apart(base, other) - other.radius));
  const mingled = (base) => legible <= base.radius &&
    nearest(base, (other) => other.unit !== base.unit && game.units[other.unit].side === game.units[base.unit].side) < nearest(base, (other) => other.unit === base.unit) + 0.2;
  const lettered = bases.filter((base) => bearers.get(base.unit) === base || (!base.busy && !bases.some((other) => hides(other, base)) && mingled(base)));
  for (const base of [...bases].sort((a, b) => a.elevation - b.elevation)) {
    const scale = base.elevation && bases.some((other) => hides(base, other)) ? 0.66 : 1;
    drawPiece(pieces, base.index, base.pose, { scale, shaken: shaken.includes(base.unit), hollow: hollow.includes(base.unit), monogram: lettered.includes(base) });
  }
  drawSigns(labels, bases, control);
  for (const { x, y, radius, unit } of lettered) {
    svg(labels, "text", { x, y, "font-size": readable(Math.min(0.9, radius), 7), class: "monogram" }, game.units[unit].monogram);
  }
  for (const [unit, bearer] of [...bearers].filter(([unit]) => involved.includes(unit))) {
    const { short, side } = game.units[unit], size = readable(0.72, 9), across = short.length * size * 0.33;
    const [x, y] = take(bases, spotsRound(bearer, across, size * 0.6), across, size * 0.6);
    svg(labels, "text", { x, y, "font-size": size, class: `name ${side}` }, short);
  }
}

function drawMark(layer, { kind, points: spots = [], ink = "yellow", text, radius }) {
  const colour = `var(--${ink})`, group = svg(layer, "g", { style: `stroke:${colour}`, "stroke-width": readable(0.2, 2), "data-mark": kind });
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

function drawTable({ poses, control, states, trails = [], faded = [], opacity, marks, involved = [] }) {
  terrains.forEach((terrain, i) => [terrain, ...objectives[i]].forEach((drawn) => drawn.toggleAttribute("hidden", i !== control.terrain)));
  objectives[control.terrain].forEach((drawn, i) => drawn.setAttribute("class", control.holders[i] || ""));
  const layers = ["trails", "faded", "marks"].map(emptied);
  for (const [index, path] of trails) svg(layers[0], "polyline", { class: game.pieces[index].side, points: points(path) });
  layers[1].setAttribute("opacity", opacity);
  for (const [index, pose] of faded) drawPiece(layers[1], index, pose);
  drawModels(poses, control, states, involved);
  for (const mark of marks) drawMark(layers[2], mark);
}

for (const side of SIDES) {
  html(byId("units"), "h2", { class: side }, game.names[side]);
  for (const unit of game.units.filter((each) => each.side === side && each.name)) {
    const row = html(byId("units"), "p", { class: side });
    html(row, "b", {}, unit.monogram);
    html(row, "span", {}, unit.name);
  }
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
