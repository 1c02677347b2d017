// What the reader is told under an editor: the output, the verdict and Python's progress.
class PracticeReport {
  static MARKS = {right: "✓ ", wrong: "✗ ", untouched: "○ "};

  constructor(box, runtimeBytes) {
    this.box = box;
    this.runtimeBytes = runtimeBytes;
    this.output = box.querySelector(".practice-output");
    this.status = box.querySelector(".practice-status");
    this.bar = box.querySelector("progress");
  }

  clear() {
    this.say("");
    this.output.replaceChildren();
  }

  /** Show a message as text. Backticks enclose code, and a mention of the notebook is a link. */
  say(message, verdict = "") {
    const text = (PracticeReport.MARKS[verdict] ?? "") + message;
    this.status.className = `practice-status ${verdict && "practice-" + verdict}`;
    if (this.said === text) return; // or a screen reader would say it again
    this.said = text;
    const pieces = text.split(/(`[^`]+`|the sheet's notebook)/).filter(Boolean);
    this.status.replaceChildren(...pieces.map(piece => {
      if (piece === "the sheet's notebook") return practiceNotebook.link(piece);
      if (!/^`[^`]+`$/.test(piece)) return piece;
      return Object.assign(document.createElement("code"), {textContent: piece.slice(1, -1)});
    }));
  }

  /** What was said is about code that has since changed. */
  fade() {
    this.status.classList.add("practice-stale");
  }

  /** The verdict may lie below the screen's edge. Leave alone a reader who has moved on. */
  reveal() {
    const {top, bottom} = this.box.getBoundingClientRect();
    if (top > innerHeight || bottom < 0 || !this.box.contains(document.activeElement)) return;
    // scrollIntoView would also move the place from which Tab goes on, past the buttons.
    const below = this.status.getBoundingClientRect().bottom + 24 - innerHeight;
    if (below > 0) scrollBy(0, below);
  }

  /** Show news from python.js. */
  progress({waiting, fetched, running, text}) {
    if (text) this.print(text);
    else if (waiting) this.say("Waiting for another exercise's code to finish…");
    else if (running) {
      this.bar.hidden = true;
      this.say("Running…");
    } else {
      const fetching = fetched < this.runtimeBytes;
      this.bar.hidden = false;
      if (fetching) this.bar.value = fetched / this.runtimeBytes;
      else this.bar.removeAttribute("value");
      const size = Math.round(this.runtimeBytes / 1e6);
      this.say(fetching ? `Fetching Python, at most ${size} MB…` : "Starting Python…");
    }
  }

  /** A loop sends thousands of pieces. A node for each would restyle the page every time. */
  print(text) {
    if (this.output.lastChild) this.output.lastChild.appendData(text);
    else this.output.append(text);
  }

  /** Show a reply of attempt.py. */
  conclude({error, right, attempted, unchecked, message}) {
    if (error) this.output.append(Object.assign(document.createElement("span"), {textContent: error}));
    this.output.scrollTop = this.output.scrollHeight;
    if (unchecked) this.say(message, "unchecked");
    else if (message) this.say(message, right ? "right" : attempted ? "wrong" : "untouched");
    else if (error) this.say("The code raised an error.");
    else this.say(this.output.textContent ? "Finished." : "Finished, and printed nothing.");
  }
}
