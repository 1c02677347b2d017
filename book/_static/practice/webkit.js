// What the worker must do in WebKit, the engine of Safari and of every browser on an iPhone or iPad.
const isWebKit = /AppleWebKit/.test(navigator.userAgent) && !/Chrome\//.test(navigator.userAgent);
const QUICK_STEPS = 4; // that Python may take between two calls to JavaScript
const SLOW = 10; // milliseconds between two calls

/**
 * Pyodide avoids a feature of WebAssembly that crashes iOS 18. An iPad calls itself a Mac, so
 * Pyodide knows it by `maxTouchPoints`, which only the page has. Call this before Pyodide loads.
 */
export function revealTouchScreen(maxTouchPoints) {
  Object.defineProperty(navigator, "maxTouchPoints", {value: maxTouchPoints});
}

/**
 * WebKit ends a terminated worker only when it next runs JavaScript, which a loop in Python never
 * does. So we make Python look for a signal in a JavaScript object. None ever arrives.
 */
export function makeStoppable(python) {
  if (!isWebKit) return;
  const runtime = python._module;
  // Python counts its steps down to the next look. Its usual 50 could be minutes of NumPy.
  const countdown = runtime.__Py_emscripten_signal_clock / Int32Array.BYTES_PER_ELEMENT;
  let lastLook = Date.now();
  python.setInterruptBuffer({
    get 0() {
      const now = Date.now();
      runtime.HEAP32[countdown] = now - lastLook > SLOW ? 0 : QUICK_STEPS;
      lastLook = now;
      return 0;
    },
    set 0(signal) {},
  });
}
