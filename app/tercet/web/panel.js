// What the three panels share. Every text goes into the page as text, never as markup.

import { curl } from "./api.js";

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// It never rounds to a certainty that the model does not have.
export const percent = (share) => (share > 0.99 ? ">99%" : `${Math.round(100 * share)}%`);

// Runs `work` one call at a time. Calls that come meanwhile become one more run.
export function latest(work) {
  let running = false;
  let again = false;
  return async () => {
    again = true;
    if (running) return;
    running = true;
    try {
      while (again) {
        again = false;
        await work();
      }
    } finally {
      running = false;
    }
  };
}

export class Panel {
  constructor(id) {
    this.root = document.getElementById(id);
    this.models = this.find(".model select");
    if (navigator.clipboard) {
      const copy = element("button", { ariaLabel: "Copy the curl command" }, "Copy");
      copy.onclick = () => navigator.clipboard.writeText(this.find(".request pre").textContent);
      this.find(".request").append(copy);
    }
  }

  find(selector) {
    return this.root.querySelector(selector);
  }

  offerModels(models, task) {
    const names = models.filter((model) => model.task === task).map((model) => model.name);
    this.models.replaceChildren(...names.map((name) => new Option(name, name, false, name === task)));
    this.find(".model").hidden = names.length < 2;
  }

  // The query's model, which is left out where it is the task's own.
  chosenModel(task) {
    return this.models.value === task ? "" : this.models.value;
  }

  onFile(take) {
    const input = this.find("input[type=file]");
    input.onchange = () => {
      if (input.files[0]) take(input.files[0]);
      input.value = "";
    };
    this.root.ondragover = (event) => {
      event.preventDefault();
      this.root.classList.add("dropping");
    };
    this.root.ondragleave = () => this.root.classList.remove("dropping");
    this.root.ondrop = (event) => {
      event.preventDefault();
      this.root.classList.remove("dropping");
      if (event.dataTransfer.files[0]) take(event.dataTransfer.files[0]);
    };
  }

  showRequest(request) {
    this.find(".request pre").textContent = curl(request);
  }

  clear() {
    this.complain("");
    this.find(".verdict").replaceChildren();
    for (const result of this.root.querySelectorAll(".result")) result.hidden = true;
  }

  complain(message) {
    Object.assign(this.find(".problem"), { textContent: message, hidden: !message });
  }

  fail(error) {
    this.clear();
    this.complain(error.message);
  }

  // `bars` are pairs of a name and a probability.
  announce(headline, detail, { unsure = false, bars = [] } = {}) {
    this.complain("");
    this.find(".verdict").classList.toggle("unsure", unsure);
    this.find(".verdict").replaceChildren(element("strong", {}, headline), " ", detail);
    const rows = bars.map(([name, share]) => {
      const bar = element("span", { className: "bar" });
      bar.style.setProperty("--share", `${100 * share}%`);
      return element("li", {}, element("span", {}, name), bar, element("span", {}, percent(share)));
    });
    this.find(".bars").replaceChildren(...rows);
    this.find(".result").hidden = false;
  }

  judge(answer, label, advice) {
    const bars = Object.entries(answer.probabilities ?? {});
    const chance = percent(answer.confidence);
    if (!answer.uncertain) return this.announce(label, `${chance} sure`, { bars });
    const guess = label ? `The best guess is ${label}, at ${chance}. ` : "";
    this.announce("Not sure", guess + advice, { unsure: true, bars });
  }
}
