// Which part of the table shows: zooming, panning and tapping.
const NEAREST = 8, TAP = 8;
const table = byId("table"), [left, upper, wide, deep] = table.getAttribute("viewBox").split(" ").map(Number);
// `x` and `y` are the middle, `across` and `down` half the size, all in inches, and `scale` is pixels to the inch.
const view = { x: 0, y: 0, zoom: 1 };
byId("stage").style.setProperty("--shape", wide / deep);

function look(x = view.x, y = view.y, zoom = view.zoom) {
  const { width, height } = table.getBoundingClientRect();
  view.zoom = between(1, zoom, NEAREST);
  view.scale = view.zoom * Math.min(width / wide, height / deep) || 10;
  Object.assign(view, { across: width / view.scale / 2, down: height / view.scale / 2 });
  const within = (value, start, length, half) => (2 * half >= length ? start + length / 2 : between(start + half, value, start + length - half));
  Object.assign(view, { x: within(x, left, wide, view.across), y: within(y, upper, deep, view.down) });
  table.setAttribute("viewBox", `${view.x - view.across} ${view.y - view.down} ${2 * view.across} ${2 * view.down}`);
  byId("nearness").textContent = view.zoom < 4 ? "+" : "−";
}

const inches = (pixels) => pixels / view.scale;
const inView = ({ x, y }) => Math.abs(x - view.x) <= view.across && Math.abs(y - view.y) <= view.down;

function spotUnder({ clientX, clientY }) {
  const box = table.getBoundingClientRect();
  return { x: view.x - view.across + inches(clientX - box.left), y: view.y - view.down + inches(clientY - box.top) };
}

// The spot stays where it is on the screen.
function zoomAbout({ x, y }, factor) {
  const zoom = between(1, view.zoom * factor, NEAREST);
  look(mix(x, view.x, view.zoom / zoom), mix(y, view.y, view.zoom / zoom), zoom);
}

function middleOf(spots) {
  const middle = (values) => (Math.min(...values) + Math.max(...values)) / 2;
  return { x: middle(spots.map(({ x }) => x)), y: middle(spots.map(({ y }) => y)) };
}

// If these do not all show, goes to them, or to the first where they cannot all fit.
function bringIntoView(spots) {
  if (spots.every(inView)) return;
  const { x, y } = middleOf(spots);
  look(x, y);
  if (!spots.every(inView)) look(between(spots[0].x - 0.7 * view.across, x, spots[0].x + 0.7 * view.across), between(spots[0].y - 0.7 * view.down, y, spots[0].y + 0.7 * view.down));
}

function followPointers(moved, tapped) {
  const fingers = new Map();
  let travel = 0;
  const grip = () => {
    const [a, b = a] = fingers.values();
    return { clientX: mix(a.clientX, b.clientX, 0.5), clientY: mix(a.clientY, b.clientY, 0.5), spread: Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY) };
  };
  const hold = ({ pointerId, clientX, clientY }) => fingers.set(pointerId, { clientX, clientY });
  table.onpointerdown = (event) => {
    if (event.button) return;
    travel = fingers.size ? Infinity : 0;
    hold(event);
    // What lies under a finger is drawn afresh as it moves, so the table itself must hold on to it.
    table.setPointerCapture(event.pointerId);
  };
  table.onpointermove = (event) => {
    if (!fingers.has(event.pointerId)) return;
    const was = grip(), now = (hold(event), grip()), [across, down] = [now.clientX - was.clientX, now.clientY - was.clientY];
    travel += Math.hypot(across, down);
    if (was.spread && now.spread) zoomAbout(spotUnder(was), now.spread / was.spread);
    look(view.x - inches(across), view.y - inches(down));
    moved();
  };
  table.onpointerup = (event) => fingers.delete(event.pointerId) && travel < TAP && tapped(spotUnder(event));
  table.onpointercancel = (event) => fingers.delete(event.pointerId);
  table.ondblclick = (event) => (zoomAbout(spotUnder(event), view.zoom < 4 ? 2 : 0), moved());
  table.addEventListener("wheel", (event) => {
    event.preventDefault();
    // A pinch on a touchpad comes as small turns of the wheel, with Ctrl.
    zoomAbout(spotUnder(event), Math.exp(between(-0.4, -event.deltaY * (event.ctrlKey ? 0.01 : 0.002), 0.4)));
    moved();
  }, { passive: false });
}
