import { ask, hasKey, keyWanted, useKey } from "./api.js";
import * as birds from "./birds.js";
import * as handwriting from "./handwriting.js";
import * as reviews from "./reviews.js";

const [form, key, keyProblem, trouble] = ["key-form", "key", "key-problem", "trouble"].map((id) =>
  document.getElementById(id),
);

async function connect() {
  try {
    const { models } = await ask({ route: "models" });
    form.hidden = trouble.hidden = true;
    for (const panel of [handwriting, reviews, birds]) panel.start(models);
  } catch (error) {
    Object.assign(trouble, { textContent: error.message, hidden: error.code === "unauthorized" });
  }
}

keyWanted.addEventListener("wanted", () => {
  Object.assign(keyProblem, { textContent: "That key is wrong.", hidden: !hasKey() });
  if (!form.hidden) return;
  form.hidden = false;
  key.focus();
});

form.onsubmit = (event) => {
  event.preventDefault();
  useKey(key.value.trim());
  connect();
};

// A file that is dropped beside a panel would otherwise replace the page.
for (const kind of ["dragover", "drop"]) {
  addEventListener(kind, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
}

connect();
