// The marking page's keys and saves. The server makes every page, and judges every entry.

const $ = (selector) => document.querySelector(selector);
const $$ = (selector) => [...document.querySelectorAll(selector)];
let entry;
let isSaving = false;

const isEdited = () =>
  entry && [$("#mark"), $("#comment")].some((field) => field.value !== field.defaultValue);

// Send a form. Whatever fails, the page stays as it is, with all that was typed.
async function send(form, button) {
  if (isSaving) return;
  isSaving = true;
  $("#failure").textContent = "";
  $("#status").textContent = form.dataset.doing ?? "Saving…";
  try {
    const body = new URLSearchParams(new FormData(form, button));
    const response = await fetch(form.action, { method: "POST", body }).catch(() => {
      throw new Error("linreg-course mark does not answer; has it been stopped?");
    });
    const text = await response.text();
    if (response.headers.has("Seen")) {
      form.elements.seen.value = response.headers.get("Seen");
      form.dataset.clashed = "yes";
    }
    if (!response.ok) throw new Error(text);
    if (form === entry) {
      const words = `${form.dataset.label}, ${body.get("mark") || "no mark"}`;
      sessionStorage.saved = JSON.stringify({ words, address: location.href });
    }
    if (form.id === "write") [form.hidden, $("#written").hidden] = [true, false];
    else if (!text) return location.reload();
    else if (!(form === entry && (await turnTo(text)))) return location.assign(text);
  } catch (error) {
    $("#failure").textContent = `${form.dataset.failure ?? "Not saved"}: ${error.message}`;
  }
  isSaving = false;
  $("#status").textContent = "";
}

// Put the next answer in place of this one, which is quicker than loading a page. Tell if it came.
async function turnTo(address) {
  const html = await fetch(address).then((response) => response.text()).catch(() => "");
  const next = new DOMParser().parseFromString(html, "text/html");
  if (!next.querySelector("#entry")) return false;
  for (const part of ["header", "main", "#last"]) $(part).replaceWith(next.querySelector(part));
  history.pushState(null, "", address);
  setUp();
  return true;
}

document.addEventListener("submit", (event) => {
  event.preventDefault();
  const form = event.target;
  if (form !== entry) {
    if (!isEdited()) return send(form, event.submitter);
    $("#failure").textContent = "Save this entry first, or clear it with Escape.";
  } else if (!isEdited()) $("#skip").click();
  else if (form.dataset.kind === "code" && $("#mark").value && !$("#comment").value.trim()) {
    $("#failure").textContent = "Not saved: give a reason, which the student will read.";
    $("#comment").focus();
  } else send(form);
});
addEventListener("beforeunload", (event) => isEdited() && !isSaving && event.preventDefault());
addEventListener("popstate", () => location.reload());
addEventListener("pageshow", (event) => event.persisted && location.reload());

const holds = (item, typed) =>
  typed.split(/\s+/).every((word) => item.textContent.toLowerCase().includes(word.toLowerCase()));

// Show the earlier comments that hold every word typed; all of them if none does.
function narrowComments(typed) {
  const found = $$("#comments li").filter((item) => holds(item.querySelector("span"), typed));
  for (const item of $$("#comments li")) item.hidden = found.length && !found.includes(item);
}

const hasLines = (comment, lines) => `\n${comment}\n`.includes(`\n${lines}\n`);

// The full points, with those of each of the rubric's entries that a comment has.
function rubricTotal(comment) {
  const outOf = Number(entry.dataset.outOf);
  const applied = $$("#comments button").filter((button) => hasLines(comment, button.value));
  const total = applied.reduce((sum, button) => sum + Number(button.dataset.points), outOf);
  return Number(Math.min(Math.max(total, 0), outOf).toFixed(6));
}

// Add an entry of the rubric, in place of any words typed to find it, or take it off again.
// The mark follows the rubric, unless the marker has typed another.
function reuse(button) {
  const [mark, comment] = [$("#mark"), $("#comment")];
  const before = comment.value.trim();
  const hasEntry = $$("#comments button").some(({ value }) => hasLines(before, value));
  const isTotal = hasEntry && Number(mark.value.replace(",", ".")) === rubricTotal(before);
  if (hasLines(before, button.value)) {
    comment.value = `\n${before}\n`.replace(`\n${button.value}\n`, "\n").trim();
  } else {
    const wasSearch = !hasEntry && holds(button.querySelector("span"), before);
    comment.value = `${wasSearch ? "" : before}\n${button.value}`.trim();
  }
  // A comment says nothing of the other checked parts, so it cannot give their total.
  const follows = !entry.dataset.checked && (!mark.value || isTotal);
  if (follows) mark.value = comment.value && rubricTotal(comment.value);
  narrowComments("");
  mark.focus();
  mark.select();
}

