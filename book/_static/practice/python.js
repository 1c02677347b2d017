// The page's side of the worker. Requests take turns, and Python stays loaded between them.
let worker, fetched;
const jobs = []; // the first is with the worker

// A page that is left may be kept for the Back button, and its worker would run on.
addEventListener("pagehide", () => {
  while (jobs.length) stop(jobs.at(-1));
});

/**
 * Ask for an attempt, and return a promise of its reply, which is null if `signal` stops it.
 * On the way, `notify` is given {waiting}, {fetched} in bytes, {running} and printed {text}.
 */
export function attempt(request, signal, notify) {
  if (signal.aborted) return null;
  return new Promise((resolve, reject) => {
    const job = {request: JSON.stringify(request), notify, resolve, reject};
    signal.addEventListener("abort", () => stop(job));
    if (jobs.push(job) === 1) send();
    else notify({waiting: true});
  });
}

function send() {
  if (!worker) {
    fetched = 0;
    const script = new URL(`worker.js?touch=${navigator.maxTouchPoints}`, import.meta.url);
    worker = new Worker(script, {type: "module"});
    worker.onmessage = ({data}) => receive(data);
    worker.onerror = ({message}) => receive({failure: message ?? "its files could not be fetched"});
    jobs[0].notify({fetched});
  }
  worker.postMessage(jobs[0].request);
}

function receive(message) {
  if (message.reply) finish().resolve(message.reply);
  else if ("failure" in message) {
    discardWorker();
    finish()?.reject(new Error(message.failure));
  } else jobs[0]?.notify(message.bytes ? {fetched: (fetched += message.bytes)} : message);
}

function finish() {
  const job = jobs.shift();
  if (jobs.length) send();
  return job;
}

function stop(job) {
  if (job === jobs[0]) {
    // To interrupt Python and keep it takes shared memory, which GitHub Pages does not allow.
    discardWorker();
    finish();
  } else if (jobs.includes(job)) jobs.splice(jobs.indexOf(job), 1);
  job.resolve(null);
}

function discardWorker() {
  worker.onmessage = worker.onerror = null;
  worker.terminate();
  worker = null;
}
