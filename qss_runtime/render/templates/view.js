// One document's view: its strip, its evidence and its recording. Users' text is only ever set as text.

const HUES = 6;

function download(name, type, text) {
  const link = Object.assign(document.createElement("a"), { download: name });
  link.href = URL.createObjectURL(new Blob([text], { type }));
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

class View {
  constructor(root) {
    this.root = root;
    this.turns = this.find(".turns");
    this.player = this.find("video");
    this.segments = new Map();
    this.actions = {
      copy: () => this.copy(),
      download: () => download(`${this.stem}.summary.md`, "text/markdown", this.markdown()),
      recording: () => this.find(".recording").click(),
      transcript: () => this.showTranscript(),
      close: () => this.closeTranscript(),
    };
    root.addEventListener("click", (event) => this.clicked(event.target));
    root.addEventListener("keydown", (event) => event.key === "Escape" && this.closeTranscript());
    this.find(".recording")?.addEventListener("change", (event) => this.openRecording(event.target.files[0]));
    this.player.addEventListener("loadedmetadata", () => this.player.classList.toggle("sound", !this.player.videoWidth));
    this.player.addEventListener("error", () => {
      this.player.hidden = true;
      this.tell("This browser cannot play that recording.");
    });
    for (const pair of root.querySelectorAll(".pair")) this.adopt(pair);
  }

  find(selector) {
    return this.root.querySelector(selector);
  }

  get stem() {
    return this.find("h1").textContent.split(/[\\/]/).pop().replace(/\.\w+$/, "");
  }

  // Numbers a pair and puts it on the strip. Answers that overlap the suggestions go in a thin lane below.
  adopt(pair) {
    const suggested = pair.parentElement.matches(".suggested");
    const number = suggested ? [...pair.parentElement.querySelectorAll(".pair")].indexOf(pair) + 1 : "";
    const hue = suggested ? (number - 1) % HUES : 0;
    pair.dataset.hue = hue;
    pair.querySelector(".number").textContent = number;
    const segments = JSON.parse(pair.dataset.cover).map((range) => {
      const segment = document.createElement("button");
      segment.title = segment.ariaLabel = pair.querySelector(".query").textContent;
      segment.textContent = range.to - range.from > 0.02 ? number : "";
      segment.dataset.hue = hue;
      segment.classList.toggle("thin", !suggested);
      segment.style.left = `${100 * range.from}%`;
      segment.style.width = `${100 * (range.to - range.from)}%`;
      segment.addEventListener("click", () => {
        pair.open = true;
        pair.querySelector("summary").focus();
        pair.scrollIntoView({ block: "nearest" });
        this.select(pair);
        this.scrollTo(this.turns.children[range.first], 0);
      });
      return segment;
    });
    this.segments.set(pair, segments);
    this.find(".track").append(...segments);
  }

  clicked(target) {
    const [action, point, summary, time] = ["[data-do]", ".point", "summary", "time"].map((s) => target.closest(s));
    if (action) this.actions[action.dataset.do]();
    else if (point) this.showEvidence(point, target.closest(".evidence"));
    else if (time) this.play(time.dataset.time);
    else if (summary && !summary.parentElement.open) this.jumpTo(summary.parentElement);
  }

  jumpTo(pair) {
    const [range] = this.select(pair);
    if (range) this.scrollTo(this.turns.children[range.first], 0);
  }

  // Marks the pair on the strip and beside its turns, and returns its ranges.
  select(pair) {
    for (const mark of this.turns.querySelectorAll("mark")) mark.replaceWith(mark.textContent);
    for (const element of this.root.querySelectorAll(".current, .covered, .cited")) {
      element.classList.remove("current", "covered", "cited");
    }
    for (const element of [pair, ...this.segments.get(pair)]) element.classList.add("current");
    this.turns.dataset.hue = pair.dataset.hue;
    const ranges = JSON.parse(pair.dataset.cover);
    const turns = [...this.turns.children];
    for (const { first, last } of ranges) {
      for (const turn of turns.slice(first, last + 1)) turn.classList.add("covered");
    }
    return ranges;
  }

  showEvidence(point, chosen) {
    const all = [...point.querySelectorAll(".evidence")];
    if (!all.length) return;
    chosen ??= all[0];
    this.select(point.closest(".pair"));
    point.classList.add("current");
    this.showTranscript();
    point.scrollIntoView({ block: "nearest" });
    const place = this.highlight(chosen.dataset);
    for (const other of all) if (other !== chosen) this.highlight(other.dataset);
    this.scrollTo(place, 0.3);
    this.play(chosen.dataset.time);
  }

  highlight({ turn, quote }) {
    const element = this.turns.children[turn];
    element.classList.add("cited");
    element.normalize();
    const text = [...element.querySelector("p").childNodes].find((node) => node.data?.includes(quote));
    if (!text) return element;
    const range = new Range();
    range.setStart(text, text.data.indexOf(quote));
    range.setEnd(text, range.startOffset + quote.length);
    const mark = document.createElement("mark");
    range.surroundContents(mark);
    return mark;
  }

  // Puts the element that share of the way down the transcript, without moving the page.
  scrollTo(element, share) {
    const top = element.offsetTop - share * this.turns.clientHeight;
    const near = Math.abs(top - this.turns.scrollTop) < 3 * this.turns.clientHeight;
    const smooth = near && matchMedia("(prefers-reduced-motion: no-preference)").matches;
    this.turns.scrollTo({ top, behavior: smooth ? "smooth" : "instant" });
  }

  showTranscript() {
    this.root.classList.add("reading");
  }

  closeTranscript() {
    if (this.find(".transcript").contains(document.activeElement)) this.find(".point.current button")?.focus();
    this.root.classList.remove("reading");
  }

  // The browser plays the file from the disk. It is never uploaded.
  openRecording(file) {
    if (!file) return;
    URL.revokeObjectURL(this.player.src);
    this.player.src = URL.createObjectURL(file);
    this.player.hidden = false;
    this.showTranscript();
  }

  play(time) {
    if (this.player.hidden || time === undefined) return;
    if (Number(time) > this.player.duration) return this.tell("The recording ends before that time.");
    this.player.currentTime = Number(time);
    this.player.play().catch(() => {}); // a later click interrupts it
  }

  markdown() {
    const parts = [...this.root.querySelectorAll("[data-markdown]")].filter((part) => !part.closest("[hidden]"));
    return parts.map((part) => part.dataset.markdown).join("");
  }

  async copy() {
    try {
      await navigator.clipboard.writeText(this.markdown());
      this.tell("Copied as Markdown.");
    } catch {
      this.tell("The browser does not allow copying here. Use Download.");
    }
  }

  tell(message) {
    const toast = this.find(".toast");
    toast.textContent = message;
    clearTimeout(this.toastTimer);
    this.toastTimer = setTimeout(() => toast.replaceChildren(), 3000);
  }
}

for (const root of document.querySelectorAll(".document")) new View(root);
addEventListener("beforeprint", () => document.querySelectorAll(".pair").forEach((pair) => (pair.open = true)));
