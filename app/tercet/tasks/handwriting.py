"""What the digit and number tasks share."""

from abc import abstractmethod

from tercet.media.image import Picture, is_small_png, read_small_png
from tercet.runtime.session import Array
from tercet.tasks.base import Answer, Task
from tercet.tasks.writing import Writing, in_picture, in_pixels


class HandwritingTask(Task):
    @staticmethod
    @abstractmethod
    def tensor(writing: Writing) -> Array:
        """The network's input. Training calls this too."""

    @abstractmethod
    def answer(self, scores: Array, row: Array) -> Answer: ...

    async def predict(self, data: bytes) -> Answer:
        limit = self.settings.max_megapixels
        small = is_small_png(data, limit)

        def prepare() -> Array:
            grey = read_small_png(data) if small else None
            return self.tensor(
                in_picture(Picture(data, max_megapixels=limit)) if grey is None else in_pixels(grey)
            )

        row = await self.decode(prepare, small=small)
        return self.answer(await self.batcher.submit(row), row)
