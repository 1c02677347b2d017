// Searches the BOOK that _ext/search.py writes. Each result is a section, opened at its best passage.

const MOST_RESULTS = 30;
const EXCERPT = { before: 70, length: 260 }; // characters
const STOP_WORDS = new Set(
  "a an and are be by do does for how i in is it of on or that the to what why with".split(" "),
);
// Words in which the names of one thing differ: Cholesky's method, factorisation or decomposition.
const GENERIC_WORDS =
  /\b(algorithm|decomposition|factori[sz]ation|method|procedure|process|regression)s?\b/gi;
const GREEK = Object.fromEntries(
  `αalpha βbeta γgamma δdelta εepsilon ηeta θtheta κkappa λlambda μmu νnu πpi ρrho σsigma τtau φphi
  χchi ωomega`
    .split(/\s+/)
    .map((entry) => [entry[0], entry.slice(1)]),
);
const SIGNS = { "∇": "gradient", "∂": "partial derivative", "‖": "norm" };
// Applied to the query and to the book alike, so that a wrong guess such as "sise" does no harm.
const SPELLINGS = [
  [/([iy])z(e|ing|ation)/g, "$1s$2"],
  [/centered/g, "centred"],
  [/centering/g, "centring"],
  [/center/g, "centre"],
  [/our(s|ed|ing)?\b/g, "or$1"],
  [/skedastic/g, "scedastic"],
  [/\br2\b/g, "r squared"],
];

// Words

