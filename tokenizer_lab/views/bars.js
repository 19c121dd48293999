// A bar for each corpus, as the desk and the report both draw them. `views/desk.py` makes the data.
// deno-lint-ignore-file no-unused-vars -- The script that follows this one uses them.

const BAR = `<div class="track"><div class="bar"></div><div class="mark"></div><div class="ahead"></div></div><output></output>`;

const byName = (rows = []) => new Map(rows.map(([name, ...rest]) => [name, rest]));

function element(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

// `rows` are elements that hold a BAR, by name. `root` remembers the scale.
function drawBars(root, rows, { bars = [], ranges = [] }, { zero, rule }, isMoving) {
  const ends = [...bars.flatMap(([, value, , , low, high]) => [value, low, high]), ...ranges.flatMap((r) => r.slice(1, 3)), rule];
  const needed = Math.max(0.02, ...ends.map((end) => (end < 0 ? -end / (zero || 1) : end / (1 - zero))));
  // The scale stands still while it can, or the bars would seem to.
  if (!(needed <= root.span) || (!isMoving && needed < root.span / 2)) root.span = needed * (isMoving ? 1.5 : 1.1);
  const place = (value) => 100 * (zero + value / root.span);
  const stretch = ({ style }, a, b) => {
    style.display = b === null ? "none" : "";
    style.left = `${Math.min(place(a), place(b))}%`;
    style.width = `${Math.abs(place(b) - place(a))}%`;
  };
  root.style.setProperty("--zero", `${place(0)}%`);
  root.style.setProperty("--rule", rule === null ? "-9px" : `${place(rule)}%`);
  [bars, ranges] = [bars, ranges].map(byName);
  for (const [name, row] of rows) {
    const [bar, mark, ahead, output] = row.querySelectorAll(".track > *, output");
    const [value = null, text = "", tone = "", low = null, high = null] = bars.get(name) ?? [];
    const [least = null, most = null, hint = ""] = ranges.get(name) ?? [];
    stretch(bar, 0, value);
    stretch(mark, low, high);
    stretch(ahead, least, most);
    [bar.className, ahead.title, output.textContent] = [`bar ${tone}`, hint, text];
    output.dataset.value = value ?? "";
  }
}

