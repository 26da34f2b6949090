// The spectrogram, with detections on it that play when clicked.

import { element, percent } from "./panel.js";

const PIXELS_A_SECOND = 45;
const MOST_PIXELS = 16000;
const LANE_REM = 1.6;
const TICKS_S = [1, 2, 5, 10, 30, 60, 120, 300, 600, 1800];

export function clock(seconds) {
  const [hours, minutes, rest] = [seconds / 3600, (seconds / 60) % 60, seconds % 60].map(Math.floor);
  const two = (number) => String(number).padStart(2, "0");
  return `${hours ? `${hours}:${two(minutes)}` : minutes}:${two(rest)}`;
}

export const widthFor = (seconds) => Math.min(MOST_PIXELS, Math.max(1200, Math.round(seconds * PIXELS_A_SECOND)));

export class Strip {
  #stopAt = Infinity;
  #duration = 1;

  constructor(panel) {
    this.panel = panel;
    this.audio = panel.find("audio");
    this.audio.onplay = () => this.#follow();
    this.audio.ontimeupdate = () => this.#stopInTime(); // frames are not drawn in a hidden tab
  }

  load(file) {
    URL.revokeObjectURL(this.audio.src);
    this.audio.src = URL.createObjectURL(file);
    this.#stopAt = Infinity;
    this.panel.find("#spectrogram").removeAttribute("src");
    this.panel.find("#playhead").hidden = true;
  }

  show(duration, detections) {
    const { panel } = this;
    this.#duration = duration;
    const width = Math.min(MOST_PIXELS, duration * PIXELS_A_SECOND);
    panel.find("#strip").style.width = `${width}px`;
    const laneEnds = [];
    const marks = document.createDocumentFragment();
    for (const found of detections.toSorted((a, b) => a.start_s - b.start_s || b.confidence - a.confidence)) {
      const free = laneEnds.findIndex((end) => end <= found.start_s);
      const lane = free < 0 ? laneEnds.length : free;
      laneEnds[lane] = found.end_s;
      marks.append(this.#mark(found, lane));
    }
    panel.find("#marks").replaceChildren(marks);

    const step = TICKS_S.find((seconds) => (seconds / duration) * Math.max(width, 300) > 70) ?? 3600;
    const ticks = Array.from({ length: Math.ceil(duration / step) }, (_, index) => {
      const tick = element("span", {}, clock(index * step));
      tick.style.left = this.#share(index * step);
      return tick;
    });
    panel.find("#axis").replaceChildren(...ticks);
    const invitation = detections.length ? " Click a detection to hear it." : "";
    panel.find("#strip-help").textContent = `Pitch runs from 0 to 12 kHz, and dark is loud.${invitation}`;
    panel.find("#survey").hidden = false;
  }

  #share(seconds) {
    return `${(100 * seconds) / this.#duration}%`;
  }

  #mark({ common_name: name, confidence, start_s: start, end_s: end }, lane) {
    const title = `${name}, ${clock(start)} to ${clock(end)}, ${percent(confidence)}`;
    const mark = element("button", { title, ariaLabel: `Hear ${title}` }, element("span", {}, name));
    Object.assign(mark.style, { left: this.#share(start), width: this.#share(end - start), zIndex: lane });
    mark.style.top = `${(lane % 7) * LANE_REM}rem`;
    mark.onclick = () => {
      this.audio.currentTime = start;
      this.#stopAt = end;
      this.audio.play().catch((error) => {
        if (error.name !== "AbortError") this.panel.complain("This browser cannot play the file's format.");
      });
    };
    return mark;
  }

  #stopInTime() {
    if (this.audio.currentTime < this.#stopAt) return;
    this.#stopAt = Infinity;
    this.audio.pause();
  }

  #follow() {
    const playhead = this.panel.find("#playhead");
    playhead.hidden = false;
    playhead.style.left = this.#share(this.audio.currentTime);
    this.#stopInTime();
    if (!this.audio.paused) requestAnimationFrame(() => this.#follow());
  }
}
