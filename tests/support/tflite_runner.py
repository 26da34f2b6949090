"""BirdNET in the TFLite interpreter, on one thread."""

from ai_edge_litert.interpreter import Interpreter


def interpreter(folder, pattern="*Model_FP32.tflite"):
    lite = Interpreter(str(next(folder.glob(pattern))), num_threads=1)
    lite.allocate_tensors()
    source, result = lite.get_input_details()[0]["index"], lite.get_output_details()[0]["index"]

    def run(row):
        lite.set_tensor(source, row[None])
        lite.invoke()
        return lite.get_tensor(result)[0]

    return run
