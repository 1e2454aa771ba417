"""Someone with the web replay open in a browser."""

import json

DESKTOP, UPRIGHT, SIDEWAYS = (1366, 768), (390, 720), (640, 320)
# Frames, 50 ms apart, and timers come when asked for, so that nothing depends on the machine's speed.
SET_UP = """(() => {
  const waiting = new Map(), timers = new Map();
  let now = 0, count = 0;
  window.errors = [];
  window.addEventListener("error", (event) => window.errors.push(event.message));
  window.requestAnimationFrame = (run) => (waiting.set(++count, run), count);
  window.cancelAnimationFrame = (number) => waiting.delete(number);
  window.setTimeout = (run) => (timers.set(++count, run), count);
  window.clearTimeout = (number) => timers.delete(number);
  window.runTimers = () => [...timers].forEach(([number, run]) => timers.delete(number) && run());
  window.runFrames = (frames) => {
    for (; frames-- && waiting.size; now += 50) {
      for (const [number, run] of [...waiting]) waiting.delete(number) && run(now);
    }
  };
})()"""


class Reader:
    def __init__(self, browser):
        self.browser, self.key, self.run = browser, browser.key, browser.run

    def open(self, url, size=UPRIGHT):
        self.browser.load("about:blank")
        self.browser.resize(*size)
        self.browser.load(url)
        self.run(SET_UP)
        assert self.run("[innerWidth, innerHeight]") == list(size)

    def frames(self, count=9999):
        self.run(f"window.runFrames({count})")

    def each(self, selector, value):
        return self.run(f"[...document.querySelectorAll({json.dumps(selector)})].map((e) => {value})")

    def texts(self, selector):
        return self.each(selector, "e.textContent")

    def text(self, selector):
        (only,) = self.texts(selector)
        return only

    def boxes(self, selector):
        """Left, top, right and bottom, in pixels."""
        return self.each(
            selector,
            "(({ left, top, right, bottom }) => [left, top, right, bottom])(e.getBoundingClientRect())",
        )

    def middle(self, selector):
        left, top, right, bottom = self.boxes(selector)[0]
        return (left + right) / 2, (top + bottom) / 2

    def spots(self, layer):
        return self.each(f"{layer} > g", r"e.getAttribute('transform').match(/[\d.]+/g).map(Number)")

    def shows(self, selector, within="body"):
        """Whether it is all on the screen, and inside that."""
        left, top, right, bottom = self.boxes(selector)[0]
        first, highest, last, lowest = self.boxes(within)[0]
        return first - 1 <= left < right <= last + 1 and highest - 1 <= top < bottom <= lowest + 1

    def press(self, *selectors):
        for selector in selectors:
            self.run(f"document.querySelector({json.dumps(selector)}).scrollIntoView({{ block: 'nearest' }})")
            self.browser.click(*self.middle(selector))

    def go(self, index):
        """As by typing it into the address. The page's timers fall due just before it hears of that."""
        changed = "window.addEventListener('hashchange', () => done())"
        self.run(f"new Promise((done) => ({changed}, (location.hash = '#{index}'), window.runTimers()))")

    def address(self):
        """Once it has caught up."""
        return self.run("window.runTimers(), location.href")
