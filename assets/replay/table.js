// Draws the table, and says which model was tapped.
const STAR = "M0-1L.25-.34.95-.31.4.13.59.81 0 .42-.59.81-.4.13-.95-.31-.25-.34z";
// How far from a model a finger may land, in pixels.
const FINGER = 16;
// What was last drawn, and the index of the piece that was tapped.
const drawn = { bases: [], labels: [], picked: undefined };

const terrains = document.querySelectorAll(".terrain");
const objectives = game.objectives.map((ofTerrain) => ofTerrain.map((outlines) => {
  const group = svg(byId("objectives"), "g");
  for (const outline of outlines) svg(group, "polygon", { points: points(outline) });
  return group;
}));

function described(index, elevation, lost) {
  const { unit, name, wounds } = game.pieces[index];
  return `${game.units[unit].name}\n${name || "Model"}: ${wounds - lost} of ${wounds} wounds${elevation ? `, ${elevation}″ up` : ""}`;
}

// A model over others is drawn smaller, so that they show round it.
function drawPiece(layer, index, [x, y, facing, elevation, lost], { scale = 1, shaken, hollow, monogram, picked } = {}) {
  const piece = game.pieces[index], unit = game.units[piece.unit], a = piece.length / 2, b = piece.width / 2;
  const group = svg(layer, "g", { class: piece.side + (elevation > 1 && !hollow ? " upstairs" : "") + (picked ? " picked" : ""), transform: `translate(${x} ${y})`, "data-piece": index });
  const turned = svg(group, "g", { transform: `rotate(${facing}) scale(${scale})` });
  for (const paint of [hollow ? "transparent" : elevation > 1 ? unit.upstairs : unit.fill, ...(shaken ? ["url(#stripes)"] : [])]) {
    if (piece.outline) svg(turned, "polygon", { class: "base", fill: paint, points: points(piece.outline) });
    else svg(turned, "ellipse", { class: "base", fill: paint, rx: a, ry: b });
  }
  const nose = Math.min(0.5, 0.4 * Math.min(a, b)), size = scale * Math.min(a, b, Math.max(0.9, inches(LEGIBLE))), crowded = monogram || lost;
  if (!piece.round) svg(turned, "path", { class: "nose", d: `M${a} 0l${-nose * 1.1} ${nose * 0.7}v${-nose * 1.4}z` });
  if (piece.leader) svg(group, "path", { class: "star", transform: crowded ? `translate(0 ${-size * 0.85}) scale(${size * 0.35})` : `scale(${size * 0.6})`, d: STAR });
  if (lost) {
    const down = monogram ? size * 1.1 : 0;
    svg(group, "circle", { class: "hurt", cy: down, r: size * 0.58 });
    svg(group, "text", { class: "left", y: down, "font-size": size * 0.85 }, piece.wounds - lost);
  }
  svg(group, "title", {}, described(index, elevation, lost));
}

function basesOf(poses) {
  const bases = [...poses].map(([index, pose]) => {
    const { unit, side, leader, length, width } = game.pieces[index], [x, y, facing, elevation, lost] = pose, turn = (facing * Math.PI) / 180;
    const across = Math.hypot(length * Math.cos(turn), width * Math.sin(turn)) / 2;
    const down = Math.hypot(length * Math.sin(turn), width * Math.cos(turn)) / 2;
    return { ...boxAt(x, y, across, down), index, pose, unit, side, elevation, busy: leader || lost > 0, radius: Math.min(length, width) / 2, under: false };
  });
  for (const upper of bases.filter((base) => base.elevation)) {
    for (const lower of bases) {
      if (lower.elevation < upper.elevation - 1 && apart(upper, lower) < 0.9 * (upper.radius + lower.radius)) upper.over = lower.under = true;
    }
  }
  return bases;
}

