// Make a sheet's editors and their buttons work. The editor and Python are fetched when wanted.
// The page's own scripts are not modules, because a page opened from disk could not load one.
(() => {
  const runtimeBytes = Number(document.currentScript.dataset.bytes);
  const fromDisk = location.protocol === "file:";
  const obstacle = fromDisk
    ? "A browser will not run Python in a page that was opened from disk. Run `make serve` in the course's folder, or use the sheet's notebook."
    : !runtimeBytes && "This copy of the site was built without Python for the browser. Use the sheet's notebook.";

  async function fetchJSON(url) {
    const response = await fetch(url, {cache: "no-cache"});
    if (!response.ok) throw new Error(`${response.url} gave status ${response.status}`);
    return response.json();
  }

  let sheet; // the exercises, as attempt.py takes them

  class Exercise {
    constructor(box) {
      this.box = box;
      this.number = box.dataset.exercise;
      this.report = new PracticeReport(box, runtimeBytes);
      this.starter = this.part("pre").textContent.trimEnd();
      this.code = this.starter;
      this.part(".practice-buttons").addEventListener("click", ({target}) => {
        if (target.name && target.ariaDisabled !== "true") this[target.name]();
      });
      if (fromDisk) return; // what was typed could be neither run nor downloaded
      this.plain = this.part("textarea");
      this.plain.hidden = false;
      this.plain.value = this.starter;
      this.plain.addEventListener("input", () => this.edited(this.plain.value));
      this.plain.addEventListener("focus", () => loadEditors());
      this.part(".practice-code").addEventListener("keydown", event => this.shortcut(event), true);
      practiceWork.follow(() => this.restore());
    }

    part(selector) {
      return this.box.querySelector(selector);
    }

    // The code, and keeping it

    /** Show what is kept, which another tab or a loaded file may have changed. */
    restore() {
      const {code = this.starter, solved} = practiceWork.read(this.number);
      this.part(".practice-unsaved").hidden = practiceWork.isSaved(this.number);
      this.tick(practiceWork.isSolved(this.number));
      if (code === this.code && solved === this.solved) return;
      this.solved = solved;
      this.setCode(code);
      if (!this.running) this.sayStanding();
    }

    keep() {
      // An untouched starter is not kept, so that a later edition can improve it.
      const code = this.code === this.starter ? undefined : this.code;
      practiceWork.write({[this.number]: {code, solved: this.solved}});
    }

    setCode(code) {
      if (code === this.code) return;
      this.code = code;
      if (this.editor) this.editor.setOptions({value: code});
      else this.plain.value = code;
      this.redraw();
    }

    edited(code) {
      if (code === this.code) return;
      this.code = code;
      this.redraw();
      this.keep();
      if (this.solved && !this.running) this.sayStanding();
    }

    redraw() {
      // Until the editor comes, the text that is seen lies under a transparent textarea.
      if (!this.editor) this.part(".practice-plain pre").textContent = this.code + "\n";
      this.markFault(null);
      this.report.fade();
    }

    markFault(line) {
      this.part(".practice-fault")?.classList.remove("practice-fault");
      if (line) this.editor?.lines[line]?.classList.add("practice-fault");
    }

    sayStanding() {
      if (this.solved === this.code) this.report.say("correct", "right");
      else if (this.solved) this.report.say("Edited since it was correct. Check it again.", "untouched");
      else this.report.say("");
    }

    tick(isSolved) {
      const section = this.box.closest("section:has(> h2)");
      const marked = [section, ...document.querySelectorAll(`nav a[href="#${section.id}"]`)];
      for (const element of marked) element.classList.toggle("practice-solved", isSolved);
    }

    // The buttons

    shortcut(event) {
      const name = event.ctrlKey || event.metaKey ? "check" : event.shiftKey && "run";
      if (event.key !== "Enter" || !name) return;
      event.preventDefault();
      event.stopPropagation();
      this.part(`button[name=${name}]`)?.click();
    }

    run() {
      this.attempt(false);
    }

    check() {
      this.attempt(true);
    }

    stop() {
      this.running.abort();
    }

    reset() {
      if (this.code === this.starter && !this.solved) return;
      if (!confirm(`Go back to the starter of exercise ${this.number}? Your code will be lost.`)) return;
      practiceWork.write({[this.number]: {}});
      this.report.clear();
    }

    async attempt(check) {
      const {code, report} = this;
      report.clear();
      this.markFault(null);
      if (obstacle) return report.say(obstacle);
      const {signal} = this.busy(new AbortController());
      report.say("Running…");
      report.reveal();
      try {
        const [python, exercises] = await Promise.all([
          import("./python.js"), sheet ?? fetchJSON(this.box.dataset.sheet)]);
        sheet = exercises;
        const request = {exercise: sheet[this.number], code, check, earlier: earlierAnswers(this)};
        const reply = await python.attempt(request, signal, news => report.progress(news));
        if (reply) this.conclude(reply, code);
        else report.say("Stopped.");
      } catch (error) {
        report.say(`Python could not run: ${error.message}. Try again, or use the sheet's notebook.`);
      }
      this.busy(null);
      report.reveal();
    }

    conclude(reply, code) {
      this.restore(); // news of another tab's edit may still be on its way
      this.report.conclude(reply);
      const isVerdict = "right" in reply && !reply.unchecked;
      if (code !== this.code) {
        if (isVerdict) this.report.say("The code changed during the check. Check it again.", "untouched");
        return;
      }
      this.markFault(reply.line);
      if (!isVerdict) return;
      this.solved = reply.right ? code : undefined;
      this.keep();
    }

    busy(controller) {
      const stop = this.part("button[name=stop]");
      if (document.activeElement === stop) this.part("button[name=run]").focus();
      for (const button of this.box.querySelectorAll(".practice-buttons button")) {
        if (button !== stop) button.ariaDisabled = Boolean(controller); // `disabled` drops the focus
      }
      stop.hidden = !controller;
      this.part("progress").hidden = true;
      return (this.running = controller);
    }
  }

  const exercises = [...document.querySelectorAll(".practice")].map(box => new Exercise(box));

  function earlierAnswers(exercise) {
    const earlier = exercises.slice(0, exercises.indexOf(exercise));
    return earlier.filter(({code, starter}) => code !== starter).map(({code}) => code);
  }

  async function loadEditors() {
    if (obstacle) return;
    const {replace} = await import("./editor.js");
    // A textarea that is replaced during a click never learns where the cursor should go.
    while (document.querySelector(".practice textarea:active")) await new Promise(requestAnimationFrame);
    for (const exercise of exercises) {
      exercise.editor ??= replace(exercise.part(".practice-plain"), code => exercise.edited(code));
    }
  }
})();
