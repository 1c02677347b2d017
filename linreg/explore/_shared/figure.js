// Shared by every figure: draws the scenes that scene.py describes, and builds the controls.
//
// A figure whose scenes are not all computed ahead of time brings a `script` with:
//   draw(state, data)                 -> {marks: {name: points}, readout: [text, ...]}
//   drag(name, point, state, data)    -> the changes to the state, if it has handles
//   act(name, state, data)            -> the changes to the state after a button or a choice

const MARGIN = { left: 56, right: 12, top: 8, bottom: 42 };
const NO_MARGIN = { left: 0, right: 0, top: 0, bottom: 0 };
const ARROW_KEYS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const OFF = "off the map";
const WIDEST_PANE = 560; // pixels, as in figure.css
const KEY_PIXELS = 4;
const GLIDE_MS = 700;

// Numbers

const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
const sum = (values) => values.reduce((total, value) => total + value, 0);
const mean = (values) => sum(values) / values.length;
const pairs = (x, y) => x.map((value, i) => [value, y[i]]);
const lineAcross = (ends, [intercept, slope]) => ends.map((x) => [x, intercept + slope * x]);

function fixed(value, decimals) {
  const digits = { minimumFractionDigits: decimals, maximumFractionDigits: decimals };
  return value.toLocaleString("en", { ...digits, signDisplay: "negative" }).replace("-", "−");
}

function fitLine(x, y) {
  const [xMean, yMean] = [mean(x), mean(y)];
  const covariation = sum(x.map((value, i) => (value - xMean) * (y[i] - yMean)));
  const slope = covariation / sum(x.map((value) => (value - xMean) ** 2));
  return [yMean - slope * xMean, slope];
}

// Elements

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

const html = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// Marks. Each shape takes one piece of a mark, in pixels, and returns its SVG elements.

const polyline = (points) => [svg("polyline", { points })];

const SHAPES = {
  dots: (points, { size }) => points.map(([cx, cy]) => svg("circle", { cx, cy, r: 3.5 * size })),
  // Stands on the edge for a dot beyond it, and points that way.
  beyond([[x, y], [farX, farY]]) {
    const degrees = (Math.atan2(farY - y, farX - x) * 180) / Math.PI;
    const transform = `translate(${x},${y}) rotate(${degrees})`;
    return [svg("path", { d: "M-1,0l-9,5v-10z", transform })];
  },
  line: polyline,
  dashes: polyline,
  handle: () => [],
  area: (points) => [svg("polygon", { points })],
  text: ([[x, y]], { label }) => [svg("text", { x, y }, label)],
  cross: (points) => points.map(([x, y]) => svg("path", { d: `M${x - 7},${y}h14m-7,-7v14` })),
  ellipse([[x, y], ...ends]) {
    const semiAxes = ends.map(([endX, endY]) => [endX - x, endY - y]);
    return [svg("circle", { r: 1, transform: `matrix(${semiAxes},${x},${y})` })];
  },
  arrow([[fromX, fromY], [x, y]]) {
    const length = Math.hypot(x - fromX, y - fromY);
    const head = Math.min(11, length);
    const degrees = (Math.atan2(y - fromY, x - fromX) * 180) / Math.PI;
    const d = `M${-length},0H${-head}v${head / 3}L-1,0L${-head},${-head / 3}V0`;
    return [svg("path", { d, transform: `translate(${x},${y}) rotate(${degrees})` })];
  },
};

// Where a mark's sample is drawn in the legend's box of 22 by 16 pixels.
const SAMPLES = {
  dots: [[11, 8]],
  cross: [[11, 8]],
  beyond: [
    [17, 8],
    [22, 8],
  ],
  area: [
    [5, 2],
    [17, 2],
    [17, 14],
    [5, 14],
  ],
  ellipse: [
    [11, 8],
    [21, 8],
    [11, 3],
  ],
};

function drawMark(mark, pieces) {
  const style = `color: var(--${mark.colour}); --size: ${mark.size}; --opacity: ${mark.opacity}`;
  const shapes = pieces.flatMap((piece) => SHAPES[mark.kind](piece, mark));
  return svg("g", { class: `mark-${mark.kind}`, style }, ...shapes);
}

// The marks that a legend lists. One entry explains all the pointers, and comes last.
function legendEntries(marks) {
  const listed = marks.filter(({ kind, label }) => label && kind !== "text" && kind !== "handle");
  const pointer = marks.find((mark) => mark.kind === "beyond");
  return pointer ? [...listed, { ...pointer, label: OFF }] : listed;
}

