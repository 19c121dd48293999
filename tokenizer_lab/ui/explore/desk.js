// The mixing desk. Python sends what to show at each position of a slider (a frame), and this
// places it. The only arithmetic here is that of the shares, which follows `mix.moved`.
// `desk.py` puts `views/explore/bars.js` in front of this file, so its functions are in scope.

const SKELETON = `
  <header><h2 aria-live="polite"></h2>
    <p class="about"><span class="badge"></span><span class="recipe"></span></p><dl></dl>
    <input type="search" placeholder="Find a corpus" aria-label="Find a corpus"></header>
  <div class="strips"></div><p class="keys"><span class="outlook"></span><span class="key"></span></p>
  <div class="below"><div class="example"></div>
    <input type="text" dir="auto" placeholder="Type your own sentence" aria-label="Your own sentence"></div>`;
const STRIP = `
  <button class="name"></button><input type="range">
  <span class="typed"><input type="number" step="any"></span><button class="lock"></button>
  ${BAR}<span class="worst"></span>`;
const GROUP_KEY = " A group shows its mean, its range and its worst member.";
const SIZE = "size", BUTTONS = 4, FILTER_FROM = 30, KEY_PAUSE_MS = 200, HOVER_MS = 120, RESEND_MS = 2000;
const TYPING_PAUSE_MS = 400;

const sum = (shares, names) => names.reduce((total, name) => total + shares.get(name), 0);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

// The corpora that a move of `members` raises or lowers, and those that make up for it.
function sides(shares, members, locked) {
  const free = [...shares.keys()].filter((n) => !locked.has(n) || (members.length === 1 && n === members[0]));
  return [free.filter((n) => members.includes(n)), free.filter((n) => !members.includes(n))];
}

function moved(shares, members, percent, locked) {
  const [inside, outside] = sides(shares, members, locked), result = new Map(shares);
  const room = sum(shares, inside) + sum(shares, outside);
  const part = clamp(percent - sum(shares, members) + sum(shares, inside), 0, room);
  for (const [names, total] of [[inside, part], [outside, room - part]]) {
    const before = sum(shares, names);
    for (const name of names) result.set(name, total * (before ? shares.get(name) / before : 1 / names.length));
  }
  return inside.length && outside.length ? result : shares;
}

class Desk {
  constructor(parent) {
    this.root = parent.appendChild(element("div", { className: "desk bars", innerHTML: SKELETON }));
    this.find = (selector) => this.root.querySelector(selector);
    this.moves = 0; // The number of moves sent. `data.moves` is the number that Python has seen.
    this.keptFrames = new Map(); // The frames of the slider moved last, which its own move leaves valid.
    this.opened = new Map(); // Whether each group that the user has clicked is open.
    // Rows are put in order again only once the pointer has left them.
    this.find(".strips").onpointerleave = () => this.sortIfDue();
    this.find("[type=search]").oninput = () => this.filter();
    const field = this.find("[type=text]");
    field.oninput = (event) => event.isComposing || this.sendSentence(TYPING_PAUSE_MS);
    field.addEventListener("compositionend", () => this.sendSentence(TYPING_PAUSE_MS));
    field.onchange = () => this.sendSentence(0);
    window.onDeskFeed = () => this.data && this.showFrame();
    window.onresize = () => this.fitHeight();
  }

  // `hand` is the move under way, if any: its strip, its value, and the shares and size before it.
  get isInStep() {
    return !this.hand && this.data.moves >= this.moves;
  }

  get feed() {
    const isCurrent = window.deskFeed?.stamp === this.data.stamp && this.data.moves >= this.moves;
    return isCurrent ? window.deskFeed : null;
  }

