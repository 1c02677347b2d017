// On the front page, show how far the reader has come, once they have begun.
practiceWork.follow(() => {
  const panel = document.querySelector(".practice-progress");
  let [solved, all, begun, next] = [0, 0, false, null];
  for (const sheet of panel.querySelectorAll("[data-exercises]")) {
    const numbers = sheet.dataset.exercises.split(" ");
    const open = numbers.filter(number => !practiceWork.isSolved(number));
    const done = numbers.length - open.length;
    sheet.querySelector("span").textContent = `${done} of ${numbers.length}`;
    sheet.style.setProperty("--done", `${(100 * done) / numbers.length}%`);
    solved += done;
    all += numbers.length;
    // Go on in the last sheet that was touched, or in the first after it with work left.
    if (numbers.some(number => "code" in practiceWork.read(number))) [begun, next] = [true, null];
    if (open.length) next ??= {number: open[0], href: sheet.href};
  }
  const [tally, onward] = panel.querySelector("p").children;
  tally.textContent = `You have solved ${solved} of the ${all} exercises that are checked in the page.`;
  onward.hidden = !next;
  if (next) {
    onward.textContent = `Go on with ${next.number}`;
    onward.href = `${next.href}#exercise-${next.number.replace(".", "-")}`;
  }
  panel.hidden = !begun;
});
