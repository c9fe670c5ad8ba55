// The service's page. The server keeps nothing, so the transcript stays here and goes with every question.

const byId = (id) => document.getElementById(id);
const isRecording = (file) => /^(audio|video)\//.test(file.type);
let session = null;
let token = "";

function showProblem(message) {
  byId("problem").hidden = !message;
  byId("problem").firstChild.textContent = message;
}

// The server's templates have already escaped the text in it.
function parse(html) {
  return Object.assign(document.createElement("template"), { innerHTML: html }).content;
}

async function askForToken() {
  const dialog = byId("sign-in");
  dialog.returnValue = "";
  dialog.showModal();
  await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
  token = byId("token").value.trim();
  return dialog.returnValue === "continue";
}

async function* events(file, question, signal) {
  const body = new FormData();
  body.append("file", file);
  if (question) body.append("questions", question);
  let response;
  do {
    const headers = token ? { Authorization: `Bearer ${token}` } : {};
    response = await fetch("page", { method: "POST", body, headers, signal });
  } while (response.status === 401 && (await askForToken()));
  if (!response.ok) {
    const refusal = await response.json().catch(() => ({ detail: `the server answered ${response.status}` }));
    throw new Error(refusal.detail);
  }
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = ""; ; ) {
    const { value, done } = await reader.read();
    if (done) throw new Error("the connection was lost");
    const lines = (rest + value).split("\n");
    rest = lines.pop();
    for (const event of lines.map((line) => JSON.parse(line))) {
      if (event.event === "error") throw new Error(event.detail);
      yield event;
      if (event.event === "result") return;
    }
  }
}

class Session {
  constructor(file, recording) {
    this.file = file;
    this.recording = recording;
    this.closed = new AbortController();
  }

  // Suggests questions, or answers one. Returns whether it finished.
  async run(question) {
    const stop = new AbortController();
    const working = byId("working").content.firstElementChild.cloneNode(true);
    working.querySelector("button").addEventListener("click", () => stop.abort());
    showProblem("");
    if (question) this.view.find(".asked h2").after(working);
    else (session?.view.find(".ask") ?? byId("drop")).after(working);
    this.showGroups();
    try {
      for await (const event of events(this.file, question, AbortSignal.any([stop.signal, this.closed.signal]))) {
        if (event.event === "document") {
          this.show(parse(event.html).firstElementChild);
          this.view.find(".suggested").append(working);
          this.showGroups();
        } else if (event.event === "progress") {
          working.querySelector("span").textContent = event.stage;
          working.querySelector("progress").value = event.done;
        } else if (event.event === "pair") {
          const pair = parse(event.html).firstElementChild;
          working.before(pair);
          this.view.adopt(pair);
          pair.open = Boolean(question);
          if (question) this.view.jumpTo(pair);
        } else {
          working.before(parse(event.html));
        }
      }
      return true;
    } catch (error) {
      const cause = error instanceof TypeError ? "the server cannot be reached" : error.message;
      if (error.name !== "AbortError") showProblem(`${question ?? this.file.name}: ${cause}`);
      return false;
    } finally {
      working.remove();
      this.showGroups();
    }
  }

  showGroups() {
    for (const group of this.view?.root.querySelectorAll(".group") ?? []) group.hidden = group.children.length < 2;
  }

  // The earlier document stays until this one is known to be readable.
  show(root) {
    session?.closed.abort();
    session?.view.root.remove();
    session = this;
    byId("welcome").hidden = true;
    byId("another").hidden = false;
    byId("welcome").after(root);
    this.view = new View(root);
    this.view.openRecording(this.recording);
    this.view.actions.save = () => this.save();
    document.title = `${this.view.find("h1").textContent} · QSS`;

    const form = this.view.find(".ask");
    form.addEventListener("submit", async (event) => {
      event.preventDefault();
      const question = form.question.value.trim();
      form.reset();
      if (question && !(await this.run(question))) form.question.value ||= question;
    });
    for (const example of form.querySelectorAll(".examples button")) {
      example.addEventListener("click", () => this.run(example.textContent));
    }
  }

  // This page without the parts that need the server.
  save() {
    const copy = document.documentElement.cloneNode(true);
    for (const element of copy.querySelectorAll(".live, .track > *")) element.remove();
    copy.querySelector(".toast").replaceChildren();
    copy.querySelector("video").hidden = true;
    copy.querySelector("video").removeAttribute("src");
    download(`${this.view.stem}.report.html`, "text/html", `<!doctype html>\n${copy.outerHTML}`);
  }
}

async function openFiles(files) {
  const transcript = files.find((file) => !isRecording(file));
  const recording = files.find(isRecording);
  if (transcript) {
    // A copy, so that questions still work after the file is moved or edited.
    const bytes = await transcript.arrayBuffer().catch(() => null);
    if (!bytes) return showProblem(`${transcript.name}: it cannot be read; choose one file`);
    new Session(new File([bytes], transcript.name), recording).run();
  } else if (recording && session) {
    session.view.openRecording(recording);
  } else if (recording) {
    showProblem(`${recording.name}: QSS does not transcribe. Open the transcript first, then this recording.`);
  }
}

// A saved report has this script too, but none of these elements.
if (byId("welcome")) {
  for (const id of ["choose", "another"]) byId(id).addEventListener("click", () => byId("file").click());
  byId("file").addEventListener("change", ({ target }) => {
    openFiles([...target.files]);
    target.value = "";
  });
  byId("problem").lastChild.addEventListener("click", () => showProblem(""));
  for (const type of ["dragover", "dragleave", "drop"]) {
    addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.toggle("dragging", type === "dragover");
      if (type === "drop") openFiles([...event.dataTransfer.files]);
    });
  }
  addEventListener("paste", ({ target, clipboardData }) => {
    if (session || target.closest("input")) return;
    const text = clipboardData.getData("text/plain");
    openFiles(text ? [new File([text], "Pasted transcript")] : [...clipboardData.files]);
  });
}
