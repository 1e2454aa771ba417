// The moment on show, and the buttons, keys and address that change it.
const SPEEDS = [0.5, 1, 2, 4, 8];
let at = nodes[0], line = [], mistake, tab, speed = 1, playing = false, pictured = false;
let progress = 1, animation = 0, redrawing = 0, addressing = 0;

const phaseOf = (node) => runs(line, phaseKey).find((phase) => phase.includes(node));

function frame() {
  const now = pictured ? picture(phaseOf(at)) : motion(at, progress);
  return mistake ? withBetter(now, mistake) : now;
}
const draw = () => drawTable(frame());
const drawSoon = () => (redrawing ||= requestAnimationFrame(() => ((redrawing = 0), draw())));

// The models that this moment is about, the acting unit's first.
function actors() {
  const { poses, faded = [], ghosts = [], involved = [] } = frame(), bases = basesOf([...poses, ...faded]);
  return [...involved.flatMap((unit) => bases.filter((base) => base.unit === unit)), ...basesOf(ghosts)];
}

function pick(piece) {
  drawn.picked = piece;
  bringIntoView(drawn.bases.filter((base) => base.index === piece));
  draw();
}

function showTab(name) {
  tab = name;
  for (const button of byId("tabs").children) {
    button.setAttribute("aria-pressed", button.dataset.tab === tab);
    byId(button.dataset.tab).hidden = button.dataset.tab !== tab;
  }
  byId("caption").hidden = tab === "log";
  if (byId("moment")) revealEntry();
}

function showMoment() {
  const { measures, cp, finished, scored } = at.status, { round, side, phase, title } = chapterOf(at);
  SIDES.forEach((each, s) => {
    byId(`${each}-vp`).textContent = scored ? measures[0][s] : "";
    byId(`${each}-cp`).textContent = cp ? `${cp[s]} CP` : "";
  });
  byId("when").textContent = finished ? "The battle\nis over" : round ? `Round ${round}\n${phase}` : phase;
  byId("when").className = (!finished && side) || "";
  byId("caption").textContent = pictured ? title : at.text;
  byId("variation").hidden = !at.fork;
  byId("variation-name").textContent = at.fork ? `Variation: ${forkName(at.fork)}` : "";
  byId("stage").classList.toggle("varied", Boolean(at.fork));
  byId("picture").setAttribute("aria-pressed", pictured);
  byId("scrub").value = line.indexOf(at);
  openEntry(line, at, pictured && phaseOf(at));
  for (const follow of charts) follow(at);
  showSheet(at);
  showUnits(at);
  followDebrief(at, mistake);
}

// A line is always the one through the moment on show, so going back past a fork leaves its variation.
function go(node, { animated = false, better, keepLine = false } = {}) {
  cancelAnimationFrame(animation);
  const through = keepLine ? line : lineThrough(node);
  if (last(through) !== last(line)) {
    line = through;
    for (const show of [showTrack, showLog, showCharts]) show(line);
  }
  [at, mistake, progress, drawn.picked] = [pictured ? last(phaseOf(node)) : node, better, 1, undefined];
  showMoment();
  if (view.zoom > 1) bringIntoView(actors());
  if (animated) animate();
  else draw();
}

function animate() {
  const words = (pictured ? phaseOf(at) : [at]).map((node) => node.note || "").join("");
  const seconds = at.seconds / speed, pause = ((pictured ? 1.5 : 0.15) + (words ? Math.min(30, 1 + words.length / 20) : 0)) / speed;
  let started;
  const tick = (time) => {
    const first = started === undefined, passed = (time - (started ??= time)) / 1000;
    if (first || progress < 1) {
      progress = pictured ? 1 : Math.min(1, passed / seconds);
      draw();
    }
    if (passed < seconds + (playing ? pause : 0)) animation = requestAnimationFrame(tick);
    else if (playing && at === last(line)) setPlaying(false);
    else if (playing) visit(line[line.indexOf(at) + 1], { animated: true });
  };
  animation = requestAnimationFrame(tick);
}

// Browsers refuse to have the address changed many times a second.
function visit(node, how) {
  go(node, how);
  const before = location.hash;
  addressing ||= setTimeout(() => {
    addressing = 0;
    // The reader has changed it, and the browser has yet to tell us.
    if (location.hash !== before) return;
    history.replaceState(null, "", `#${at.index}${pictured ? "&arrows" : ""}${mistake ? `&mistake=${mistakes.indexOf(mistake)}` : ""}`);
  }, 350);
}

// What an address such as "#12&arrows" or "#12&mistake=0" asks for.
function asked(hash) {
  const more = new URLSearchParams(hash), better = mistakes[Number(more.get("mistake") ?? NaN)];
  return { node: nodes[better?.node ?? parseInt(hash.slice(1))], better, arrows: more.has("arrows") };
}

