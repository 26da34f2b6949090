import { Refusal, ask, send } from "./api.js";
import { recordWith } from "./microphone.js";
import { Panel, element } from "./panel.js";
import { Strip, clock, widthFor } from "./strip.js";

const SUFFIXES = { csv: ".csv", raven: ".selections.txt", audacity: ".labels.txt" };

const panel = new Panel("birds");
const strip = new Strip(panel);
const place = panel.find("#place");
let models = [];
let file = null;
let surveyed = null; // the request whose answer is on show
let job = null;

function request() {
  const query = { model: panel.chosenModel("birds"), ...Object.fromEntries(new FormData(place)) };
  return { route: "birds", query, file: file ?? { name: "recording.wav" } };
}

const withQuery = (base, more) => ({ ...base, query: { ...base.query, ...more } });

// With no share, the bar shows only that work goes on.
function showProgress(stage, share) {
  const bar = panel.find("progress");
  if (share === undefined) bar.removeAttribute("value");
  else bar.value = share;
  panel.find("#stage").textContent = stage;
}

// Runs one job with the progress bar, and ends the one before.
async function run(work) {
  job?.abort();
  const own = (job = new AbortController());
  const sending = (next) => ({
    signal: own.signal,
    onUpload: (share) => (share < 1 ? showProgress("Sending", share) : showProgress(next)),
  });
  showProgress("Sending");
  panel.find("#progress").hidden = false;
  panel.find("#download").disabled = true;
  try {
    await work(sending);
  } catch (error) {
    if (!own.signal.aborted) panel.complain(error.message);
  }
  if (job !== own) return;
  panel.find("#progress").hidden = true;
  panel.find("#download").disabled = false;
}

async function listen(asked, options) {
  const detections = [];
  let last = {};
  function onLines(lines) {
    for (last of lines) {
      if (last.type === "detection") detections.push(last);
      if (last.type === "progress") showProgress(`Heard ${clock(last.done_s)}, ${detections.length} found`, last.share);
    }
  }
  await send(asked, { ...options, onLines });
  if (last.type !== "summary") throw new Refusal(last.error ?? "The answer was cut short.");
  return { ...last, detections };
}

function survey() {
  const base = request();
  const asked = withQuery(base, { format: "ndjson", progress: true, merge: true });
  panel.showRequest(asked);
  if (!file) return;
  panel.clear();
  run(async (sending) => {
    const answer = await listen(asked, sending("Listening"));
    surveyed = base;
    show(answer);
    if (panel.find("#spectrogram").src) return;
    const drawing = { route: "birds/spectrogram", query: { width: widthFor(answer.duration_s) }, file };
    panel.find("#spectrogram").src = (await ask(drawing, sending("Drawing the spectrogram"))).picture;
  });
}

function show({ species, detections, duration_s: duration, warnings }) {
  const bars = species.map((bird) => [bird.common_name, bird.confidence]);
  const where = `in ${clock(duration)} of ${file.name}`;
  if (species.length) {
    const headline = species.length > 1 ? `${species.length} species` : species[0].common_name;
    panel.announce(headline, where, { bars });
  } else if (detections.length) {
    panel.announce("Not sure", `A few moments ${where} may be birds, but too few to name one.`, { unsure: true });
  } else {
    panel.announce("No known bird", `was heard ${where}. There may be one that it does not know.`, { unsure: true });
  }
  panel.find("#warnings").replaceChildren(...warnings.map((warning) => element("li", {}, warning)));
  strip.show(duration, detections);
}

function download() {
  const format = panel.find("#table-format").value;
  const asked = withQuery(surveyed, { format });
  panel.showRequest(asked);
  run(async (sending) => {
    const href = URL.createObjectURL(new Blob([await send(asked, sending("Making the table"))]));
    element("a", { href, download: asked.file.name.replace(/\.[^.]*$/, "") + SUFFIXES[format] }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  });
}

function listSpecies() {
  const model = models.find(({ name }) => name === panel.models.value);
  if (!model) return;
  const { labels, common_names: common, licence } = model;
  panel.find("#known summary").textContent = `The ${labels.length} species that it knows (${licence})`;
  if (!panel.find("#known").open) return;
  const wanted = panel.find("#known input").value.trim().toLowerCase();
  const rows = labels
    .map((label, index) => [common?.[index] ?? label, label])
    .filter((names) => names.join(" ").toLowerCase().includes(wanted))
    .sort(([a], [b]) => a.localeCompare(b))
    .map(([name, label]) => element("li", {}, name, " ", element("i", {}, label)));
  panel.find("#known ul").replaceChildren(...(rows.length ? rows : [element("li", {}, "None by that name.")]));
}

function take(chosen) {
  file = chosen;
  strip.load(file);
  survey();
}

panel.onFile(take);
recordWith(panel.find("#record"), { onFile: take, onProblem: (message) => panel.complain(message) });
place.onsubmit = (event) => {
  event.preventDefault();
  survey();
};
panel.models.onchange = () => {
  listSpecies();
  survey();
};
panel.find("#known").ontoggle = panel.find("#known input").oninput = listSpecies;
panel.find("#cancel").onclick = () => job.abort();
panel.find("#download").onclick = download;

export function start(available) {
  models = available;
  panel.offerModels(models, "birds");
  listSpecies();
  survey();
}
