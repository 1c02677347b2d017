// The boxes for written answers. Each keeps its text, and shows a preview if the text has maths.
(() => {
  const PAUSE = 250; // milliseconds without typing, before the preview is drawn

  function connect(box) {
    const name = box.dataset.written;
    const field = box.querySelector("textarea");
    const preview = box.querySelector(".practice-preview");
    let shown = "";
    let timer;

    function fit() {
      const {scrollHeight, clientHeight, offsetHeight} = field;
      if (scrollHeight > clientHeight) field.style.height = `${offsetHeight + scrollHeight - clientHeight}px`;
    }

    async function draw() {
      if (!/\$|\\begin/.test(shown)) return preview.replaceChildren();
      try {
        const {typeset} = await import("./preview.js");
        typeset(shown, preview);
      } catch (error) {
        preview.textContent = `There is no preview: ${error.message}`;
      }
    }

    field.addEventListener("input", () => {
      practiceWork.write({[name]: field.value ? {text: field.value} : {}});
    });
    addEventListener("resize", fit);
    practiceWork.follow(() => {
      const {text = ""} = practiceWork.read(name);
      box.querySelector(".practice-unsaved").hidden = practiceWork.isSaved(name);
      if (text === shown) return;
      shown = text;
      if (field.value !== text) field.value = text;
      fit();
      clearTimeout(timer);
      timer = setTimeout(draw, PAUSE);
    });
  }

  for (const box of document.querySelectorAll(".practice-written")) {
    if (location.protocol === "file:") box.hidden = true; // what was typed could not be downloaded
    else connect(box);
  }
})();