function drawLegend(entries) {
  return entries.map((mark) => {
    const legible = { ...mark, opacity: Math.max(mark.opacity, 0.6) };
    const sample = drawMark(legible, [
      SAMPLES[mark.kind] ?? [
        [1, 8],
        [21, 8],
      ],
    ]);
    return html("span", {}, svg("svg", { width: 22, height: 16 }, sample), mark.label);
  });
}

// Panels

function layOut({ x, y, aspect, turns }, outerWidth) {
  const { left, right, top, bottom } = turns ? NO_MARGIN : MARGIN;
  const width = outerWidth - left - right;
  const height = width * aspect;
  const [xScale, yScale] = [width / (x.high - x.low), height / (y.high - y.low)];
  return {
    left,
    top,
    width,
    height,
    outerHeight: top + height + bottom,
    toPixels: ([atX, atY]) => [(atX - x.low) * xScale, (y.high - atY) * yScale],
    toData: ([across, down]) => [x.low + across / xScale, y.high - down / yScale],
    inside: ([across, down]) => [clamp(across, 0, width), clamp(down, 0, height)],
    isBeyond: ([across, down]) => Math.min(across, down, width - across, height - down) < -1,
  };
}

// The panel's marks in pixels, with a pointer for each dot that has left it.
function marksInPixels({ marks, turns }, { toPixels, inside, isBeyond }) {
  return marks.flatMap((mark) => {
    const placed = { ...mark, points: mark.points.map((piece) => piece.map(toPixels)) };
    const lost = mark.kind === "dots" && !turns ? placed.points.flat().filter(isBeyond) : [];
    const pointers = { ...mark, kind: "beyond", points: lost.map((at) => [inside(at), at]) };
    return lost.length ? [placed, { ...pointers, label: "" }] : [placed];
  });
}

// Each legend that a panel can have. A script may move any of the dots that it names off the map.
function possibleLegends(versions, isScripted) {
  const legends = versions.map((panel) => {
    const marks = marksInPixels(panel, layOut(panel, WIDEST_PANE));
    const moving = isScripted && !panel.turns && marks.find((m) => m.kind === "dots" && m.name);
    return legendEntries(moving ? [...marks, { ...moving, kind: "beyond", label: "" }] : marks);
  });
  const byLabels = legends.map((entries) => [entries.map(({ label }) => label).join(), entries]);
  return [...new Map(byLabels).values()];
}

function drawAxes({ x, y }, { left, width, height, toPixels }) {
  const xTicks = x.ticks.flatMap(([value, text]) => {
    const [at] = toPixels([value, 0]);
    return [svg("path", { d: `M${at},0V${height}` }), svg("text", { x: at, y: height + 12 }, text)];
  });
  const yTicks = y.ticks.flatMap(([value, text]) => {
    const [, at] = toPixels([0, value]);
    return [svg("path", { d: `M0,${at}H${width}` }), svg("text", { x: -5, y: at }, text)];
  });
  const upright = `translate(${8 - left},${height / 2}) rotate(-90)`;
  return [
    svg("g", { class: "ticks" }, ...xTicks),
    svg("g", { class: "ticks at-left" }, ...yTicks),
    svg("path", { class: "spines", d: `M0,0V${height}H${width}` }),
    svg("text", { x: width / 2, y: height + 31 }, x.label),
    svg("text", { transform: upright }, y.label),
  ];
}

// Calls `begin` when a drag or an arrow key starts; that returns what to do with the distance moved.
function onDrag(element, begin) {
  element.onpointerdown = (down) => {
    const move = begin();
    element.setPointerCapture(down.pointerId);
    element.onpointermove = (now) => move(now.clientX - down.clientX, now.clientY - down.clientY);
  };
  element.onlostpointercapture = () => (element.onpointermove = null);
  element.onkeydown = (event) => {
    if (!(event.key in ARROW_KEYS)) return;
    event.preventDefault();
    begin()(...ARROW_KEYS[event.key].map((step) => step * KEY_PIXELS * (event.shiftKey ? 5 : 1)));
  };
}