function words(text) {
  const plain = text
    .replace(/²|\^2\b/g, " squared ")
    .replace(/⁺|\^\+/g, " plus ")
    .replace(/[∇∂‖]/g, (sign) => ` ${SIGNS[sign]} `)
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[α-ω]/g, (letter) => ` ${GREEK[letter] ?? letter} `)
    .replace(/\u0302/g, " hat ")
    .replace(/['’]s\b|\p{M}|\^/gu, "");
  const spelt = SPELLINGS.reduce((text, rule) => text.replace(...rule), plain);
  return spelt.match(/\d+(\.\d+)+|[\p{L}\p{N}]+/gu) ?? [];
}

const stemmer = new Stemmer();
const stems = new Map();
const stem = (word) => stems.get(word) ?? stems.set(word, stemmer.stemWord(word)).get(word);
const tokens = (text) =>
  words(text)
    .filter((word) => !STOP_WORDS.has(word))
    .map(stem);
// One key for "pseudo-inverse", "pseudo inverse" and "pseudoinverses".
const joined = (text) =>
  stem(
    words(text)
      .filter((word) => !STOP_WORDS.has(word))
      .join(""),
  );
const withoutGenericWords = (text) => joined(text.replace(GENERIC_WORDS, ""));
const compounds = (text) => text.match(/\p{L}+([-–_]\p{L}+)+/gu) ?? [];
const indexed = (text) => [...tokens(text), ...compounds(text).map(joined)];

// Ranking

const index = new MiniSearch({
  fields: ["title", "terms", "text"],
  tokenize: indexed,
  processTerm: (token) => token,
  searchOptions: {
    tokenize: (token) => [token],
    boost: { title: 3, terms: 3 },
    boostDocument: (id) => (BOOK.sections[id].is_lesson ? 2 : 1),
  },
});
index.addAll(
  BOOK.sections.map(({ title, terms, passages }, id) => {
    return { id, title, terms, text: passages.map(([, text]) => text).join("\n") };
  }),
);
const names = BOOK.names.map(([name, id, anchor]) => {
  return { key: joined(name), looseKey: withoutGenericWords(name), id, anchor };
});

// The things that the query names exactly; failing that, apart from generic words.
function namedBy(query) {
  const [key, looseKey] = [joined(query), withoutGenericWords(query)];
  const exact = names.filter((name) => name.key === key);
  return exact.length || !looseKey ? exact : names.filter((name) => name.looseKey === looseKey);
}

// Sections with every word; failing that with words that begin so or nearly match; then with any.
function matches(query) {
  const all = { combineWith: "AND", queries: tokens(query) };
  const loose = {
    prefix: (token) => token.length > 2,
    fuzzy: (token) => /\D{5}/.test(token) && 0.2,
  };
  const beginsAlike = (term) => all.queries.some((token) => token[0] === term[0]);
  const attempts = [
    { combineWith: "OR", queries: [all, joined(query)] },
    { ...all, ...loose },
    { ...all, combineWith: "OR" },
  ];
  for (const attempt of attempts) {
    const found = index.search(attempt, { filter: ({ terms }) => terms.every(beginsAlike) });
    if (found.length) return found;
  }
  return [];
}

function search(query) {
  const own = tokens(query);
  if (!own.length) return [];
  const named = namedBy(query).map((name) => ({ ...name, terms: own }));
  const phrase = own.join(" ");
  const ranked = matches(query)
    .slice(0, 3 * MOST_RESULTS)
    .map(({ id, terms, score }) => {
      const { anchor, hasPhrase } = bestPassage(BOOK.sections[id], terms, phrase);
      return { id, terms, anchor, score: hasPhrase ? 2 * score : score };
    })
    .sort((a, b) => b.score - a.score);
  // An entry of the package's reference comes after the section that teaches it.
  const withSection = (found) => {
    const id = BOOK.sections[found.id].taught_in;
    if (id === null) return [found];
    const { anchor } = bestPassage(BOOK.sections[id], found.terms, phrase);
    return [{ id, anchor, terms: found.terms }, found];
  };
  const isFirst = ({ id }, at, all) => all.findIndex((other) => other.id === id) === at;
  return [...named, ...ranked].flatMap(withSection).filter(isFirst).slice(0, MOST_RESULTS);
}

// The first passage with the words side by side, or else with the most of them.
function bestPassage(section, terms, phrase) {
  const candidates = [[section.anchor, section.title], ...section.passages].map(
    ([anchor, text]) => {
      const own = indexed(text);
      const hasPhrase = ` ${own.join(" ")} `.includes(` ${phrase} `);
      return { anchor, hasPhrase, count: terms.filter((term) => own.includes(term)).length };
    },
  );
  return candidates.sort((a, b) => b.hasPhrase - a.hasPhrase || b.count - a.count)[0];
}

// The page

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function excerpt(text, terms) {
  const isHit = (piece) => indexed(piece).some((token) => terms.includes(token));
  const pieces = text.split(/(?<= )/);
  const hit = pieces.slice(0, Math.max(0, pieces.findIndex(isHit))).join("").length;
  const start = text.length > EXCERPT.length ? text.lastIndexOf(" ", hit - EXCERPT.before) + 1 : 0;
  const end = `${text} `.indexOf(" ", Math.min(text.length, start + EXCERPT.length));
  const shown = text.slice(start, end).split(/( )/);
  const marked = shown.map((piece) => (isHit(piece) ? element("mark", {}, piece) : piece));
  return [start ? "… " : "", ...marked, end < text.length ? " …" : ""];
}

function result({ id, anchor, terms }) {
  const { page, title, where, passages } = BOOK.sections[id];
  const [, text] = passages.find(([at]) => at === anchor) ?? passages[0] ?? ["", ""];
  return element(
    "li",
    {},
    element("a", { href: `${page}.html#${anchor}` }, title),
    element("span", { className: "where" }, where === title ? "" : where),
    element("p", {}, ...excerpt(text, terms)),
  );
}

const box = document.querySelector(".bd-search-container input");

function show() {
  const results = search(box.value);
  const count = `${results.length === MOST_RESULTS ? "The best " : ""}${results.length || "No"}`;
  document.getElementById("search-results").replaceChildren(...results.map(result));
  document.getElementById("search-status").textContent = box.value.trim()
    ? `${count} result${results.length === 1 ? "" : "s"}`
    : "Try a term, a symbol such as R², or the number of an exercise.";
}

box.value ||= new URLSearchParams(location.search).get("q") ?? "";
box.oninput = () => {
  history.replaceState(null, "", `?${new URLSearchParams({ q: box.value })}`);
  show();
};
box.focus();
show();