function drawMark(layer, { kind, points: spots = [], ink = "yellow", radius }) {
  const colour = `var(--${ink})`, width = between(inches(1.6), 0.2, inches(4));
  const group = svg(layer, "g", { style: `stroke:${colour}`, "stroke-width": width, "data-mark": kind });
  const [x, y] = spots[0], [endX, endY] = last(spots);
  if (kind === "circle") svg(group, "circle", { cx: x, cy: y, r: radius || 0 });
  else if (kind === "region") svg(group, "polygon", { points: points(spots), style: `fill:${colour};fill-opacity:.15;stroke-width:.08` });
  else if (kind !== "text") svg(group, "polyline", { points: points(spots) });
  if (kind === "arrow") {
    const [fromX, fromY] = spots[spots.length - 2], angle = (Math.atan2(endY - fromY, endX - fromX) * 180) / Math.PI;
    svg(group, "path", { d: "M0 0L-3.6 1.6V-1.6z", "stroke-width": 1, style: `fill:${colour}`, transform: `translate(${endX} ${endY}) rotate(${angle}) scale(${width})` });
  }
}

// The tip lies on the table itself, beside the model and on whichever side has more room.
function drawTip(base) {
  const tip = byId("tip");
  tip.textContent = base && inView(base) ? described(base.index, base.elevation, base.pose[4]) : "";
  if (!tip.textContent) return;
  const { clientWidth, clientHeight } = byId("stage"), gap = base.down * view.scale + 12;
  const x = (base.x - view.x + view.across) * view.scale, y = (base.y - view.y + view.down) * view.scale;
  tip.className = base.side;
  tip.style.left = `${between(2, x - tip.offsetWidth / 2, clientWidth - tip.offsetWidth - 2)}px`;
  tip.style.top = `${between(0, base.y > view.y ? y - gap - tip.offsetHeight : y + gap, clientHeight - tip.offsetHeight)}px`;
}

function drawTable(frame) {
  const { poses, control, states: { shaken, hollow }, trails = [], faded = [], ghosts = [], opacity, marks } = frame;
  terrains.forEach((terrain, i) => [terrain, ...objectives[i]].forEach((each) => each.toggleAttribute("hidden", i !== control.terrain)));
  objectives[control.terrain].forEach((each, i) => each.setAttribute("class", control.holders[i] || ""));
  const layers = Object.fromEntries(["trails", "faded", "pieces", "ghosts", "marks"].map((id) => [id, emptied(id)]));
  for (const [index, path] of trails) svg(layers.trails, "polyline", { class: game.pieces[index].side, points: points(path) });
  layers.faded.setAttribute("opacity", opacity);
  for (const [index, pose] of faded) drawPiece(layers.faded, index, pose);
  for (const [index, pose] of ghosts) drawPiece(layers.ghosts, index, pose, { hollow: true });
  const bases = basesOf(poses), bearers = bearersOf(bases), lettered = letteredOf(bases, bearers);
  const picked = bases.find((base) => base.index === drawn.picked);
  for (const base of [...bases].sort((a, b) => a.elevation - b.elevation)) {
    const looks = { shaken: shaken.includes(base.unit), hollow: hollow.includes(base.unit), monogram: lettered.includes(base), picked: base.unit === picked?.unit };
    drawPiece(layers.pieces, base.index, base.pose, { scale: base.over ? 0.66 : 1, ...looks });
  }
  for (const mark of marks) drawMark(layers.marks, mark);
  Object.assign(drawn, { bases, labels: drawLabels([...bases, ...basesOf(ghosts).map((base) => ({ ...base, unit: -1 }))], bearers, lettered, frame) });
  drawTip(picked);
}

// A tap on a unit's tag counts as one on its nearest model.
function pieceAt(spot) {
  const gap = (box) => Math.hypot(Math.max(0, Math.abs(box.x - spot.x) - box.across), Math.max(0, Math.abs(box.y - spot.y) - box.down));
  const tag = drawn.labels.find((label) => label.unit !== undefined && !gap(label));
  const near = drawn.bases.filter((base) => (tag ? base.unit === tag.unit : gap(base) < inches(FINGER)));
  return near.length ? least(near, (base) => apart(base, spot) - base.radius * (base.over ? 0.66 : 1) - (base.over && apart(base, spot) < 0.66 * base.radius ? 9 : 0)).index : undefined;
}
