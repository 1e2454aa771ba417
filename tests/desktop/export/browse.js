// Uses the replay as a reader would, and leaves what it saw in the page for the test to read.
(async () => {
  const seen = { errors: [] }, one = (selector) => document.querySelector(selector);
  const all = (selector) => [...document.querySelectorAll(selector)];
  addEventListener("error", (event) => seen.errors.push(event.message));
  // Frames come when asked for, 50 ms apart, so that nothing depends on the machine's speed.
  let waiting = null, now = 0;
  window.requestAnimationFrame = (run) => (waiting = run);
  window.cancelAnimationFrame = () => (waiting = null);
  const frames = (count) => {
    for (let run; count-- && (run = waiting); run((now += 50))) waiting = null;
  };
  const key = (name) => dispatchEvent(new KeyboardEvent("keydown", { key: name }));
  const spots = (layer) => all(`${layer} > g`).map((piece) => piece.getAttribute("transform").match(/[\d.]+/g).map(Number));
  const scrub = (step) => ((one("#scrub").value = step), one("#scrub").dispatchEvent(new Event("input")));
  const press = (text) => all("button").find((button) => button.textContent.includes(text)).click();

  seen.start = spots("#pieces");
  const texts = (selector) => all(selector).map((each) => each.textContent);
  Object.assign(seen, { monograms: texts(".monogram"), key: texts("#units b") });
  scrub(1);
  one("#on").click();
  frames(9);
  seen.halfway = spots("#pieces");
  frames(99);
  Object.assign(seen, { moved: spots("#pieces"), note: one("#note").textContent, circles: all("[data-mark=circle]").length });
  scrub(4);
  Object.assign(seen, { dice: all("#dice i").map((die) => die.textContent + die.className), fallen: spots("#faded") });
  scrub(1);
  press("Go north");
  frames(99);
  seen.variation = spots("#pieces");
  key("End");
  seen.variationScore = one("#defender-vp").textContent;
  press("Leave");
  one("#picture").click();
  seen.picture = all("[data-mark=arrow]").length;
  one("#picture").click();
  key("Home");
  one("#play").click();
  frames(9999);
  Object.assign(seen, { score: one("#attacker-vp").textContent, held: one("#objectives > g").getAttribute("class") });
  Object.assign(seen, { text: one("#text").textContent, lastNote: one("#note").textContent, title: document.title });
  Object.assign(seen, { injected: all("img").length, width: innerWidth, pageWidth: document.documentElement.scrollWidth });
  seen.terrains = [...all(".terrain")].map((drawn) => getComputedStyle(drawn).display !== "none");
  seen.fetched = performance.getEntriesByType("resource").length;
  parent.postMessage(JSON.stringify(seen), "*");
})().catch((error) => parent.postMessage(JSON.stringify({ errors: [error.stack] }), "*"));
