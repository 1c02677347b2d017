// The reader's work, kept in the browser under the site's path and the name of each answer.
// Code is named as in "2.2". Its entry is {code, solved}: the text in the editor, and the text that
// passed the last check. A written answer is named as in "2.2 written (b)", and its entry is {text}.
const practiceWork = (() => {
  const prefix = `practice ${new URL("../..", document.currentScript.src).pathname} `;
  const NAME = /^(?<number>\w+\.\d+)(?<written> written(?: (?<label>\(\S{1,4}\)))?)?$/;
  const unsaved = new Map(); // what the browser would not keep; it lasts as long as the page
  const followers = [];

  function parse(name) {
    const {number, written, label = ""} = NAME.exec(name)?.groups ?? {};
    return number && {number, written: Boolean(written), label};
  }

  function isValid(name, entry) {
    if (!parse(name) || entry?.constructor !== Object) return false;
    const fields = parse(name).written ? ["text"] : ["code", "solved"];
    return Object.entries(entry).every(([key, value]) => fields.includes(key) && typeof value === "string");
  }

  function read(name) {
    try {
      const entry = JSON.parse(unsaved.get(name) ?? localStorage.getItem(prefix + name));
      return isValid(name, entry) ? entry : {};
    } catch {
      return {};
    }
  }

  function storedNames() {
    try {
      const keys = Object.keys(localStorage).filter(key => key.startsWith(prefix));
      return keys.map(key => key.slice(prefix.length));
    } catch {
      return []; // the browser refuses all storage
    }
  }

  function store(name, json) {
    try {
      localStorage.setItem(prefix + name, json);
      unsaved.delete(name);
    } catch {
      unsaved.set(name, json);
    }
  }

  const answerIn = entry => entry.code ?? entry.text;

  addEventListener("beforeunload", event => unsaved.size && event.preventDefault());

  return {
    parse,
    isValid,
    read,
    answerIn,
    /** Return [name, entry] for every answer on the site, in the order of the exercises. */
    all() {
      const names = [...new Set([...storedNames(), ...unsaved.keys()])];
      names.sort((a, b) => a.localeCompare(b, "en", {numeric: true}));
      return names.map(name => [name, read(name)]).filter(([, entry]) => answerIn(entry) !== undefined);
    },
    /** Keep some entries, given by name. Ask `isSaved` whether the browser took them. */
    write(entries) {
      for (const [name, entry] of Object.entries(entries)) store(name, JSON.stringify(entry));
      for (const update of followers) update();
    },
    isSaved: name => !unsaved.has(name),
    /** A tick stands only for the very code that passed. */
    isSolved(number) {
      const {code, solved} = read(number);
      return solved !== undefined && solved === code;
    },
    /** Call now, and whenever this page or another may have changed the work. */
    follow(update) {
      update();
      followers.push(update);
      addEventListener("storage", update);
      addEventListener("pageshow", update);
    },
  };
})();
