// A text box that sends each key to Python, and the tokens that come back.
// An answer to older text never overwrites the box, so the caret stays put.

const SETTLE_MS = 700, COPIED_MS = 1500;
const SKELETON = `
  <div class="box"><div class="mirror" dir="auto" aria-hidden="true"></div>
    <textarea dir="auto" spellcheck="false"></textarea></div>
  <div class="results"></div>`;

class TypingBox {
  constructor(parent) {
    this.root = parent.appendChild(Object.assign(document.createElement("div"), { className: "typing", innerHTML: SKELETON }));
    [this.mirror, this.field, this.results] = this.root.querySelectorAll(".mirror, textarea, .results");
    this.sentAt = 0;
    this.field.oninput = (event) => {
      this.markText();
      if (!event.isComposing) this.send(false);
    };
    this.field.addEventListener("compositionstart", () => (this.isComposing = true));
    this.field.addEventListener("compositionend", () => ((this.isComposing = false), this.send(false)));
    this.field.onblur = () => this.settling && this.send(true);
    this.results.onpointerover = ({ target }) => this.point(target.closest("[data-from]"));
    this.results.onpointerleave = () => this.point(null);
    this.results.onclick = ({ target }) => target.dataset.ids && this.copy(target);
  }

  // After a pause the text is sent once more, as settled: the link and the rest of the page follow.
  send(isSettled) {
    if (this.isComposing) return;
    this.sentAt = Math.max(Date.now(), this.sentAt + 1);
    this.setState("typed", { text: this.field.value, kind: this.data.kind, sentAt: this.sentAt, isSettled });
    this.root.ariaBusy = true;
    clearTimeout(this.settling);
    this.settling = !isSettled && setTimeout(() => this.send(true), SETTLE_MS);
  }

  update(data, setState) {
    const isOtherKind = data.kind !== this.data?.kind;
    Object.assign(this, { data, setState });
    Object.assign(this.field, { ariaLabel: data.kind, maxLength: data.longest, placeholder: data.hint });
    const isInStep = data.sentAt >= this.sentAt && !this.isComposing;
    if ((isInStep || isOtherKind) && this.field.value !== data.text) this.field.value = data.text;
    if (data.html !== this.html) this.results.innerHTML = this.html = data.html; // Python escaped it.
    this.root.ariaBusy = data.sentAt < this.sentAt || !!this.settling;
    this.markText();
  }

  point(token) {
    const [from, to] = token ? [+token.dataset.from, +token.dataset.to] : [0, 0];
    for (const each of this.results.querySelectorAll("[data-from]")) {
      each.classList.toggle("pointed", +each.dataset.from < to && +each.dataset.to > from);
    }
    this.markText(from, to);
  }

  // The mirror lies under the box. It gives the box its height, and highlights a token's text.
  markText(from = 0, to = 0) {
    const text = this.field.value, mark = document.createElement("mark");
    mark.textContent = text.slice(from, to);
    this.mirror.replaceChildren(text.slice(0, from), mark, `${text.slice(to)} `);
  }

  // Without HTTPS a page has no clipboard, so the list is offered for copying by hand.
  async copy(button) {
    if (!navigator.clipboard) return prompt("Copy the ids", button.dataset.ids);
    await navigator.clipboard.writeText(button.dataset.ids);
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = "Copy ids"), COPIED_MS);
  }
}

export default function ({ parentElement, data, setStateValue }) {
  parentElement.typingBox ??= new TypingBox(parentElement);
  parentElement.typingBox.update(data, setStateValue);
}