  update(data, trigger, setState) {
    const last = this.data, isOwnMove = last && data.moves > last.moves && data.setting === last.setting;
    if (data.session !== last?.session) this.moves = 0; // The server has restarted.
    Object.assign(this, { data, trigger, setState, moves: Math.max(this.moves, data.moves) });
    if (!isOwnMove && data.stamp !== last?.stamp) this.keptFrames.clear(), (this.lastMove = null);
    this.showSentenceField();
    if (!this.isInStep) return;
    Object.assign(this, { size: data.size, shares: new Map(data.shares), locked: new Set(data.locked) });
    // Rows keep their places under the user's own moves, and are sorted again after any other.
    this.isSorted = isOwnMove || (this.isSorted && data.recipe === last.recipe && data.setting === last.setting);
    if (!this.isSorted) this.build(), (this.isSorted = data.isFresh && !data.frame.isPreview);
    this.showMeasures();
    this.showControls();
    this.showFrame();
    this.fitHeight();
  }

  // Like a move, the sentence is sent again until Python has it.
  sendSentence(pause) {
    clearTimeout(this.typing);
    this.typing = setTimeout(() => {
      const text = this.find("[type=text]").value;
      if (!this.root.isConnected || text === this.data.sentence) return (this.typing = null);
      this.setState("sentence", { text, sentAt: Date.now() });
      this.sendSentence(RESEND_MS);
    }, pause);
  }

  showSentenceField() {
    const field = this.find("[type=text]"), { sentence, longestSentence } = this.data;
    field.maxLength = longestSentence;
    if (field.value === sentence) this.typing = clearTimeout(this.typing);
    else if (!this.typing && sentence !== this.lastSentence) field.value = sentence;
    this.lastSentence = sentence;
  }

  sortIfDue() {
    const isTyping = this.root.contains(document.activeElement) && document.activeElement.type === "number";
    if (!this.isInStep || !this.data.isFresh || isTyping || this.pastLimitAtBuild === this.pastLimitNow()) return;
    const focused = this.strips.find(({ slider }) => slider === document.activeElement);
    this.build();
    this.strips.find(({ id }) => id === focused?.id)?.slider.focus({ preventScroll: true });
    this.showMeasures();
    this.showControls();
    this.showFrame();
  }

  pastLimitNow() {
    return JSON.stringify(this.data.frame?.bars.filter((bar) => bar[3] === "past").map(([name]) => name));
  }

  build() {
    const rows = [];
    this.strips = [this.strip(SIZE, "Vocabulary size", "size")];
    this.pastLimitAtBuild = this.pastLimitNow();
    for (const { label, colour, members, isGroup, isOpen } of this.data.groups) {
      const trained = members.filter((name) => this.shares.has(name));
      const strips = members.map((name) => this.strip(`c${name}`, name, this.shares.has(name) ? "" : "untrained", [name]));
      if (isGroup && members.length > 1) {
        const head = this.strip(`g${label}`, label, trained.length ? "group" : "group untrained", trained);
        this.makeOpener(head, members, isOpen);
        strips.forEach((strip) => ((strip.head = head), strip.row.classList.add("member")));
        strips.unshift(head);
      } else if (trained.length > 1 && trained.length < this.shares.size) {
        strips.unshift(this.strip(`g${label}`, label, "group", trained));
      }
      strips[0].row.classList.add("starts");
      strips.forEach(({ row }) => row.style.setProperty("--kind", colour));
      this.strips.push(...strips);
      rows.push(...strips.map(({ row }) => row));
    }
    this.isGrouped = this.strips.some(({ corpora }) => corpora);
    this.root.toggleAttribute("data-grouped", this.isGrouped);
    this.root.style.setProperty("--letters", Math.max(...this.strips.map(({ label, corpora }) => label.length + (corpora ? 7 : 0))));
    this.root.style.setProperty("--groups", this.isGrouped ? this.data.groups.length : 0);
    this.find(".size")?.remove();
    if (this.corpora !== this.data.corpora) this.find(".example").innerHTML = this.exampleHtml = "";
    this.corpora = this.data.corpora;
    this.find("header").after(this.strips[0].row);
    this.strips[0].row.append(element("div", { className: "measures" }));
    this.find(".strips").replaceChildren(...rows);
    this.find("[type=search]").hidden = rows.length < FILTER_FROM;
    this.filter();
  }

