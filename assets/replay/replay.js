// Walks the game's tree. Nodes come parents first, and a node's first child is its main line.
const nodes = game.nodes;
nodes.forEach((node, index) => {
  const parent = nodes[node.parent];
  Object.assign(node, { index, children: [], poses: parent ? parent.poses : new Map() });
  for (const key of ["status", "control", "states", "pins"]) node[key] ??= parent[key];
  if (parent) parent.children.push(node);
  if (!node.changes) return;
  node.poses = new Map(node.poses);
  for (const [piece, pose] of node.changes) pose ? node.poses.set(piece, pose) : node.poses.delete(piece);
});

let at = nodes[0], line = [], playing = false, pictured = false, animation = 0;

function lineThrough(node) {
  const made = [];
  for (let each = node; each; each = nodes[each.parent]) made.push(each);
  made.reverse();
  for (let each = node.children[0]; each; each = each.children[0]) made.push(each);
  return made;
}

// The line cut wherever `key` changes.
function runs(key) {
  const found = [];
  line.forEach((node, i) => (i && key(node) === key(line[i - 1]) ? found[found.length - 1].push(node) : found.push([node])));
  return found;
}
const phases = () => runs((node) => node.chapter);
const chapterOf = (node) => game.chapters[node.chapter];
const last = (list) => list[list.length - 1];
const forkName = (node) => node.name || node.text;

function frame(progress) {
  const before = nodes[at.parent] || at, eased = progress * progress * (3 - 2 * progress), late = Math.max(0, 2 * progress - 1);
  const poses = new Map(at.poses), trails = [], faded = [], bends = new Map(at.bends);
  for (const [piece, pose] of at.changes || []) {
    const was = before.poses.get(piece);
    if (was && !pose) faded.push([piece, was]);
    if (!was || !pose) continue;
    const path = travelled([was, ...(bends.get(piece) || []), pose], eased), [x, y] = last(path);
    const turn = ((((pose[2] - was[2]) % 360) + 540) % 360) - 180;
    poses.set(piece, [x, y, was[2] + turn * eased, pose[3], (late ? pose : was)[4]]);
    trails.push([piece, path]);
  }
  const arrows = (at.arrows || []).map((arrow) => ({ ...arrow, points: travelled(arrow.points, Math.min(1, 2.5 * progress + 0.01)) }));
  const marks = [...arrows, ...(progress === 1 ? [...at.pins, ...(at.marks || [])] : [])];
  return { poses, trails, faded, marks, involved: at.involved, opacity: mix(1, game.ghost, late), control: (late ? at : before).control, states: at.states };
}

function draw(progress = 1) {
  const picture = pictured && at.picture;
  drawTable(picture ? { poses: at.poses, control: at.control, states: at.states, opacity: game.ghost, ...picture } : frame(progress));
}

function showLine() {
  const turns = emptied("turns"), log = emptied("log");
  byId("scrub").max = line.length - 1;
  for (const turn of runs((node) => `${chapterOf(node).round} ${chapterOf(node).side}`)) {
    const { round, side } = chapterOf(turn[0]);
    html(turns, "div", { class: side || "", style: `flex:${turn.length} 0 0` }, round ? `R${round}` : "");
  }
  line.forEach((node, step) => {
    const left = `left:${(100 * (step + 0.5)) / line.length}%`;
    if (node.note) html(turns, "i", { style: left });
    if (node.children.length > 1) html(turns, "i", { style: left, class: "fork" });
  });
  for (const phase of phases()) {
    html(log, "h2", { class: chapterOf(phase[0]).side || "" }, chapterOf(phase[0]).title);
    for (const node of phase) {
      const link = html(log, "a", { href: `#${node.index}`, id: `log-${node.index}` }, node.text);
      if (node.details) html(link, "small", {}, node.details);
      if (node.note) html(link, "p", { class: "note" }, node.note);
      for (const other of nodes[node.parent]?.children || []) {
        if (other !== node) html(log, "a", { href: `#${other.index}`, class: "variation" }, `↳ ${forkName(other)}`);
      }
    }
  }
  showCharts();
  const rows = last(line).sheet || [], table = html(emptied("sheet"), "table");
  rows.forEach((row, i) => {
    const tr = html(table, "tr", { class: SIDES.find((side) => game.names[side] === row[0]) || "" });
    for (const cell of row) html(tr, i ? "td" : "th", {}, cell);
  });
  document.querySelector('[data-tab="sheet"]').hidden = !rows.length;
}

