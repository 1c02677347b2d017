// Python, away from the page's thread. Each message is a request for attempt.py.
import {makeStoppable, revealTouchScreen} from "./webkit.js";

const runtime = new URL("runtime/", import.meta.url);
revealTouchScreen(Number(new URLSearchParams(location.search).get("touch")));

// Pyodide has no way to report progress, so count what passes through fetch.
const plainFetch = fetch;
self.fetch = (...request) => {
  const response = plainFetch(...request);
  response.then(count).catch(fail); // Pyodide would only log a failure, and wait for ever
  return response;
};

// It would wait for ever, too, in a browser that is too old for it or has too little memory.
const plainInstantiate = self.WebAssembly?.instantiateStreaming;
if (plainInstantiate) {
  WebAssembly.instantiateStreaming = (...request) => {
    const instance = plainInstantiate(...request);
    instance.catch(fail);
    return instance;
  };
}

async function count(response) {
  if (!response.ok) throw new Error(`${response.url} gave status ${response.status}`);
  const reader = response.clone().body.getReader();
  for (let chunk; (chunk = (await reader.read()).value); ) postMessage({bytes: chunk.length});
}

function fail(error) {
  postMessage({failure: error.message});
}

async function start() {
  if (!plainInstantiate) throw new Error("this browser has WebAssembly switched off");
  // Unlike the rest, the course's code changes from one build of the site to the next.
  const archives = [["numpy.zip"], ["course.zip", {cache: "no-cache"}]].map(
    async ([name, options]) => (await fetch(new URL(name, runtime), options)).arrayBuffer());
  const {loadPyodide} = await import(new URL("pyodide.mjs", runtime));
  const [python, ...contents] = await Promise.all([loadPyodide(), ...archives]);
  const extractDir = python.runPython("import site; site.getsitepackages()[0]");
  for (const archive of contents) python.unpackArchive(archive, "zip", {extractDir});
  const {attempt} = python.pyimport("linreg_course.publish.practice.attempt");
  makeStoppable(python);
  return attempt;
}

const started = start();
started.catch(fail);

onmessage = async ({data: request}) => {
  try {
    const attempt = await started;
    postMessage({running: true});
    postMessage({reply: JSON.parse(attempt(request, text => postMessage({text})))});
  } catch (error) {
    fail(error);
  }
};