  makeOpener(head, corpora, isOpenAtFirst) {
    const name = head.row.querySelector(".name");
    Object.assign(head, { corpora, isOpen: () => this.opened.get(head.label) ?? isOpenAtFirst });
    name.dataset.count = corpora.length;
    name.ariaLabel = `${head.label} group`;
    name.onclick = () => (this.opened.set(head.label, !head.isOpen()), this.filter());
  }

  strip(id, label, kind, members) {
    const row = element("div", { className: `strip ${kind}`, innerHTML: STRIP });
    const [name, slider, typed, lock] = row.querySelectorAll("button, input");
    const strip = { id, label, members, row, slider, typed, lock, isCorpus: id[0] === "c" };
    [name.textContent, name.title] = [isolated(label), label];
    slider.ariaLabel = members ? `Share of ${label}` : label;
    typed.ariaLabel = members ? `${label}, percent` : "Vocabulary size, exactly";
    lock.ariaLabel = lock.title = `Lock ${label}`;
    const ask = () => window.deskFeed?.ask(id);
    slider.onpointerenter = () => (strip.dwell = setTimeout(ask, HOVER_MS));
    slider.onpointerleave = () => clearTimeout(strip.dwell);
    slider.onfocus = ask;
    slider.onpointerdown = () => (ask(), Object.assign(strip, { pause: 0, isScrolling: false }));
    slider.onkeydown = () => Object.assign(strip, { pause: KEY_PAUSE_MS, isScrolling: false });
    slider.oninput = () => strip.isScrolling ? this.showControls() : this.move(strip, members ? +slider.value : this.data.sizes[slider.value]);
    // A touch moves the slider at once. If the browser then takes it for a scroll, that is undone.
    slider.onpointercancel = () => ((strip.isScrolling = true), this.cancelMove());
    // No `change` comes if the slider ends where it began.
    slider.onchange = slider.onpointerup = () => this.release(strip.pause);
    typed.onfocus = () => typed.select();
    typed.onblur = () => typed.validity.valid || this.showControls(true);
    typed.onchange = () => {
      // A share out of reach is refused, not clamped, so a typo can't push the others to zero.
      const reach = (end) => +sum(moved(this.shares, members, end, this.locked), members).toFixed(2);
      [typed.min, typed.max] = members ? [0, 100].map(reach) : this.data.sizeLimits;
      if (typed.value && !typed.reportValidity()) return;
      if (typed.value) this.move(strip, members ? +typed.value : Math.round(typed.value));
      this.showControls(true);
      this.release(0);
    };
    lock.onclick = () => {
      const isLocked = members.every((each) => this.locked.has(each));
      members.forEach((each) => (isLocked ? this.locked.delete(each) : this.locked.add(each)));
      this.keptFrames.clear();
      this.showControls();
      this.commit();
    };
    if (strip.isCorpus) {
      row.onpointerenter = row.onpointerleave = (event) => {
        this.hovered = event.type === "pointerenter" ? label : null;
        this.showExample();
      };
      name.onclick = () => this.trigger("example", label);
    }
    return strip;
  }

  move(strip, value) {
    if (this.hand && this.hand.strip !== strip) this.letGo();
    this.releasing = clearTimeout(this.releasing);
    this.hand ??= { strip, from: this.shares, fromSize: this.size };
    if (strip.members) this.shares = moved(this.hand.from, strip.members, value, this.locked);
    else this.size = value;
    this.hand.value = strip.members ? +sum(this.shares, strip.members).toFixed(6) : value;
    this.showControls();
    this.showFrame();
  }

  release(pause) {
    clearTimeout(this.releasing);
    this.releasing = pause && setTimeout(() => this.release(0), pause);
    if (!pause) this.letGo();
  }

  cancelMove() {
    if (!this.hand) return;
    [this.shares, this.size, this.hand] = [this.hand.from, this.hand.fromSize, null];
    this.showControls();
    this.showFrame();
  }

