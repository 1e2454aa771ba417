// The debrief of the main line. Its words come with the game.
const debrief = game.debrief;
const mistakes = debrief ? debrief.sides.flatMap((side) => side.mistakes) : [];
let followDebrief = () => {};

function showMistake(parent, mistake) {
  const card = html(parent, "a", { href: `#${mistake.node}&mistake=${mistakes.indexOf(mistake)}`, class: "mistake" }), heading = html(card, "p");
  html(heading, "b", {}, `${mistake.number}. ${mistake.title || mistake.when}`);
  html(heading, "b", { class: "cost" }, mistake.cost);
  html(card, "small", {}, mistake.when);
  html(card, "p", {}, mistake.did);
  html(card, "p", { class: "better" }, mistake.better);
  return [mistake, card];
}

function showMistakes(panel, { side, name, total, mistakes: own }) {
  const group = html(panel, "div", { class: side });
  html(html(group, "h2", {}, name), "small", {}, total);
  if (!own.length) html(group, "p", { class: "quiet" }, debrief.none);
  const cards = own.slice(0, debrief.leading).map((mistake) => showMistake(group, mistake)), rest = own.slice(debrief.leading);
  if (!rest.length) return cards;
  const more = html(group, "details");
  html(more, "summary", {}, `${rest.length} more`);
  return [...cards, ...rest.map((mistake) => showMistake(more, mistake))];
}

// The attacker's chance of winning, and under it each swing as two bars. Returns what points at a moment.
function showChance(panel) {
  const { swings } = debrief, [first] = swings, chances = [first.chance - first.change, ...swings.map((swing) => swing.chance)];
  html(panel, "h2", {}, "Chance of winning");
  const { chart, x, scale, round, point } = stepChart(panel, chances.length, 176, (step) => jump(nodes[swings[Math.max(0, step - 1)].node]));
  const y = (chance) => 104 - 100 * chance, stepOf = (index) => swings.findIndex((swing) => swing.node >= index) + 1 || swings.length;
  const curve = chances.map((chance, step) => [x(step), y(chance)]), most = Math.max(0.05, ...swings.flatMap((swing) => [swing.decisions, swing.dice].map(Math.abs)));
  SIDES.forEach((side, s) => {
    const half = svg(chart, "svg", { y: s ? y(0.5) : y(1), height: 50, width: chartWidth(), viewBox: `0 ${s ? y(0.5) : y(1)} ${chartWidth()} 50` });
    svg(half, "polygon", { class: side, points: points([[x(0), y(0.5)], ...curve, [x(swings.length), y(0.5)]]) });
    scale(s ? y(0) - 2 : y(1) + 2, "100%");
    svg(chart, "text", { x: x(0) + 4, y: s ? y(0) - 2 : y(1) + 8, class: side }, game.names[side]);
  });
  scale(y(0.5), "Even");
  scale(136, "Swing");
  for (const level of [y(0.5), 136]) svg(chart, "line", { x1: x(0), x2: x(swings.length), y1: level, y2: level });
  svg(chart, "polyline", { points: points(curve) });
  swings.forEach((swing, step) => {
    if (swing.round !== swings[step - 1]?.round) round(step, swing.round);
    const width = Math.min(9, (x(1) - x(0)) / 2);
    ["decisions", "dice"].forEach((cause, i) => {
      const height = (26 * swing[cause]) / most;
      svg(chart, "rect", { class: cause, x: x(step + 0.5) + (i - 1) * width, y: 136 - Math.max(0, height), width, height: Math.abs(height) });
    });
  });
  const key = html(panel, "p", { class: "key" }), told = html(panel, "p", { id: "swing" });
  html(key, "span", { class: "decisions" }, "Decisions");
  html(key, "span", { class: "dice" }, "Dice");
  return (at) => {
    const step = at.departure ? -1 : at.index && stepOf(at.index), swing = swings[step - 1];
    point(step);
    told.textContent = swing ? `${swing.when}. ${swing.text}` : "Pick a point on the chart to go there.";
  };
}

function showMissed(panel) {
  if (debrief.sides.some((side) => side.missed.length)) html(panel, "h2", {}, "VP in reach, and missed");
  for (const { side, name, missed } of debrief.sides) {
    for (const { node, vp, when, text } of missed) {
      const row = link(panel, nodes[node], { class: `missed ${side}` });
      html(row, "b", {}, `${name}, ${vp} VP`);
      html(row, "span", {}, ` ${when}. ${text}`);
    }
  }
}

function showAccounts(panel) {
  html(panel, "h2", {}, "Units, in points († destroyed)");
  const sheet = html(panel, "table", { id: "accounts" }), head = html(sheet, "tr");
  for (const cell of ["", "Costs", "Dealt", "Took", "VP"]) html(head, "th", {}, cell);
  for (const [side, ...cells] of debrief.accounts) {
    const row = html(sheet, "tr", { class: side });
    for (const cell of cells) html(row, "td", {}, cell);
  }
}

function showDebrief() {
  const panel = emptied("debrief");
  if (!debrief) return;
  html(panel, "p", { class: "quiet" }, debrief.result);
  const lead = debrief.node === null ? html(panel, "div") : link(panel, nodes[debrief.node]);
  html(lead, "h1", {}, debrief.headline);
  html(lead, "p", { class: "quiet" }, debrief.because);
  const cards = debrief.sides.flatMap((side) => showMistakes(panel, side));
  if (cards.length) html(panel, "p", { class: "quiet small" }, debrief.cost);
  const pointAt = debrief.swings.length ? showChance(panel) : () => {};
  showMissed(panel);
  showAccounts(panel);
  if (debrief.unjudged.length) html(panel, "h2", {}, "Not judged");
  for (const text of debrief.unjudged) html(panel, "p", { class: "quiet small" }, text);
  followDebrief = (at, open) => {
    pointAt(at);
    for (const [mistake, card] of cards) {
      card.setAttribute("aria-current", mistake === open);
      if (mistake !== open) continue;
      card.closest("details")?.setAttribute("open", "");
      card.scrollIntoView({ block: "nearest" });
    }
  };
}