function makePanel(first, legends, figure) {
  const picture = svg("svg", {
    role: "img",
    "aria-label": `${first.y.label} against ${first.x.label}`,
  });
  const legend = html("div", { class: "key", "aria-hidden": true });
  const element = html("div", { class: first.turns ? "pane turns" : "pane" }, picture, legend);
  const handles = {};
  let layout;

  if (first.turns) {
    picture.setAttribute("aria-label", "A view of space; drag it, or use the sliders, to turn it");
    onDrag(picture, () => {
      const { turn, tilt } = figure.state;
      return (across, down) =>
        figure.change({
          turn: clamp(turn + across / 2, -180, 180),
          tilt: clamp(tilt + down / 2, 0, 90),
        });
    });
  }
  for (const { name, label, colour } of first.marks.filter((mark) => mark.kind === "handle")) {
    const button = html("button", {
      type: "button",
      class: "handle",
      style: `color: var(--${colour})`,
    });
    button.ariaLabel = `${label}: drag, or use the arrow keys`;
    handles[name] = { button };
    element.append(button);
    onDrag(button, () => {
      const [x, y] = handles[name].at;
      return (across, down) =>
        figure.drag(name, layout.toData(layout.inside([x + across, y + down])));
    });
  }

  // The legend always has the height of the tallest one, or the controls below it would jump.
  function reserveLegend() {
    legend.style.minHeight = "";
    const heights = legends.map((entries) => {
      legend.replaceChildren(...drawLegend(entries));
      return legend.offsetHeight;
    });
    legend.style.minHeight = `${Math.max(...heights) + 1}px`; // offsetHeight is rounded
  }

  function show(panel) {
    if (!element.clientWidth) return; // hidden for now; it is drawn when it gets a size
    layout = layOut(panel, element.clientWidth);
    const { left, top, width, height, outerHeight, inside, isBeyond } = layout;
    const marks = marksInPixels(panel, layout);
    const axes = panel.turns ? [] : drawAxes(panel, layout);
    const clipped = svg(
      "svg",
      { width, height },
      ...marks.map((mark) => drawMark(mark, mark.points)),
    );
    picture.style.height = `${outerHeight}px`;
    picture.replaceChildren(svg("g", { transform: `translate(${left},${top})` }, ...axes, clipped));
    legend.replaceChildren(...drawLegend(legendEntries(marks)));
    for (const { name, points } of marks.filter((mark) => mark.kind === "handle")) {
      const [x, y] = (handles[name].at = inside(points[0][0]));
      handles[name].button.textContent = isBeyond(points[0][0]) ? OFF : "";
      Object.assign(handles[name].button.style, { left: `${left + x}px`, top: `${top + y}px` });
    }
  }
  return { element, reserveLegend, show };
}

// Controls. Each returns its element, and a function that makes it show a state.

// A place for a value, which figure.css makes as wide as the widest of these texts.
const makeValue = (texts) => html("b", { "data-texts": [...new Set(texts)].join("\n") });

function makeRange({ name, label, options }, limits, format, onInput) {
  const input = html("input", { type: "range", "aria-label": label, ...limits });
  const value = makeValue(options ?? [limits.min, limits.max].map(format));
  value.setAttribute("aria-hidden", true);
  input.oninput = () => onInput(input.valueAsNumber);
  const show = (state) => {
    input.value = state[name];
    value.textContent = input.ariaValueText = format(state[name]);
  };
  return {
    element: html("label", { class: "slider" }, html("span", {}, label), value, input),
    show,
  };
}

function makeButton(label, onclick) {
  return {
    element: Object.assign(html("button", { type: "button" }, label), { onclick }),
    show() {},
  };
}

function makeRadios({ name, label, options }, choose) {
  const inputs = options.map((_, i) =>
    Object.assign(html("input", { type: "radio", name }), { onchange: () => choose(i) }),
  );
  const labels = options.map((option, i) => html("label", {}, inputs[i], option));
  const group = html(
    "div",
    { role: "radiogroup", "aria-label": label },
    html("span", {}, label),
    ...labels,
  );
  // A form of its own keeps these apart from the radio buttons of any other figure.
  return {
    element: html("form", {}, group),
    show: (state) => (inputs[state[name]].checked = true),
  };
}

function makeControl(control, figure) {
  const { type, name, label, options, look, low, high, decimals, goal } = control;
  if (type === "Button")
    return makeButton(label, () => (name ? figure.act(name) : figure.glide(goal)));
  if (type === "Slider") {
    const limits = { min: low, max: high, step: "any" };
    return makeRange(
      control,
      limits,
      (at) => fixed(at, decimals),
      (at) => figure.change({ [name]: at }),
    );
  }
  const choose = (at) => figure.act(name, { [name]: at });
  if (look === "radio") return makeRadios(control, choose);
  if (look === "button")
    return makeButton(label, () => choose((figure.state[name] + 1) % options.length));
  return makeRange(control, { min: 0, max: options.length - 1 }, (at) => options[at], choose);
}

