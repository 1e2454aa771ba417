// Words on the table. They keep a readable size at any zoom, and keep off each other.
const LEGIBLE = 10;
const boxAt = (x, y, across, down) => ({ x, y, across, down });
const overlap = (a, b) => Math.max(0, a.across + b.across - Math.abs(a.x - b.x)) * Math.max(0, a.down + b.down - Math.abs(a.y - b.y));
const apart = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
const covering = (box, others) => others.reduce((sum, other) => sum + overlap(box, other), 0) / (4 * box.across * box.down);
const readable = (size, pixels = LEGIBLE) => between(inches(pixels), size, inches(1.6 * pixels));

function shown(x, y, across, down) {
  const within = (value, middle, room) => between(middle - room, value, middle + room);
  return boxAt(within(x, view.x, view.across - across), within(y, view.y, view.down - down), across, down);
}

// Gaps are in pixels.
function boxesRound({ x, y }, across, down, gaps) {
  const ways = [[0, 1], [0, -1], [1, 0], [-1, 0], [0.8, 0.8], [-0.8, 0.8], [0.8, -0.8], [-0.8, -0.8]];
  return gaps.flatMap((gap) => ways.map(([right, below]) => shown(x + right * (across + inches(gap)), y + below * (down + inches(gap)), across, down)));
}

// The model that bears each unit's monogram: one in the midst of those that show.
function bearersOf(bases) {
  const showing = bases.filter(inView);
  return [...new Set(showing.map((base) => base.unit))].map((unit) => {
    const own = showing.filter((base) => base.unit === unit);
    return least(own, (base) => own.reduce((sum, other) => sum + apart(base, other) ** 2, (base.busy + 2 * base.under) * 1e6));
  });
}

const roomy = (base) => base.radius >= inches(0.75 * LEGIBLE) && !base.under;

// Those with a monogram on the base itself: the bearers, and any model that could pass for another unit's.
function letteredOf(bases, bearers) {
  const nearest = (base, counts) => Math.min(...bases.filter((other) => other !== base && counts(other)).map((other) => apart(base, other) - other.radius));
  const mingled = (base) => nearest(base, (other) => other.unit !== base.unit && other.side === base.side) < nearest(base, (other) => other.unit === base.unit) + 0.2;
  return bases.filter((base) => roomy(base) && (bearers.includes(base) || (!base.busy && inView(base) && mingled(base))));
}

// A unit whose bases are too small to write on has a tag, with a line back to it if it had to stand aside.
function drawTag(layer, taken, bases, bearer, acting) {
  const { monogram, side, fill } = game.units[bearer.unit], size = inches(LEGIBLE);
  const across = size * (0.34 * monogram.length + 0.2), down = size * 0.62, others = bases.filter((base) => base.unit !== bearer.unit && apart(base, bearer) < inches(70));
  const boxes = [shown(bearer.x, bearer.y, across, down), ...boxesRound(bearer, across, down, [-3, 3, 10, 18, 28, 40])];
  const box = least(boxes, (each) => 2000 * covering(each, taken) + 30 * covering(each, others) + apart(each, bearer) * view.scale);
  const tag = svg(layer, "g", { class: `tag ${side}${acting ? " acting" : ""}`, "font-size": size });
  svg(tag, "line", { x1: bearer.x, y1: bearer.y, x2: box.x, y2: box.y });
  svg(tag, "rect", { x: box.x - across, y: box.y - down, width: 2 * across, height: 2 * down, rx: size * 0.3, fill });
  svg(tag, "text", { x: box.x, y: box.y, class: "monogram" }, monogram);
  taken.push({ ...box, unit: bearer.unit });
}

function drawSigns(layer, taken, bases, { terrain, holders, totals }) {
  for (const [letter, objective, places] of game.signs[terrain]) {
    const spots = places.map(([x, y]) => ({ x, y })).filter(inView);
    if (!spots.length) continue;
    const size = readable(objective < 0 ? 0.66 : 0.8, objective < 0 ? 8 : 9), both = totals[objective], down = size * 0.68;
    const half = Math.max(down, size * (0.3 * letter.length + 0.3)), digits = both ? `${Math.max(...both)}`.length : 0;
    const across = half + size * (both ? 0.4 + 0.65 * digits : 0);
    const boxes = [...spots.map(({ x, y }) => shown(x, y, across, down)), ...boxesRound(spots[0], across, down, [4, 12, 22, 34])];
    const cost = (box) => 20 * covering(box, taken) + covering(box, bases);
    const box = boxes.find((each) => !cost(each)) ?? least(boxes, cost), { x, y } = box;
    const sign = svg(layer, "g", { class: objective < 0 ? "sign" : `sign badge ${holders[objective] || ""}`, "font-size": size });
    svg(sign, "rect", { x: x - across, y: y - down, width: 2 * across, height: 2 * down, rx: objective < 0 ? size / 4 : down });
    svg(sign, "text", { x, y }, letter);
    both?.forEach((total, i) => svg(sign, "text", { x: x + (i ? 1 : -1) * (half + size * 0.33 * digits), y, class: `total ${SIDES[i]}` }, total));
    taken.push(box);
  }
}

// A name is left out where there is no room for it close by.
function drawName(layer, taken, bases, bearer) {
  const { short, side } = game.units[bearer.unit], size = readable(0.72);
  const boxes = boxesRound(bearer, short.length * size * 0.33, size * 0.6, [8, 14, 22].map((gap) => gap + bearer.radius * view.scale * 0.7));
  const box = boxes.find((each) => !covering(each, taken) && covering(each, bases) < 0.02);
  if (!box) return;
  svg(layer, "text", { x: box.x, y: box.y, "font-size": size, class: `name ${side}` }, short);
  taken.push(box);
}

function drawWords(layer, taken, bases, { kind, points: spots, ink = "yellow", text }) {
  const along = kind === "ruler" ? 0.5 : 0, spot = { x: mix(spots[0][0], last(spots)[0], along), y: mix(spots[0][1], last(spots)[1], along) };
  if (!inView(spot)) return;
  const size = readable(1, 11), across = text.length * size * 0.33, down = size * 0.6;
  const box = least([shown(spot.x, spot.y, across, down), ...boxesRound(spot, across, down, [7, 15, 26])], (each) => 20 * covering(each, taken) + covering(each, bases) + apart(each, spot) * view.scale / 200);
  svg(layer, "text", { x: box.x, y: box.y, "font-size": size, class: "words", style: `fill:var(--${ink})` }, text);
  taken.push(box);
}

// Returns the room that each label took, with the `unit` of those that stand for one.
function drawLabels(bases, bearers, lettered, { control, marks, involved = [] }) {
  const layer = emptied("labels"), taken = [];
  for (const { x, y, radius, unit } of lettered) {
    const size = readable(Math.min(0.9, radius)), { monogram } = game.units[unit];
    svg(layer, "text", { x, y, "font-size": size, class: "monogram" }, monogram);
    taken.push(boxAt(x, y, size * 0.36 * monogram.length, size * 0.6));
  }
  for (const bearer of bearers) if (!lettered.includes(bearer)) drawTag(layer, taken, bases, bearer, involved.includes(bearer.unit));
  for (const mark of marks) if (mark.text) drawWords(layer, taken, bases, mark);
  drawSigns(layer, taken, bases, control);
  for (const bearer of bearers) if (involved.includes(bearer.unit)) drawName(layer, taken, bases, bearer);
  return taken;
}
