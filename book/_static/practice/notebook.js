// Every link to the sheet's notebook gives it with the reader's answers in their cells.
// The answers go into the link's address, because "Save link as" tells the page nothing.
const practiceNotebook = (() => {
  const {sheet, answerLine, writeHere} = document.currentScript.dataset;
  const address = new URL(location.pathname.replace(/(\.html)?$/, ".ipynb"), location).href;
  const fileName = decodeURIComponent(address.split("/").pop());
  let blank; // a promise of the notebook without answers
  let current = address;

  const answers = () => practiceWork.all().filter(([name]) => name.startsWith(`${sheet}.`));
  const links = () => [...document.links].filter(link => link.href === current);

  async function fetchBlank() {
    const response = await fetch(address, {cache: "no-cache"});
    if (!response.ok) throw new Error(`${response.url} gave status ${response.status}`);
    return response.json();
  }

  /** Return the type of an answer's cell, the text that it opens with, and its new text. */
  function cellFor(name, {code, text}) {
    const {number, written, label} = practiceWork.parse(name);
    if (!written) {
      const opening = answerLine.replace("{}", number) + "\n";
      return {type: "code", opening, source: opening + code};
    }
    const opening = `${label} ${writeHere.replace("{}", number)}`.trimStart();
    return {type: "markdown", opening, source: label ? `${label} ${text}` : text};
  }

  function filled(notebook) {
    const cells = structuredClone(notebook.cells);
    for (const [name, entry] of answers()) {
      const {type, opening, source} = cellFor(name, entry);
      const place = notebook.cells.findIndex(
        cell => cell.cell_type === type && [cell.source].flat().join("").startsWith(opening));
      if (place >= 0) cells[place].source = source;
      else { // the sheet has changed since this answer was written
        const kept = `Your earlier answer to ${name}:\n\n${practiceWork.answerIn(entry)}`;
        cells.push({cell_type: "raw", id: `earlier-${cells.length}`, metadata: {}, source: kept});
      }
    }
    return JSON.stringify({...notebook, cells}, null, 1);
  }

  function pointLinksAt(url) {
    for (const link of links()) Object.assign(link, {href: url, download: fileName});
    if (current !== address) URL.revokeObjectURL(current);
    current = url;
  }

  async function refresh() {
    if (!answers().length) return pointLinksAt(address);
    const notebook = await (blank ??= fetchBlank());
    // A new tab would show a file of JSON, and not download it.
    const file = new File([filled(notebook)], fileName, {type: "application/octet-stream"});
    pointLinksAt(URL.createObjectURL(file));
  }

  /** If the notebook has not arrived yet, or could not be fetched, give no blank one in its place. */
  async function waitForAnswers(event) {
    const link = event.target.closest("a");
    if (event.button > 1 || link?.href !== address || !answers().length) return;
    event.preventDefault();
    try {
      blank = fetchBlank();
      await refresh();
      link.click();
    } catch (error) {
      alert(`The notebook could not be fetched: ${error.message}`);
    }
  }

  if (location.protocol !== "file:") {
    practiceWork.follow(() => refresh().catch(() => {})); // a click tries again, and reports a failure
    document.addEventListener("click", waitForAnswers);
    document.addEventListener("auxclick", waitForAnswers);
  }

  return {
    link: textContent => Object.assign(document.createElement("a"), {href: current, download: fileName, textContent}),
  };
})();
