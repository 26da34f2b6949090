import { ask } from "./api.js";
import { Panel, element, latest } from "./panel.js";

const PAUSE_MS = 120; // in typing, before the text is sent
const FAINTEST = 0.08; // of the strongest word's weight

const panel = new Panel("reviews");
const box = panel.find("#review");

function request(text, explain) {
  return { route: "sentiment", query: { explain, model: panel.chosenModel("sentiment") }, json: { text } };
}

// A text that is too long to explain may still be judged.
async function answerFor(text, explain = true) {
  panel.showRequest(request(text, explain));
  try {
    return await ask(request(text, explain));
  } catch (error) {
    if (explain && error.code === "too_large") return answerFor(text, false);
    throw error;
  }
}

const judge = latest(async () => {
  const text = box.value;
  if (!text.trim()) {
    panel.showRequest(request(box.placeholder, true));
    return panel.clear();
  }
  try {
    const answer = await answerFor(text);
    panel.judge(answer, answer.label, "It leans neither way, or has few words that the model knows.");
    showWords(text, answer);
  } catch (error) {
    panel.fail(error);
  }
});

function showWords(text, { label, explanation }) {
  const words = explanation?.words ?? [];
  const letters = Array.from(text); // the API counts code points
  const strongest = Math.max(0.5, ...words.map(({ weight }) => Math.abs(weight)));
  const parts = [];
  let done = 0;
  for (const { text: word, start, end, weight } of words) {
    const strength = Math.abs(weight) / strongest;
    if (strength < FAINTEST) continue;
    const title = `${weight > 0 ? "For" : "Against"} ${label}: ${weight.toFixed(2)}`;
    const mark = element("mark", { title, className: weight > 0 ? "for" : "against" }, word);
    mark.style.setProperty("--strength", 0.12 + 0.55 * strength);
    parts.push(letters.slice(done, start).join(""), mark);
    done = end;
  }
  panel.find("#words").hidden = !words.length;
  panel.find("#words").replaceChildren(...parts, letters.slice(done).join(""));
  const legend = `Green words speak for “${label}”, and underlined ones against.`;
  panel.find("#legend").textContent = words.length ? legend : explanation ? "" : "It is too long to mark its words.";
}

let timer;
box.oninput = () => {
  clearTimeout(timer);
  timer = setTimeout(judge, PAUSE_MS);
};
panel.models.onchange = judge;

export function start(models) {
  panel.offerModels(models, "sentiment");
  judge();
}