function followAddress() {
  clearTimeout(addressing);
  addressing = 0;
  const { node, better, arrows } = asked(location.hash);
  pictured = arrows;
  setPlaying(false);
  showTab(debrief && (better || !node) ? "debrief" : "log");
  go(node || nodes[0], { better });
}

function setPlaying(on) {
  playing = on;
  byId("play").setAttribute("aria-pressed", on);
}

function jump(node, how) {
  setPlaying(false);
  visit(node || at, node && how);
}

// To the next or the last start of a phase or a turn, or with Arrows to the first phase of one.
function skip(key, by) {
  const here = line.indexOf(pictured ? phaseOf(at)[0] : at), starts = runs(line, key).map(([first]) => first);
  jump(by > 0 ? starts.find((node) => line.indexOf(node) > here) || last(line) : last(starts.filter((node) => line.indexOf(node) < here)));
}

// Switches to a neighbouring line at the nearest fork, at or before this moment.
function switchLine(by) {
  const fork = line.slice(1, line.indexOf(at) + 2).reverse().find((node) => nodes[node.parent].children.length > 1);
  const choices = fork ? nodes[fork.parent].children : [];
  jump(choices[choices.indexOf(fork) + by]);
}

function setSpeed(to = speed) {
  speed = to;
  byId("pace").textContent = speed < 1 ? "½×" : `${speed}×`;
}

function zoomBy(factor) {
  const about = drawn.bases.filter((base) => base.index === drawn.picked);
  look(view.x, view.y, view.zoom * factor);
  bringIntoView(about.length ? about : actors());
  draw();
}

const controls = {
  back: () => (pictured ? skip(phaseKey, -1) : jump(nodes[at.parent])),
  on: () => jump(line[line.indexOf(at) + 1], { animated: true }),
  "back-phase": () => skip(phaseKey, -1),
  "on-phase": () => skip(phaseKey, 1),
  "back-turn": () => skip(turnKey, -1),
  "on-turn": () => skip(turnKey, 1),
  play() {
    if (playing) return jump(at);
    if (tab === "debrief") showTab("log");
    setPlaying(true);
    visit(line[line.indexOf(at) + 1] || line[0], { animated: true });
  },
  picture() {
    pictured = !pictured;
    jump(at);
  },
  speed: () => setSpeed(SPEEDS[(SPEEDS.indexOf(speed) + 1) % SPEEDS.length]),
  zoom: () => zoomBy(view.zoom < 4 ? 2 : 0),
  leave: () => jump(nodes[at.departure.parent].children[0]),
  caption: () => showTab("log"),
};
for (const [id, act] of Object.entries(controls)) byId(id).onclick = act;
// The track keeps its line for as long as it is held.
byId("scrub").oninput = (event) => jump(line[event.target.value], { keepLine: true });
byId("scrub").onchange = () => jump(at);
byId("tabs").onclick = (event) => event.target.dataset.tab && showTab(event.target.dataset.tab);
document.querySelector("aside").onclick = (event) => {
  const target = event.target.closest('a[href^="#"]');
  if (!target) return;
  event.preventDefault();
  const { node, better } = asked(target.hash);
  pictured &&= !better;
  jump(node, { animated: !better, better });
};
followPointers(drawSoon, (spot) => pick(pieceAt(spot)));

const KEYS = {
  ArrowUp: () => switchLine(-1),
  ArrowDown: () => switchLine(1),
  Home: () => jump(line[0]),
  End: () => jump(last(line)),
  " ": controls.play,
  k: controls.play,
  p: controls.picture,
  ",": () => setSpeed(SPEEDS[SPEEDS.indexOf(speed) - 1]),
  ".": () => setSpeed(SPEEDS[SPEEDS.indexOf(speed) + 1]),
  "+": () => zoomBy(1.5),
  "=": () => zoomBy(1.5),
  "-": () => zoomBy(1 / 1.5),
  0: () => zoomBy(0),
};
addEventListener("keydown", (event) => {
  const way = { ArrowLeft: "back", ArrowRight: "on" }[event.key];
  const act = way ? controls[way + (event.ctrlKey ? "-turn" : event.shiftKey ? "-phase" : "")] : !event.ctrlKey && KEYS[event.key];
  if (!act || event.metaKey || event.altKey) return;
  event.preventDefault();
  act();
});
// A button that has the focus is pressed as Space comes up.
addEventListener("keyup", (event) => event.key === " " && event.preventDefault());
addEventListener("hashchange", followAddress);
addEventListener("resize", () => {
  look();
  showCharts(line);
  showDebrief();
  showMoment();
  draw();
});

for (const side of SIDES) byId(`${side}-name`).textContent = game.names[side];
byId("title").textContent = game.title;
byId("credit").textContent = game.credit && `Layout: ${game.credit}.`;
document.querySelector('[data-tab="debrief"]').hidden = !debrief;
document.querySelector('[data-tab="sheet"]').hidden = !nodes.some((node) => node.sheet.length);
look();
showDebrief();
followAddress();
