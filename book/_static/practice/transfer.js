// Export all the reader's work to one file, and load such a file. Loading replaces no answer.
(() => {
  const FORMAT = "least-squares-work";
  const VERSION = 1;
  const MAX_MEGABYTES = 20; // a browser keeps about 5
  const panel = document.querySelector(".practice-transfer");
  const [status, conflicts, chooser] = ["[role=status]", ".practice-conflicts", "input"].map(
    selector => panel.querySelector(selector));
  const {answerIn} = practiceWork;

  const count = names => `${names.length} answer${names.length === 1 ? "" : "s"}`;

  function say(message, isFault = false) {
    status.textContent = message;
    status.classList.toggle("practice-wrong", isFault);
  }

  function exportWork() {
    const answers = practiceWork.all();
    if (!answers.length) return say("This browser has no work to export yet.");
    const json = JSON.stringify({format: FORMAT, version: VERSION, answers: Object.fromEntries(answers)}, null, 1);
    const href = URL.createObjectURL(new Blob([json], {type: "application/json"}));
    const download = `${FORMAT}-${new Date().toISOString().slice(0, 10)}.json`;
    Object.assign(document.createElement("a"), {href, download}).click();
    say(`Exported ${count(answers)} to ${download}.`);
  }

  /** Return a file's [name, entry] pairs, or throw an error that says what is wrong with it. */
  async function readFile(file) {
    const notOurs = new Error("it is not a file that “Export my work” made");
    const damaged = new Error("it is damaged. Export the work again, or try an earlier file");
    if (file.size > MAX_MEGABYTES * 1e6) throw new Error(`it is larger than ${MAX_MEGABYTES} MB`);
    const text = await file.text();
    let work;
    try {
      work = JSON.parse(text);
    } catch {
      throw text.includes(`"${FORMAT}"`) ? damaged : notOurs;
    }
    if (work?.nbformat) throw new Error("it is a notebook. Open it in Jupyter");
    if (work?.format !== FORMAT) throw notOurs;
    if (work.version > VERSION) throw new Error("a newer edition of this site made it");
    if (work.version !== VERSION || work.answers?.constructor !== Object) throw damaged;
    const answers = Object.entries(work.answers);
    const isWhole = ([name, entry]) => practiceWork.isValid(name, entry) && answerIn(entry) !== undefined;
    if (!answers.every(isWhole)) throw damaged;
    return answers;
  }

  function merge(answers) {
    const [added, same, different] = [[], [], []];
    const changes = {};
    for (const [name, entry] of answers) {
      const here = answerIn(practiceWork.read(name));
      if (here === undefined) {
        added.push(name);
        changes[name] = entry;
      } else if (here === answerIn(entry)) {
        same.push(name);
        if (entry.solved === here) changes[name] = entry; // it brings its tick
      } else {
        different.push(name);
        conflicts.append(choice(name, entry));
      }
    }
    practiceWork.write(changes);
    const unsaved = added.filter(name => !practiceWork.isSaved(name));
    const sentences = [
      `Loaded ${count(added)}.`,
      same.length && `This browser already had ${count(same)}.`,
      unsaved.length && `Its storage is full or switched off, so it will not keep ${count(unsaved)}. Keep the file.`,
      different.length && `The file differs in ${count(different)}, where this browser's work was kept. Compare them below.`,
    ];
    say(sentences.filter(Boolean).join(" "), unsaved.length > 0);
  }

  /** Show two versions of an answer, with a button that exchanges them and so undoes itself. */
  function choice(name, spare) {
    const fold = panel.querySelector("template").content.firstElementChild.cloneNode(true);
    const [inUse, notInUse] = fold.querySelectorAll("pre");
    const button = fold.querySelector("button");
    const {number, written, label} = practiceWork.parse(name);

    function show() {
      const usingFile = fold.classList.contains("using-file");
      const title = `${number} ${label}`.trim() + (written ? ", written" : "");
      fold.querySelector("summary").textContent = `${title}: using ${usingFile ? "the file's" : "this browser's"} answer`;
      inUse.textContent = answerIn(practiceWork.read(name)) ?? "";
      notInUse.textContent = answerIn(spare) ?? "";
      button.textContent = usingFile ? "Go back to this browser's answer" : "Use the file's answer";
      fold.querySelector(".practice-unsaved").hidden = practiceWork.isSaved(name);
    }

    button.addEventListener("click", () => {
      const replaced = practiceWork.read(name);
      practiceWork.write({[name]: spare});
      spare = replaced;
      fold.classList.toggle("using-file");
      show();
    });
    fold.addEventListener("toggle", show);
    show();
    return fold;
  }

  chooser.addEventListener("change", async () => {
    const [file] = chooser.files;
    if (!file) return;
    try {
      const answers = await readFile(file);
      // An answer that gave way to an earlier file's is now nowhere else, so its fold stays.
      for (const fold of conflicts.querySelectorAll("details:not(.using-file)")) fold.remove();
      merge(answers);
    } catch (error) {
      say(`Nothing was loaded from ${file.name}: ${error.message}.`, true);
    }
    chooser.value = ""; // so that the same file can be chosen again
  });
  panel.querySelector("[name=export]").addEventListener("click", exportWork);
  panel.querySelector("[name=load]").addEventListener("click", () => chooser.click());
  panel.hidden = location.protocol === "file:";
})();
