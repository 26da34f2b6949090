// A button that records from the microphone until it is pressed again.

// These filters are made for speech, and take birds for noise.
const UNFILTERED = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
const CAUSES = {
  NotAllowedError: "The browser was not allowed to use the microphone.",
  NotFoundError: "No microphone was found.",
};

export function recordWith(button, { onFile, onProblem }) {
  let recorder = null;

  function showRecording(recording) {
    button.textContent = recording ? "Stop" : "Record";
    button.classList.toggle("recording", recording);
  }

  async function begin() {
    const stream = await navigator.mediaDevices.getUserMedia({ audio: UNFILTERED });
    const pieces = [];
    recorder = new MediaRecorder(stream, { audioBitsPerSecond: 128000 });
    recorder.ondataavailable = ({ data }) => pieces.push(data);
    recorder.onstop = () => {
      for (const track of stream.getTracks()) track.stop();
      const type = pieces[0]?.type ?? "";
      recorder = null;
      showRecording(false);
      onFile(new File(pieces, `recording.${type.match(/\/(\w+)/)?.[1] ?? "webm"}`, { type }));
    };
    recorder.start();
    showRecording(true);
  }

  let asking = false;
  button.onclick = async () => {
    if (recorder) return recorder.stop();
    if (!navigator.mediaDevices) return onProblem("A browser records only on an https page, or on localhost.");
    if (asking) return;
    asking = true;
    onProblem("");
    await begin().catch((error) => onProblem(CAUSES[error.name] ?? `The microphone failed: ${error.message}`));
    asking = false;
  };
}
