// Requests to the public API, and the same requests as curl commands.

const STORED_KEY = "tercet-key";

export class Refusal extends Error {
  constructor(message, code) {
    super(message);
    this.code = code;
  }
}

export const keyWanted = new EventTarget();

export function useKey(key) {
  sessionStorage.setItem(STORED_KEY, key);
}

export const hasKey = () => Boolean(sessionStorage.getItem(STORED_KEY));

function address({ route, query = {} }) {
  const url = new URL(`v1/${route}`, document.baseURI);
  for (const [name, value] of Object.entries(query)) {
    if (value) url.searchParams.set(name, value);
  }
  return url;
}

function refusalOf(xhr) {
  try {
    const { error, code } = JSON.parse(xhr.responseText);
    if (error) return new Refusal(error, code);
  } catch {
    // A proxy in front of the server has answered.
  }
  return new Refusal(`The server answered with status ${xhr.status}.`);
}

// A request is {route, query, file or json}. It resolves to the answer's text.
// Unlike fetch, XMLHttpRequest reports the progress of an upload.
export function send(request, { signal, onUpload, onLines } = {}) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const xhr = new XMLHttpRequest();
    let body = request.json && JSON.stringify(request.json);
    if (request.file) (body = new FormData()).append("file", request.file);
    xhr.open(body ? "POST" : "GET", address(request));
    if (request.json) xhr.setRequestHeader("Content-Type", "application/json");
    if (hasKey()) {
      const bytes = new TextEncoder().encode(sessionStorage.getItem(STORED_KEY));
      xhr.setRequestHeader("Authorization", `Bearer ${String.fromCharCode(...bytes)}`);
    }

    let read = 0;
    function passLines() {
      const end = xhr.responseText.lastIndexOf("\n") + 1;
      if (xhr.status !== 200 || end <= read) return;
      const lines = xhr.responseText.slice(read, end - 1).split("\n");
      read = end;
      onLines(lines.map((line) => JSON.parse(line)));
    }
    if (onLines) xhr.onprogress = passLines;
    if (onUpload) xhr.upload.onprogress = (event) => onUpload(event.loaded / event.total);
    xhr.onload = () => {
      if (onLines) passLines();
      if (xhr.status === 401) keyWanted.dispatchEvent(new Event("wanted"));
      if (xhr.status === 200) resolve(xhr.responseText);
      else reject(refusalOf(xhr));
    };
    xhr.onerror = () => reject(new Refusal("The server cannot be reached, or it broke off the request."));
    xhr.onabort = () => reject(signal?.reason ?? new Refusal("The browser stopped the request."));
    signal?.addEventListener("abort", () => xhr.abort());
    xhr.send(body);
  });
}

export const ask = async (request, options) => JSON.parse(await send(request, options));

const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

export function curl(request) {
  const words = ["curl"];
  if (hasKey()) words.push('-H "Authorization: Bearer $TERCET_API_KEY"');
  if (request.json) words.push("-H 'Content-Type: application/json' -d", quoted(JSON.stringify(request.json)));
  if (request.file) {
    const { name } = request.file;
    // curl reads commas and semicolons in a bare name as its own syntax.
    const special = `file=@"${name.replace(/["\\]/g, "\\$&")}"`;
    words.push("-F", /^\w[\w.-]*$/.test(name) ? `file=@${name}` : quoted(special));
  }
  return [...words, quoted(address(request).href)].join(" ");
}
