// Typeset the maths in a written answer with the page's MathJax. The rest of it stays plain text.
// The page's own TeX would follow \href and \require, and an answer's macros would change it.
const EXTENSIONS = ["boldsymbol", "cancel", "color"];
const OPTIONS = {
  packages: ["base", "ams", "newcommand", "configmacros", "noundefined", ...EXTENSIONS],
  macros: {mmlToken: "\\backslash\\text{mmlToken}"}, // it makes any element, even a picture
  inlineMath: [["$", "$"]],
  displayMath: [["$$", "$$"]],
  processRefs: false,
  formatError(tex, error) {
    throw error; // MathJax's own message would not wrap on a phone
  },
};
const UNSAFE_ATTRIBUTES = ["href", "id", "style"]; // from \ref, \label and \fcolorbox

await MathJax.startup.promise;
await MathJax.loader.load(...EXTENSIONS.map(name => `[tex]/${name}`));
const page = MathJax.startup.document;

function newParser() {
  const tex = new MathJax._.input.tex_ts.TeX(OPTIONS);
  tex.setAdaptor(page.adaptor);
  tex.setMmlFactory(page.mmlFactory);
  tex.postFilters.add(({data}) => data.root.walkTree(node => {
    for (const name of UNSAFE_ATTRIBUTES) delete node.attributes?.getAllAttributes()[name];
  }));
  return tex;
}

function formula(tex, {math, display}, {em, ex, containerWidth, lineWidth, scale}) {
  if (display === null) return math; // an escaped dollar sign
  const item = new page.options.MathItem(math, tex, display);
  item.start.node = document.body;
  item.setMetrics(em, ex, containerWidth, lineWidth, scale);
  try {
    item.convert(page);
    return item.typesetRoot;
  } catch ({message}) {
    const textContent = `[${math.trim()}: ${message}]`;
    return Object.assign(document.createElement("span"), {className: "practice-bad-tex", textContent});
  }
}

/** Fill an element with the text's paragraphs, or leave it empty if they have no maths. */
export function typeset(text, preview) {
  const tex = newParser();
  const metrics = MathJax.getMetricsFor(preview.parentElement, false);
  const paragraphs = text.trim().split(/\n\s*\n/).map(source => {
    const paragraph = document.createElement("p");
    let done = 0;
    for (const found of tex.findMath([source])) {
      paragraph.append(source.slice(done, found.start.n), formula(tex, found, metrics));
      done = found.end.n;
    }
    paragraph.append(source.slice(done));
    return paragraph;
  });
  const hasMaths = paragraphs.some(paragraph => paragraph.childElementCount);
  preview.replaceChildren(...(hasMaths ? paragraphs : []));
  MathJax.chtmlStylesheet(); // adds the rules for symbols that the page had not used
}