  letGo() {
    if (!this.hand) return;
    const { id } = this.hand.strip;
    this.keptFrames = new Map([[id, this.frames(id)]]);
    [this.lastMove, this.hand] = [this.hand, null];
    this.commit();
  }

  commit() {
    this.deliver({ moves: ++this.moves, size: this.size, shares: [...this.shares], locked: [...this.locked] }, RESEND_MS);
    this.showFrame();
  }

  // Streamlit may drop a message, or fold it into one of the feed's, which redraws only the feed.
  // So each message holds all of the state, and is sent again until Python has seen it.
  deliver(move, wait) {
    clearTimeout(this.resending);
    this.setState("move", { ...move, wait });
    const isLost = () => this.root.isConnected && this.data.moves < this.moves;
    this.resending = setTimeout(() => isLost() && this.deliver(move, 2 * wait), wait);
  }

  frames(id) {
    return { ...this.keptFrames.get(id), ...this.feed?.frames[id] };
  }

  showControls(evenFocused) {
    for (const { members, slider, typed, lock } of this.strips) {
      if (members && !this.shares.has(members[0])) continue;
      const value = members ? sum(this.shares, members) : this.size, sizes = this.data.sizes;
      slider.max = members ? 100 : sizes.length - 1;
      slider.value = members ? value : sizes.findLastIndex((size) => size <= value);
      slider.style.setProperty("--fill", `${(100 * slider.value) / slider.max}%`);
      slider.ariaValueText = members ? `${+value.toFixed(2)}%` : value.toLocaleString("en");
      const isTyping = typed === document.activeElement && typed.value !== typed.dataset.shown;
      if (evenFocused || !isTyping) typed.value = typed.dataset.shown = value < 0.01 ? +value.toFixed(4) : +value.toFixed(2);
      if (!members) continue;
      lock.ariaPressed = members.every((name) => this.locked.has(name));
      slider.disabled = typed.disabled = sides(this.shares, members, this.locked).some((side) => !side.length);
    }
  }

  showMeasures() {
    const { measures, measure } = this.data, holder = this.find(".measures");
    if (!holder.children.length) {
      const menu = element("select", { ariaLabel: "More measures", onchange: () => this.trigger("measure", menu.value) });
      menu.append(element("option", { textContent: "More", hidden: true }), ...measures.slice(BUTTONS).map((m) => new Option(m)));
      const button = (m) => element("button", { textContent: m, value: m, onclick: () => this.trigger("measure", m) });
      holder.append(...measures.slice(0, BUTTONS).map(button), menu);
    }
    holder.lastChild.value = measures.indexOf(measure) < BUTTONS ? "More" : measure;
    for (const each of holder.children) each.ariaPressed = each.value === measure;
    this.find(".key").textContent = this.data.scale.key + (this.isGrouped ? GROUP_KEY : "");
  }

  // During a move, and after it until Python's result comes, this shows a frame made ahead.
  showFrame() {
    const { data } = this, isFresh = this.isInStep && data.isFresh;
    const at = this.hand ?? (isFresh ? null : this.lastMove), ahead = at && this.frames(at.strip.id)?.[at.value];
    const frame = ahead ?? data.frame, isOld = !ahead && !isFresh && (at || !data.isFresh);
    const isDue = at && at.strip.id === this.feed?.hand;
    this.root.className = `desk bars ${isOld ? "old" : frame?.isPreview ? "preview" : "exact"}`;
    this.find(".badge").textContent = !frame ? "" : isOld ? `Old result${isDue ? ", retraining…" : ""}` : frame.isPreview ? "Preview" : "";
    this.root.ariaBusy = data.moves < this.moves;
    this.shown = isOld ? null : frame;
    this.showExample();
    // Whether there is enough text depends only on the size, so these titles stay valid after a move.
    if (this.feed?.moreText) this.tooLittle = { corpora: data.corpora, titles: this.feed.moreText.titles };
    const isChange = data.scale.zero > 0, warning = isChange && this.tooLittle?.corpora === data.corpora && this.tooLittle.titles[this.size];
    const moreText = isChange && !at && isFresh && this.feed?.moreText?.ranges ? this.feed.moreText : null;
    const showing = [frame, this.strips, warning, JSON.stringify(moreText?.ranges)];
    if (frame && showing.every((part, index) => part === this.showing?.[index])) return;
    this.showing = showing;
    this.showTitle(frame ? warning || frame.title : "Who gains, and who pays?");
    this.find(".recipe").textContent = isolated(frame?.about ?? "Training the first tokenizer…");
    this.find("dl").replaceChildren(...(frame?.figures ?? []).map(([label, value, title]) => {
      const figure = element("div", { title });
      figure.append(element("dt", { textContent: label }), element("dd", { textContent: value }));
      return figure;
    }));
    this.find(".outlook").textContent = isolated(moreText?.outlook ?? "");
    this.showBars(frame ?? {}, moreText?.ranges);
  }

