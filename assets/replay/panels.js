// The track, and the tabs that follow the moment: the log, the charts, the score and the units.
const link = (parent, node, attributes = {}, text) => html(parent, "a", { href: `#${node.index}`, ...attributes }, text);
const chartWidth = () => document.querySelector("aside").clientWidth - 28;

function showTrack(line) {
  const turns = emptied("turns"), share = (step) => `${(100 * step) / line.length}%`;
  byId("scrub").max = line.length - 1;
  for (const turn of runs(line, turnKey)) {
    const { round, side } = chapterOf(turn[0]);
    html(turns, "div", { class: side || "", style: `flex:${turn.length} 0 0` }, round ? `R${round}` : "");
  }
  if (last(line).departure) html(turns, "s", { style: `left:${share(line.indexOf(last(line).departure))}` });
  line.forEach((node, step) => {
    if (node.note || node.drawings) html(turns, "i", { style: `left:${share(step + 0.5)}` });
    if (node.children.length > 1) html(turns, "i", { style: `left:${share(step + 0.5)}`, class: "fork" });
  });
}

function showLog(line) {
  const log = emptied("log");
  for (const phase of runs(line, phaseKey)) {
    const group = html(log, "div"), { side, title } = chapterOf(phase[0]);
    html(group, "h2", { class: side || "" }, title);
    for (const node of phase) {
      const entry = link(group, node, { id: `log-${node.index}` }, node.text);
      if (node.details) html(entry, "small", {}, node.details);
      if (node.note) html(entry, "p", { class: "note" }, node.note);
      for (const other of nodes[node.parent]?.children || []) {
        if (other !== node) link(group, other, { class: "variation" }, other.departure ? `↳ ${forkName(other)}` : `↩ In the game: ${other.text}`);
      }
    }
  }
}

function showDice(card, groups) {
  for (const [aim, rows] of groups) {
    const group = html(card, "div", { class: "dice" });
    if (aim) html(group, "h3", {}, aim);
    for (const [heading, faces, missed, tally] of rows) {
      const row = html(group, "div", tally ? { class: "tested" } : {});
      html(row, "span", {}, heading);
      const dice = html(row, "div");
      faces.forEach((face, i) => html(dice, "i", missed[i] ? { class: "miss" } : {}, face));
      if (faces.length > 4 && tally) html(dice, "small", {}, tally);
    }
  }
}

// The log's line for this moment opens out, to tell all of it. With Arrows, the moment is a whole `phase`.
function openEntry(line, at, phase) {
  byId("moment")?.remove();
  for (const each of byId("log").querySelectorAll(".opened, .pictured")) each.className = "";
  const entry = byId(`log-${at.index}`), card = html(entry.parentNode, "div", { id: "moment", "aria-current": "true" });
  if (phase) {
    entry.parentNode.className = "pictured";
    entry.parentNode.prepend(card);
  } else {
    entry.className = "opened";
    entry.after(card);
  }
  html(card, "p", { id: "text" }, phase ? chapterOf(at).title : at.text);
  for (const node of phase || [at]) {
    if (node.note) html(card, "p", { class: "note" }, node.note);
    for (const conflict of node.conflicts || []) html(card, "p", { class: "conflict" }, conflict);
  }
  if (!phase) showDice(card, at.rolls || []);
  if (!phase) html(card, "p", { id: "outcome" }, at.outcome || "");
  for (const other of at.children.filter((node) => !line.includes(node))) link(card, other, { class: "variation" }, `↳ ${forkName(other)}`);
  revealEntry();
}

// With some of what came before, where there is room for both.
function revealEntry() {
  const log = byId("log"), card = byId("moment");
  log.scrollTop = card.offsetTop - between(2, log.clientHeight - card.offsetHeight - 4, log.clientHeight / 4);
}

// A chart of `count` steps, whose `x` places one. A click or a drag along it picks one.
function stepChart(parent, count, height, pick) {
  const width = chartWidth(), edge = 34, chart = svg(parent, "svg", { class: "chart", viewBox: `0 0 ${width} ${height}` });
  const x = (step) => edge + ((width - edge - 4) * step) / Math.max(1, count - 1);
  const picked = ({ clientX }) => {
    const box = chart.getBoundingClientRect(), share = (((clientX - box.left) * width) / box.width - edge) / (width - edge - 4);
    pick(Math.round(between(0, share, 1) * (count - 1)));
  };
  chart.onclick = picked;
  chart.onmousemove = (event) => event.buttons === 1 && picked(event);
  const now = svg(chart, "line", { class: "now", y1: 2, y2: height - 12 });
  return {
    chart, x,
    scale: (y, text) => svg(chart, "text", { x: edge - 4, y: y + 3, "text-anchor": "end" }, text),
    round(step, number) {
      chart.prepend(svg(chart, "line", { x1: x(step), x2: x(step), y1: 2, y2: height - 12 }));
      if (number && x(step) < width - 16) svg(chart, "text", { x: x(step) + 2, y: height - 2 }, `R${number}`);
    },
    point(step) {
      now.toggleAttribute("hidden", step < 0);
      for (const end of ["x1", "x2"]) now.setAttribute(end, x(step));
    },
  };
}

let charts = [];
function showCharts(line) {
  const panel = emptied("charts");
  charts = game.measures.map(([measure, name]) => {
    const most = line.reduce((top, node) => Math.max(top, ...node.status.measures[measure]), 1), heading = html(panel, "h2", {}, name);
    const figures = SIDES.map((side) => html(heading, "b", { class: side }));
    const { chart, x, scale, round, point } = stepChart(panel, line.length, 100, (step) => jump(line[step]));
    scale(7, most);
    scale(86, 0);
    for (const [first] of runs(line, (node) => chapterOf(node).round)) round(line.indexOf(first), chapterOf(first).round);
    SIDES.forEach((side, s) => {
      const values = line.map((node, step) => [x(step), 86 + s - (80 * node.status.measures[measure][s]) / most]);
      svg(chart, "polyline", { class: side, points: points(values) });
    });
    return (at) => {
      point(line.indexOf(at));
      figures.forEach((figure, s) => (figure.textContent = at.status.measures[measure][s]));
    };
  });
}

function showSheet(at) {
  const panel = emptied("sheet"), { finished } = at.status;
  html(panel, "h2", {}, finished ? "Final score" : "The score at this moment");
  if (!at.sheet.length) return html(panel, "p", {}, "Nothing has been scored yet.");
  const sheet = html(panel, "table"), totals = SIDES.map((side) => game.names[side]);
  const end = at.sheet[0].length - 2, ended = at.sheet.slice(1).some((row) => row[end]);
  at.sheet.forEach((row, i) => {
    const side = row[0] === totals[0] ? SIDES[SIDES.length - totals.length] : "", tr = html(sheet, "tr", { class: side });
    if (side) totals.shift();
    for (const cell of row.filter((_, column) => column !== end || ended)) html(tr, i ? "td" : "th", {}, cell);
  });
}

function showUnits(at) {
  const panel = emptied("units"), pieces = [...at.poses.keys()];
  for (const side of SIDES) {
    html(panel, "h2", { class: side }, game.names[side]);
    game.units.forEach((unit, index) => {
      if (unit.side !== side || !unit.name) return;
      const own = pieces.filter((piece) => game.pieces[piece].unit === index), row = html(panel, "button", { class: side });
      html(row, "b", {}, unit.monogram);
      html(row, "span", {}, unit.name);
      html(row, "small", {}, own.length ? `×${own.length}` : "off the table");
      row.disabled = !own.length;
      row.onclick = () => pick(own[0]);
    });
  }
}