const chartX = (step) => 30 + (300 * step) / Math.max(1, line.length - 1);
function showCharts() {
  const charts = emptied("charts");
  game.measures.forEach(([measure, name]) => {
    const most = line.reduce((top, node) => Math.max(top, ...node.status.measures[measure]), 1);
    html(charts, "h2", {}, name);
    const chart = svg(charts, "svg", { viewBox: "0 0 336 100" });
    svg(chart, "text", { x: 26, y: 10, "text-anchor": "end" }, most);
    svg(chart, "text", { x: 26, y: 88, "text-anchor": "end" }, 0);
    for (const [first] of runs((node) => chapterOf(node).round)) {
      const x = chartX(line.indexOf(first));
      svg(chart, "line", { x1: x, x2: x, y1: 4, y2: 88 });
      if (chapterOf(first).round && x < 320) svg(chart, "text", { x: x + 2, y: 98 }, `R${chapterOf(first).round}`);
    }
    SIDES.forEach((side, s) => {
      const values = line.map((node, step) => [chartX(step), 86 + s - (80 * node.status.measures[measure][s]) / most]);
      svg(chart, "polyline", { class: side, points: points(values) });
    });
    svg(chart, "line", { class: "now", y1: 4, y2: 88 });
    chart.onclick = (event) => {
      const box = chart.getBoundingClientRect(), share = (((event.clientX - box.left) * 336) / box.width - 30) / 300;
      jump(line[Math.round(Math.max(0, Math.min(1, share)) * (line.length - 1))]);
    };
  });
}

function showMoment() {
  const { measures, cp, finished } = at.status, { round, side, phase } = chapterOf(at), step = line.indexOf(at);
  SIDES.forEach((each, s) => {
    byId(`${each}-vp`).textContent = at.status.scored ? measures[0][s] : "";
    byId(`${each}-cp`).textContent = cp ? `${cp[s]} CP` : "";
  });
  byId("when").textContent = finished ? "The battle is over" : round ? `Round ${round}\n${phase}` : phase;
  byId("when").className = (!finished && side) || "";
  byId("text").textContent = pictured ? chapterOf(at).title : at.text;
  byId("outcome").textContent = (!pictured && at.outcome) || "";
  byId("note").textContent = at.note || "";
  byId("conflicts").textContent = (at.conflicts || []).join("\n");
  const dice = emptied("dice");
  for (const [heading, faces, missed] of (!pictured && at.rolls) || []) {
    const row = html(dice, "div");
    html(row, "span", {}, heading);
    faces.forEach((face, i) => html(row, "i", missed[i] ? { class: "miss" } : {}, face));
  }
  const lines = emptied("lines"), fork = line.slice(1, step + 1).reverse().find((node) => nodes[node.parent].children[0] !== node);
  const instead = fork === at ? [] : nodes[at.parent]?.children || [];
  for (const other of [...instead, ...at.children].filter((node) => !line.includes(node))) {
    html(lines, "button", {}, `↳ ${forkName(other)}`).onclick = () => jump(other, true);
  }
  if (fork) html(lines, "button", {}, `↩ Leave “${forkName(fork)}”`).onclick = () => jump(nodes[fork.parent].children[0]);
  byId("scrub").value = step;
  for (const now of document.querySelectorAll("#charts .now")) for (const end of ["x1", "x2"]) now.setAttribute(end, chartX(step));
  document.querySelector("[aria-current]")?.removeAttribute("aria-current");
  const entry = byId(`log-${at.index}`), log = byId("log");
  entry.setAttribute("aria-current", "true");
  if (entry.offsetTop < log.scrollTop || entry.offsetTop + entry.offsetHeight > log.scrollTop + log.clientHeight) {
    log.scrollTop = entry.offsetTop - log.clientHeight / 3;
  }
}

