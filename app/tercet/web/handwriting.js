import { ask } from "./api.js";
import { Pad } from "./pad.js";
import { Panel, element, latest } from "./panel.js";

const ADVICE = {
  digits: "This may not be one digit.",
  numbers: "Try one line, with the digits apart.",
};

const panel = new Panel("handwriting");
const preview = panel.find("#photo");
let models = [];
let photo = null;
let clearings = 0;

const task = () => panel.find("[name=mode]:checked").value;
const request = (file) => ({ route: task(), query: { explain: true, model: panel.chosenModel(task()) }, file });

const read = latest(async () => {
  if (!photo && pad.blank) return panel.showRequest(request({ name: "drawing.png" }));
  const [began, asked] = [clearings, request(photo ?? (await pad.file()))];
  panel.showRequest(asked);
  try {
    const answer = await ask(asked);
    if (began === clearings) show(answer, asked.route);
  } catch (error) {
    if (began === clearings) panel.fail(error);
  }
});

function show(answer, route) {
  const { picture, feature_maps: maps } = answer.explanation;
  panel.judge(answer, answer.label ?? answer.text, ADVICE[route]);
  panel.find("#seen").src = picture;
  panel.find("#maps").hidden = !maps.length;
  panel.find("#maps").style.setProperty("--across", route === "digits" ? 8 : 4);
  const pictures = maps.map((src, index) => element("img", { src, alt: `Feature map ${index + 1}` }));
  panel.find("#maps div").replaceChildren(...pictures);
}

function usePhoto(file) {
  URL.revokeObjectURL(preview.src);
  photo = file;
  preview.hidden = !file;
  // A browser that cannot show the format, such as HEIC, shows its name.
  if (file) Object.assign(preview, { src: URL.createObjectURL(file), alt: file.name });
}

function startAfresh(file) {
  clearings += 1;
  pad.clear();
  usePhoto(file);
  panel.clear();
  read();
}

function changeTask() {
  pad.penWidth = task() === "digits" ? 16 : 11;
  panel.offerModels(models, task());
  read();
}

const pad = new Pad(panel.find("#pad"), panel.find("#pen"), () => {
  if (photo) usePhoto(null);
  read();
});
panel.onFile(startAfresh);
panel.find("#clear").onclick = () => startAfresh(null);
panel.find(".switch").onchange = changeTask;
panel.models.onchange = read;

export function start(available) {
  models = available;
  changeTask();
}