// The figure

function panelsOf(frame, parts) {
  return frame.panels.map(([axes, ...marks]) => ({
    ...parts[axes],
    marks: marks.map((mark) => parts[mark]),
  }));
}

function sceneAt(state, { controls, frames, parts, data }, script) {
  const choices = script ? [] : controls.filter((control) => control.type === "Choice");
  const frame =
    frames[choices.reduce((at, { name, options }) => at * options.length + state[name], 0)];
  const moved = script?.draw(state, data) ?? { marks: {}, readout: frame.readout };
  const asPieces = (points) => (Array.isArray(points[0][0]) ? points : asPieces([points]));
  const current = (mark) =>
    mark.name in moved.marks ? { ...mark, points: asPieces(moved.marks[mark.name]) } : mark;
  const panels = panelsOf(frame, parts).map((panel) => ({
    ...panel,
    marks: panel.marks.map(current),
  }));
  return { panels, readout: moved.readout };
}

function mount(root, spec, script) {
  let animation;
  const figure = {
    state: { ...spec.start },
    drag: (name, point) => figure.change(script.drag(name, point, figure.state, spec.data)),
    act: (name, changes) =>
      figure.change({
        ...changes,
        ...script?.act(name, { ...figure.state, ...changes }, spec.data),
      }),
    change(changes) {
      cancelAnimationFrame(animation);
      Object.assign(figure.state, changes);
      show();
    },
    glide(goal) {
      if (matchMedia("(prefers-reduced-motion: reduce)").matches) return figure.change(goal);
      const [from, began] = [{ ...figure.state }, performance.now()];
      const advance = () => {
        const time = Math.min(1, (performance.now() - began) / GLIDE_MS);
        const left = (1 + Math.cos(Math.PI * time)) / 2;
        const between = Object.entries(goal).map(([name, end]) => [
          name,
          end + left * (from[name] - end),
        ]);
        figure.change(Object.fromEntries(between));
        if (time < 1) animation = requestAnimationFrame(advance);
      };
      advance();
    },
  };

  const frames = spec.frames.map((frame) => panelsOf(frame, spec.parts));
  const panels = sceneAt(figure.state, spec, script).panels.map((panel, i) => {
    const versions = frames.map((frame) => frame[i]);
    return makePanel(panel, possibleLegends(versions, Boolean(script)), figure);
  });
  const controls = spec.controls.map((control) => makeControl(control, figure));
  const elements = controls.map(({ element }) => element);
  const buttons = elements.filter((element) => element.matches("button"));
  const others = elements.filter((element) => !element.matches("button"));
  const values = spec.readout.map((_, i) => makeValue(spec.frames.map((at) => at.readout[i])));
  const readout = spec.readout.map((label, i) =>
    html("div", {}, html("span", {}, label), " ", values[i]),
  );

  function show() {
    figure.scene = sceneAt(figure.state, spec, script);
    figure.scene.panels.forEach((panel, i) => panels[i].show(panel));
    figure.scene.readout.forEach((text, i) => (values[i].textContent = text));
    controls.forEach((control) => control.show(figure.state));
  }

  function resize() {
    panels.forEach((panel) => panel.reserveLegend());
    show();
  }

  // Or JupyterLab would take these keys, to move between cells or to start editing one.
  root.onkeydown = (event) => {
    const pressesButton = [" ", "Enter"].includes(event.key) && !event.shiftKey && !event.ctrlKey;
    if (pressesButton || /^(Arrow|Page|Home|End)/.test(event.key)) event.stopPropagation();
  };
  root.querySelector(".live")?.remove(); // a copy of a running figure comes with dead controls
  root.append(
    html(
      "div",
      { class: "live", role: "group", "aria-label": spec.description },
      html("div", { class: "panes" }, ...panels.map(({ element }) => element)),
      html("div", { class: "controls" }, ...others, html("div", { class: "buttons" }, ...buttons)),
      html("div", { class: "readout", role: "status" }, ...readout),
    ),
  );
  root.figure = figure; // for the console, and for tests
  resize();
  new ResizeObserver(() => requestAnimationFrame(resize)).observe(root);
  document.fonts.addEventListener("loadingdone", resize);
}
