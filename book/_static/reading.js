// What the theme leaves undone for a reader, above all on a phone.

// Whatever is wider than its box gets the class "cut", and "more" until it is scrolled to its end.
const SCROLLERS = "pre, span.math, mjx-container, .pst-scrollable-table-container, .text_html";
const SLACK = 3; // pixels: an italic letter may lean out of its box
const SETTLING_MS = 1000; // for the marks and the legends, which follow the last font

// How much of a listing is beyond its box. Text that only reaches into the padding is in view,
// and so is a line that ends in spaces.
function hiddenText(listing) {
  const range = new Range();
  const texts = document.createTreeWalker(listing, NodeFilter.SHOW_TEXT);
  let end = -Infinity;
  for (let text; (text = texts.nextNode());) {
    for (const { index } of text.data.matchAll(/\S(?= *$)/gm)) {
      range.setStart(text, index);
      range.setEnd(text, index + 1);
      end = Math.max(end, range.getBoundingClientRect().right);
    }
  }
  return end + listing.scrollLeft - listing.getBoundingClientRect().right;
}

function markIfCut(box) {
  const clips = getComputedStyle(box).overflowX !== "visible";
  // Within a line, MathJax's hidden copy for screen readers would count towards scrollWidth.
  const formula = box.querySelector("span.math:scope mjx-math");
  const excess = clips ? (formula?.offsetWidth ?? box.scrollWidth) - box.clientWidth : 0;
  if (excess > 0) box.tabIndex = 0; // or the keyboard could not scroll it
  const hidden = excess > 0 && box.matches("pre") ? hiddenText(box) : excess;
  const cut = box.classList.toggle("cut", hidden > SLACK);
  box.classList.toggle("more", cut && hidden - box.scrollLeft > SLACK);
}

function watchScrollers(article) {
  const resized = new ResizeObserver((entries) =>
    requestAnimationFrame(() => entries.forEach(({ target }) => markIfCut(target))),
  );
  const watch = () => article.querySelectorAll(SCROLLERS).forEach((box) => resized.observe(box));
  new MutationObserver(watch).observe(article, { childList: true, subtree: true });
  article.addEventListener(
    "scroll",
    ({ target }) => target.matches(SCROLLERS) && markIfCut(target),
    true,
  );
  document.fonts.addEventListener("loadingdone", () => {
    resized.disconnect(); // a new font widens a formula, and leaves its box as it was
    watch();
  });
  watch();
}

// A link within the page loads nothing, so the drawer that holds it would stay open.
function closeDrawer({ target }) {
  if (target.closest("a[href^='#']")) target.closest("dialog")?.close();
}

function showTarget() {
  const target = document.querySelector(":target");
  if (!target) return;
  for (let fold = target; (fold = fold.parentElement.closest("details"));) fold.open = true;
  target.scrollIntoView({ behavior: "instant" });
}

// Formulas, fonts and figures arrive late, and each moves the passage that a link led to. Keep it
// at the top until the page is complete, or until the reader moves on.
async function holdTarget(article) {
  if (performance.getEntriesByType("navigation")[0]?.type !== "navigate") return;
  const resized = new ResizeObserver(showTarget);
  resized.observe(article);
  for (const kind of ["wheel", "keydown", "pointerdown"])
    addEventListener(kind, () => resized.disconnect(), true);
  await new Promise((loaded) => addEventListener("load", loaded));
  await window.MathJax?.startup?.promise;
  await new Promise(requestAnimationFrame); // the formulas ask for their fonts when they are drawn
  await document.fonts.ready;
  setTimeout(() => resized.disconnect(), SETTLING_MS);
}

document.addEventListener("click", closeDrawer, true);
addEventListener("DOMContentLoaded", () => {
  const article = document.querySelector("article");
  if (!article) return;
  watchScrollers(article);
  holdTarget(article);
});
