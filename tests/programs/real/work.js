// Hot code, garbage, a worker, the thread pool and a child.
const { execFileSync } = require("child_process");
const { Worker, isMainThread, parentPort } = require("worker_threads");

function fibonacci(n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

function batch() {
  return Array.from({ length: 2e5 }, (_, i) => ({ i })).length + fibonacci(37);
}

if (isMainThread) {
  new Worker(__filename).on("message", (theirs) =>
    require("crypto").pbkdf2("a", "b", 1e5, 8, "sha256", (_, key) =>
      console.log(theirs, batch(), key.toString("hex"), `${execFileSync("echo", ["child"])}`)));
} else {
  parentPort.postMessage(batch());
}