  // Rows go by their strips' ids here, since a group may have the name of a corpus.
  showBars({ bars = [], groupBars = [] }, ranges = []) {
    const as = (prefix, rows) => rows.map(([name, ...rest]) => [prefix + name, ...rest]);
    const { scale } = this.data, limitsOf = new Map(scale.limits), notes = byName(groupBars);
    const limits = as("c", scale.limits);
    for (const { id, label, corpora, row } of this.strips.filter(({ corpora }) => corpora)) {
      limits.push([id, [...new Set(corpora.flatMap((name) => limitsOf.get(name) ?? []))]]);
      const [worst = "", figure = "", count = "", isPast = false] = notes.get(label)?.at(-1) ?? [];
      const note = row.querySelector(".worst");
      note.replaceChildren(...[worst, figure, count].map((textContent) => element("span", { textContent })));
      note.classList.toggle("past", isPast);
      note.title = worst;
    }
    const rows = this.strips.map(({ id, row }) => [id, row]);
    const frame = { bars: [...as("c", bars), ...as("g", groupBars)], ranges: as("c", ranges) };
    drawBars(this.root, rows, frame, { ...scale, limits }, !!this.hand);
  }

  // A long title shrinks to fit, since another line would move the slider from under the hand.
  showTitle(text) {
    const title = this.find("h2"), room = parseFloat(getComputedStyle(title).minHeight) + 1;
    title.textContent = isolated(text);
    for (const scale of [1, 0.92, 0.84, 0.76]) {
      title.style.setProperty("--scale", scale);
      if (title.offsetHeight <= room) break;
    }
  }

  showExample() {
    const name = this.data.sentence ? null : this.hovered ?? this.data.example, place = this.find(".example");
    const html = this.data.sentence ? this.shown?.sentence : !this.hand && new Map(this.feed?.examples).get(name);
    if (html && html !== this.exampleHtml) place.innerHTML = this.exampleHtml = html; // Python escaped it.
    place.classList.toggle("old", !html);
    for (const { row, isCorpus, label } of this.strips) row.classList.toggle("chosen", isCorpus && label === name);
  }

  filter() {
    const wanted = this.find("[type=search]").value.toLowerCase();
    const isWanted = (name) => name.toLowerCase().includes(wanted);
    for (const { row, label, isCorpus, head, corpora, isOpen } of this.strips) {
      if (isCorpus) row.hidden = wanted ? !isWanted(label) : head?.isOpen() === false;
      if (!corpora) continue;
      row.hidden = !isWanted(label) && !corpora.some(isWanted);
      row.querySelector(".name").ariaExpanded = wanted ? corpora.some(isWanted) : isOpen();
    }
  }

  // The rows scroll, so that the sentence below them stays on the screen.
  fitHeight() {
    const above = this.find(".strips").getBoundingClientRect().top + (this.root.closest(".stMain")?.scrollTop ?? 0);
    this.root.style.setProperty("--around", `calc(${above}px + 7rem)`);
  }
}

export default function ({ parentElement, data, setTriggerValue, setStateValue }) {
  parentElement.desk ??= new Desk(parentElement);
  parentElement.desk.update(data, setTriggerValue, setStateValue);
}
