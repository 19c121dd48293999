// A bar for each corpus, as the desk and the report both draw them. `desk_frames.py` makes the data.
// deno-lint-ignore-file no-unused-vars -- The script that follows this one uses these names.

const BAR = `<div class="track"><div class="bar"></div><div class="mark"></div><div class="ahead"></div><div class="limits"></div></div><output></output>`;

const byName = (rows = []) => new Map(rows.map(([name, ...rest]) => [name, rest]));

// Keeps users' text from reordering the figures beside it, as `views/common/direction.py` does.
const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u.source;
const RUN = new RegExp(`${RIGHT_TO_LEFT}(?:(?: |\\u200c|\\u200d)*${RIGHT_TO_LEFT})*`, "gu");
const isolated = (text) => String(text).replace(/[\u202a-\u202e\u2066-\u2069]/g, "").replace(RUN, "\u2067$&\u2069");

function element(tag, { textContent = "", ...properties } = {}) {
  return Object.assign(document.createElement(tag), { textContent: isolated(textContent) }, properties);
}

// `rows` are elements that hold a BAR, by name. `root` remembers the scale.
function drawBars(root, rows, { bars = [], ranges = [] }, { zero, parity = null, limits = [] }, isMoving) {
  const ends = [
    ...bars.flatMap(([, value, , , low = null, high = null]) => [value, low, high]),
    ...ranges.flatMap((range) => range.slice(1, 3)),
    ...limits.flatMap(([, bounds]) => bounds),
    parity,
  ];
  const needed = Math.max(0.02, ...ends.map((end) => (end < 0 ? -end / (zero || 1) : end / (1 - zero))));
  // Keep the scale for as long as the bars fit it. If it followed them, they would seem not to move.
  if (!(needed <= root.span) || (!isMoving && needed < root.span / 2)) root.span = needed * (isMoving ? 1.5 : 1.1);
  const place = (value) => 100 * (zero + value / root.span);
  const stretch = ({ style }, a, b) => {
    style.display = b === null ? "none" : "";
    style.left = `${Math.min(place(a), place(b))}%`;
    style.width = `${Math.abs(place(b) - place(a))}%`;
  };
  root.style.setProperty("--zero", `${place(0)}%`);
  root.style.setProperty("--parity", parity === null ? "-9px" : `${place(parity)}%`);
  [bars, ranges, limits] = [bars, ranges, limits].map(byName);
  for (const [name, row] of rows) {
    const [bar, mark, ahead, rules, output] = row.querySelectorAll(".track > *, output");
    const [value = null, text = "", tone = "", low = null, high = null] = bars.get(name) ?? [];
    const [least = null, most = null, hint = ""] = ranges.get(name) ?? [];
    const [bounds = []] = limits.get(name) ?? [];
    stretch(bar, 0, value);
    stretch(mark, low, high);
    stretch(ahead, least, most);
    if (rules.children.length !== bounds.length) rules.replaceChildren(...bounds.map(() => element("i")));
    bounds.forEach((bound, index) => (rules.children[index].style.left = `${place(bound)}%`));
    [bar.className, ahead.title, output.className, output.textContent] = [`bar ${tone}`, hint, tone, isolated(text)];
    output.dataset.value = value ?? "";
  }
}
