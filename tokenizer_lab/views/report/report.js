// Moves through the report's steps, and shows the frame that Python prepared for each slider position.

const { steps, scale } = JSON.parse(document.querySelector("[type='application/json']").textContent);
const pages = [...document.querySelectorAll(".step, #appendix")];
const [back, ...stops] = document.querySelectorAll("nav button"), next = stops.pop();
const SWIPE_PIXELS = 60;
let current = 0, swipe = null;

function showBars(root, frame, isMoving) {
  root.rows ??= frame.bars.map(([name]) => {
    const row = root.appendChild(element("div", { className: "row", innerHTML: BAR }));
    row.prepend(element("span", { textContent: name, title: name }));
    return [name, row];
  });
  drawBars(root, root.rows, frame, frame.scale ?? scale, isMoving);
}

function showSquares(root, vocabularies) {
  root.replaceChildren(...vocabularies.map(([title, parts]) => {
    const [squares, key] = ["squares", "legend"].map((className) => element("div", { className }));
    parts.forEach(([label, count], index) => {
      const className = index + 1 < parts.length ? `owner${index}` : "";
      squares.append(...Array.from({ length: count }, () => element("i", { className })));
      key.appendChild(element("span", { textContent: label })).prepend(element("i", { className }));
    });
    const figure = element("figure");
    figure.append(element("b", { textContent: title }), squares, key);
    return figure;
  }));
}

function follow(id, show) {
  const step = document.getElementById(id), find = (selector) => step.querySelector(selector);
  if (!step) return;
  const slider = find("input"), move = (isMoving) => {
    const frame = steps[id].frames[slider.value];
    find("label b").textContent = slider.ariaValueText = isolated(frame.label);
    show(find, frame, isMoving);
  };
  slider.oninput = () => move(true);
  slider.onpointerup = () => setTimeout(() => slider.blur()); // Without the focus, arrow keys turn the page again.
  move(false);
}

function go(index) {
  current = Math.min(Math.max(index, 0), pages.length - 1);
  pages.forEach((page, at) => page.classList.toggle("away", at !== current));
  stops.forEach((stop, at) => (stop.ariaCurrent = at === current));
  [back.disabled, next.disabled] = [!current, current + 1 === pages.length];
  if (window === top) history.replaceState(null, "", `#${current + 1}`);
  scrollTo(0, 0);
}

for (const root of document.querySelectorAll("[data-bars]")) showBars(root, steps[root.dataset.bars]);
showSquares(document.querySelector("#slots .vocabularies"), steps.slots.squares);
follow("share", (find, frame, isMoving) => {
  find("h1").textContent = isolated(frame.title);
  showSquares(find(".vocabularies"), frame.squares);
  showBars(find(".bars"), frame, isMoving);
  find(".sentence b").textContent = isolated(frame.sentence.label);
  find(".sentence .quiet").textContent = isolated(frame.sentence.was);
  find(".tokens").outerHTML = frame.sentence.html; // Python escaped it.
});
follow("traffic", (find, { result, point }) => {
  const points = steps.traffic.frames.map((frame) => frame.point);
  const most = Math.max(...points.map(([, change]) => Math.abs(change)), 1e-9);
  const place = ([share, change]) => [100 * share, 50 - (45 * change) / most];
  for (const [tone, side] of [["worse", Math.max], ["better", Math.min]]) {
    const edge = points.map(([share, change]) => place([share, side(change, 0)]));
    find(`.${tone}`).setAttribute("points", ["0,50", ...edge, "100,50"].join(" "));
  }
  [find(".plot i").style.left, find(".plot i").style.top] = place(point).map((at) => `${at}%`);
  find(".result").textContent = isolated(result);
});

back.onclick = () => go(current - 1);
next.onclick = () => go(current + 1);
stops.forEach((stop, at) => (stop.onclick = () => go(at)));
onkeydown = ({ key, target, altKey, ctrlKey, metaKey }) => {
  if (key === "Escape") parent.postMessage("close the report", "*");
  const isStep = current + 1 < pages.length && target.tagName !== "BUTTON";
  const by = { ArrowRight: 1, ArrowLeft: -1, ...(isStep && { " ": 1, PageDown: 1, PageUp: -1, ArrowDown: 1, ArrowUp: -1 }) }[key];
  if (by && target.type !== "range" && !(altKey || ctrlKey || metaKey)) return go(current + by), false;
};
for (const step of document.querySelectorAll(".step")) {
  const isFree = (event) => !event.target.closest("label") && getSelection().isCollapsed;
  step.onclick = (event) => isFree(event) && go(current + (event.clientX < innerWidth / 5 ? -1 : 1));
  step.addEventListener("touchstart", (event) => (swipe = isFree(event) ? event.touches[0] : null));
  step.addEventListener("touchend", ({ changedTouches: [end] }) => {
    const [across, down] = swipe ? [end.clientX - swipe.clientX, end.clientY - swipe.clientY] : [0, 0];
    if (Math.abs(across) > Math.max(SWIPE_PIXELS, Math.abs(down))) go(current - Math.sign(across));
  });
}
document.querySelector("nav").hidden = false;
(onhashchange = () => go((parseInt(location.hash.slice(1)) || 1) - 1))();
focus();