function go(node, animated = false) {
  cancelAnimationFrame(animation);
  at = node;
  if (!line.includes(at)) {
    line = lineThrough(at);
    showLine();
  }
  if (pictured) at = last(phases().find((phase) => phase.includes(at)));
  showMoment();
  if (!animated) return draw();
  const seconds = at.seconds / byId("speed").value;
  const pause = (pictured ? 1.5 : 0.15) / byId("speed").value + (at.note ? Math.min(5, 1 + at.note.length / 30) : 0);
  let started;
  const tick = (time) => {
    const passed = (time - (started ??= time)) / 1000;
    draw(Math.min(1, passed / seconds));
    if (passed < seconds + (playing ? pause : 0)) animation = requestAnimationFrame(tick);
    else if (playing) at === last(line) ? setPlaying(false) : go(line[line.indexOf(at) + 1], true);
  };
  animation = requestAnimationFrame(tick);
}

function setPlaying(on) {
  playing = on;
  byId("play").setAttribute("aria-pressed", on);
}

function jump(node, animated = false) {
  setPlaying(false);
  go(node || at, animated && Boolean(node));
}

function stepPhase(by) {
  const all = phases(), now = all.findIndex((phase) => phase.includes(at));
  const phase = by < 0 && !pictured && at !== all[now][0] ? all[now] : all[now + by];
  jump(phase ? phase[0] : by > 0 ? last(line) : line[0]);
}

// Switches to a neighbouring line at the nearest fork, at or before this moment.
function switchLine(by) {
  const fork = line.slice(1, line.indexOf(at) + 2).reverse().find((node) => nodes[node.parent].children.length > 1);
  const choices = fork ? nodes[fork.parent].children : [];
  jump(choices[choices.indexOf(fork) + by]);
}

const controls = {
  back: () => (pictured ? stepPhase(-1) : jump(nodes[at.parent])),
  on: () => jump(line[line.indexOf(at) + 1], true),
  "back-phase": () => stepPhase(-1),
  "on-phase": () => stepPhase(1),
  play() {
    if (playing) return jump(at);
    setPlaying(true);
    go(line[line.indexOf(at) + 1] || line[0], true);
  },
  picture() {
    pictured = !pictured;
    byId("picture").setAttribute("aria-pressed", pictured);
    jump(at);
  },
};
for (const [id, act] of Object.entries(controls)) byId(id).onclick = act;
byId("scrub").oninput = (event) => jump(line[event.target.value]);
byId("log").onclick = (event) => {
  const link = event.target.closest("a");
  if (!link) return;
  event.preventDefault();
  jump(nodes[link.hash.slice(1)], true);
};
byId("pieces").onclick = (event) => {
  const piece = event.target.closest("[data-piece]");
  if (piece) byId("outcome").textContent = piece.querySelector("title").textContent;
};
byId("tabs").onclick = (event) => {
  if (!event.target.dataset.tab) return;
  for (const tab of byId("tabs").children) {
    tab.setAttribute("aria-pressed", tab === event.target);
    byId(tab.dataset.tab).hidden = tab !== event.target;
  }
};
addEventListener("keydown", (event) => {
  const act = {
    ArrowLeft: controls[event.shiftKey ? "back-phase" : "back"],
    ArrowRight: controls[event.shiftKey ? "on-phase" : "on"],
    ArrowUp: () => switchLine(-1),
    ArrowDown: () => switchLine(1),
    Home: () => jump(line[0]),
    End: () => jump(last(line)),
    " ": event.target.tagName !== "BUTTON" && controls.play,
    p: controls.picture,
  }[event.key];
  if (!act || event.ctrlKey || event.metaKey || event.altKey || event.target.tagName === "SELECT") return;
  event.preventDefault();
  act();
});
addEventListener("resize", () => draw());
const linked = () => nodes[Number(location.hash.slice(1))] || nodes[0];
addEventListener("hashchange", () => jump(linked()));

for (const side of SIDES) byId(`${side}-name`).textContent = game.names[side];
byId("title").textContent = game.title;
byId("credit").textContent = game.credit && `· ${game.credit}`;
go(linked());