// Say what an overrule of several checked parts would do, as it is typed.
function showEffect() {
  if (!entry.dataset.checked) return;
  const typed = $("#mark").value.trim().replace(",", ".");
  const checked = Number(entry.dataset.checked);
  const total = Number((Number(typed) + (/^[+-]/.test(typed) ? checked : 0)).toFixed(6));
  const change = Number(Math.abs(total - checked).toFixed(6));
  const comparison = change ? `${change} ${total > checked ? "more" : "less"} than` : "the same as";
  const words = `That makes ${total} of ${entry.dataset.outOf}, ${comparison} the checks give.`;
  $("#effect").value = typed && Number.isFinite(total) ? words : "";
}

function moveAmongComments(step) {
  const stops = [$("#comment"), ...$$("#comments li:not([hidden]) button")];
  stops[stops.indexOf(document.activeElement) + step]?.focus();
}

// Return what a key does where the focus is, if anything.
function action(event) {
  const { key, target } = event;
  const inText = target.matches("textarea, input:not(#mark)");
  if (key === "Enter" && target.matches("#mark, #comment") && !event.shiftKey) {
    return () => event.repeat || entry.requestSubmit($("#entry .primary"));
  }
  if (key === "Enter" && target.id === "find") return () => $("tbody tr:not([hidden]) a")?.click();
  if (key === "Escape" && entry) {
    return () => {
      entry.reset();
      if (entry.dataset.clashed) return location.reload(); // to show the other mark
      narrowComments("");
      showEffect();
      $("#failure").textContent = "";
      $("#mark").focus();
    };
  }
  const step = { ArrowDown: 1, ArrowUp: -1 }[key];
  const atEnd = target.id === "comment" && target.selectionStart === target.value.length;
  if (step && (target.closest("#comments") || (atEnd && step > 0))) {
    return () => moveAmongComments(step);
  }
  if (inText) return null;
  const distance = { ArrowDown: 80, ArrowUp: -80, PageDown: 400, PageUp: -400 }[key];
  if (distance && target.id === "mark") {
    return () => $(event.shiftKey ? "#reference" : "#work").scrollBy(0, distance);
  }
  if (key.startsWith("Arrow") && isEdited()) return null; // they move the caret
  if (key === "/" && isEdited()) return null; // as in 1/2, which the server then refuses
  const control = $$("[data-key]").find((element) => element.dataset.key === key);
  return control && (() => control.click());
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const act = isSaving && entry ? () => {} : action(event);
  if (!act) return;
  event.preventDefault();
  act();
});

document.addEventListener("click", ({ target }) => {
  if (target.closest("#comments button")) reuse(target.closest("button"));
  if (target.matches(".answer img")) target.classList.toggle("whole");
});
$("#find")?.addEventListener("input", ({ target }) => {
  for (const row of $$("tbody tr")) row.hidden = !holds(row, target.value);
});

function setUp() {
  entry = $("#entry");
  if (entry) {
    $("#comment").oninput = ({ target }) => narrowComments(target.value);
    $("#mark").oninput = showEffect;
    showEffect();
    $("#mark").focus();
    $("#mark").select();
    // The fields must not move as the list below them narrows.
    for (const list of $$("#comments")) list.style.height = `${list.offsetHeight}px`;
    // The question and solution stay where they were scrolled to, from one answer to the next.
    const reference = $("#reference");
    reference.scrollTop = sessionStorage[entry.dataset.task] ?? 0;
    reference.onscroll = () => (sessionStorage[entry.dataset.task] = reference.scrollTop);
  }
  if (sessionStorage.saved) {
    const { words, address } = JSON.parse(sessionStorage.saved);
    Object.assign($("#last"), { href: address, hidden: false }).prepend(`Last saved: ${words} `);
  }
  $("#names").addEventListener("submit", () => sessionStorage.removeItem("saved"));
}

setUp();
if ($("#write")) send($("#write"));
