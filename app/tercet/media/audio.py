"""An audio or video file to a stream of samples at one rate."""

import math
from collections.abc import Generator, Iterator
from typing import IO

import av
import numpy as np
from av.audio.fifo import AudioFifo
from av.audio.frame import AudioFrame
from av.audio.resampler import AudioResampler
from av.audio.stream import AudioStream
from av.container import InputContainer
from numpy.typing import NDArray

from tercet.errors import TercetError

FORMATS = "WAV, FLAC, AIFF, CAF, Ogg, MP3, AAC, AMR, m4a, MP4, MOV or WebM"
# Playlists (hls, concat) would open other files or URLs, so demuxers are listed and protocols are off.
_OPTIONS = {
    "format_whitelist": "wav,w64,flac,aiff,caf,ogg,mp3,aac,amr,mov,matroska",
    "protocol_whitelist": "none",
    "max_probe_packets": "1",  # FFmpeg would search megabytes of a WAV file for a hidden codec
}
_WAV_PACKETS = 16_384, 262_144  # bytes: large ones mean few trips through Python, but the first is searched
_LONGEST_TAIL = 65_536  # bytes behind a WAV file's stated end that may be tags
_GATHERED = 16_384  # samples
_UNFILLED = range(0x7FFF_0000, 0x8001_0000), range(0xFFFF_0000, 0x1_0000_0000)  # sizes that mean "unknown"
SAMPLE_RATES = range(4_000, 768_001)
MAX_CHANNELS = 32
# Encoder delay and padding make a healthy file differ from its header by less than this.
_DURATION_SLACK_S = 0.25

Samples = NDArray[np.float32]


class Recording:
    """Decodes a file once, as blocks of [channels, samples].

    `duration_s` and `warnings` are complete when `blocks` is exhausted.
    """

    def __init__(self, file: IO[bytes], *, sample_rate: int, max_hours: float = math.inf) -> None:
        self._file = file
        self._sample_rate = sample_rate
        self._max_hours = max_hours
        self._lost_s = 0.0
        self.duration_s = 0.0
        self.warnings: list[str] = []

    def blocks(self) -> Generator[Samples, None, None]:
        options, stated_share = self._look()
        with self._open(options) as container:
            stream = container.streams.audio[0]
            stated_s = float((stream.duration or 0) * (stream.time_base or 0))
            # An MP3 or AAC stream with no header has only a guess of its length, from its first frames.
            if container.format.name in ("mp3", "aac") and not stream.start_time:
                stated_s = 0.0
            self._check_length(stated_s)
            yield from self._resample(self._frames(container, stream, stated_s))
        if self.duration_s <= self._lost_s:
            raise TercetError("damaged_file", "None of the audio in the file can be decoded.")
        if self._lost_s:
            self.warnings.append(f"{self._lost_s:.2f} s of audio is damaged and was treated as silence.")
        if stated_share is not None:
            stated_s = self.duration_s * stated_share
        if stated_s > self.duration_s + _DURATION_SLACK_S:
            self.warnings.append(
                f"The file is cut short or damaged: {self.duration_s:.1f} s of {stated_s:.1f} s was read."
            )

    def _look(self) -> tuple[dict[str, str], float | None]:
        """Options for FFmpeg, and for a WAV file its stated size over its real one, which FFmpeg hides."""
        start, size = self._file.read(28), self._file.seek(0, 2)
        self._file.seek(0)
        if not size:
            raise TercetError("empty_input", "The file is empty.")
        if start[8:12] != b"WAVE" or not start.startswith((b"RIFF", b"RF64")):
            return _OPTIONS, None
        stated = int.from_bytes(start[4:8] if start.startswith(b"RIFF") else start[20:28], "little")
        # A recorder that loses power leaves the size that it last wrote, with more sound behind it.
        stale = stated + _LONGEST_TAIL < size
        packet = min(max(size // 64, _WAV_PACKETS[0]), _WAV_PACKETS[1])
        options = _OPTIONS | {"max_size": str(packet), "ignore_length": str(int(stale))}
        return options, 1 if any(stated in sizes for sizes in _UNFILLED) else stated / size

    def _open(self, options: dict[str, str]) -> InputContainer:
        try:
            container = av.open(_Nameless(self._file), "r", container_options=options)
        except av.FFmpegError:
            raise TercetError(
                "unsupported_media",
                f"The file is not audio in a known format ({FORMATS}), or its header is damaged.",
            ) from None
        if not container.streams.audio or container.streams.audio[0].codec_context is None:
            container.close()
            raise TercetError("unsupported_media", "The file has no sound track that can be read.")
        return container

    def _frames(
        self, container: InputContainer, stream: AudioStream, stated_s: float
    ) -> Iterator[AudioFrame | float]:
        """Decoded frames, and in place of what is damaged its length in seconds, so that later times hold."""
        first_s = None
        try:
            for packet in container.demux(stream):
                try:
                    frames = packet.decode()
                except av.FFmpegError:
                    yield min(1.0, float((packet.duration or 0) * (stream.time_base or 0)))
                    continue
                for frame in frames:
                    if frame.time is not None:
                        first_s = frame.time - self.duration_s if first_s is None else first_s
                        # Damage that the demuxer skipped shows only as a jump in the timestamps.
                        at_s = frame.time - first_s
                        while at_s < stated_s and at_s - self.duration_s > _DURATION_SLACK_S:
                            yield min(1.0, at_s - self.duration_s)
                    yield frame
        except (av.FFmpegError, IndexError):  # PyAV's IndexError: a new stream appeared midway
            self.warnings.append(
                f"The file is damaged at {self.duration_s:.1f} s; the rest could not be read."
            )

    def _resample(self, frames: Iterator[AudioFrame | float]) -> Iterator[Samples]:
        resampler = None
        source = None
        held = AudioFifo()  # a codec's frames are small, and each trip through the resampler has a cost
        for frame in frames:
            if isinstance(frame, float):
                yield from _convert(resampler, held)
                self._lost_s += frame
                self.duration_s += frame
                yield np.zeros((1, max(0, round(frame * self._sample_rate))), np.float32)
            else:
                # Joined MP3 files change their rate or channels midway.
                if resampler is None or source != (frame.format.name, frame.layout, frame.rate):
                    yield from _convert(resampler, held, last=True)
                    source = (frame.format.name, frame.layout, frame.rate)
                    resampler, held = self._resampler(frame), AudioFifo()
                self.duration_s += frame.samples / frame.rate
                frame.pts = None
                held.write(frame)
                if held.samples >= _GATHERED:
                    yield from _convert(resampler, held)
            self._check_length(self.duration_s)
        yield from _convert(resampler, held, last=True)

    def _resampler(self, frame: AudioFrame) -> AudioResampler:
        if frame.rate not in SAMPLE_RATES or frame.layout.nb_channels > MAX_CHANNELS:
            raise TercetError(
                "unsupported_media",
                f"The audio has {frame.layout.nb_channels} channels at {frame.rate} Hz; "
                f"the limits are {MAX_CHANNELS} channels and 4 to 768 kHz.",
            )
        return AudioResampler("flt", rate=self._sample_rate)

    def _check_length(self, seconds: float) -> None:
        if seconds > self._max_hours * 3600:
            raise TercetError(
                "too_large", f"The recording is longer than the limit of {self._max_hours:g} hours."
            )


class _Nameless:
    """Hides a file's name from FFmpeg, so that only its bytes decide its format."""

    def __init__(self, file: IO[bytes]) -> None:
        self.read = file.read
        self.tell = file.tell
        self._seek = file.seek

    def seek(self, offset: int, whence: int = 0) -> int:
        try:
            return self._seek(offset, whence)
        except (OSError, ValueError):  # a damaged index points outside the file
            return -1


def _convert(resampler: AudioResampler | None, held: AudioFifo, *, last: bool = False) -> Iterator[Samples]:
    if resampler is None:
        return
    frames = resampler.resample(held.read()) if held.samples else []
    for out in frames + (resampler.resample(None) if last else []):
        channels = out.layout.nb_channels
        packed = np.frombuffer(out.planes[0], np.float32, out.samples * channels)  # type: ignore[call-overload]
        yield np.ascontiguousarray(packed.reshape(-1, channels).T)


def to_mono(block: Samples) -> Samples:
    """The mean of the channels, with any that is in opposite phase to the liveliest turned over."""
    if not np.isfinite(block).all():
        block = np.nan_to_num(block, posinf=0, neginf=0)
    if len(block) == 1:
        mono: Samples = block[0]
        return mono
    # Differences stress the band in which birds sing over rumble that all channels share.
    with np.errstate(over="ignore", invalid="ignore"):  # a float file may hold any values
        change = np.diff(block, axis=1)
        liveliest = change[np.vecdot(change, change).argmax()]
        signs = np.where(np.vecdot(change, liveliest) < 0, -1, 1) / len(block)
    mono = signs.astype(np.float32) @ block
    return mono


def windows(blocks: Iterator[Samples], *, size: int, hop: int) -> Iterator[Samples]:
    """Mono windows that start at multiples of `hop`. The last is padded with zeros."""
    pending: list[Samples] = []
    held = 0
    scored = 0  # samples at the front of `pending` that the previous window covered
    for block in blocks:
        pending.append(block)
        held += block.shape[1]
        if held >= size:
            joined = _join(pending)
            while joined.shape[1] >= size:
                yield to_mono(joined[:, :size])
                joined = joined[:, hop:]
            pending, held, scored = [joined], joined.shape[1], size - hop
    if held > scored:
        yield np.pad(to_mono(_join(pending)), (0, size - held))


def _join(blocks: list[Samples]) -> Samples:
    channels = max(len(block) for block in blocks[-2:])
    if any(len(block) != channels for block in blocks):
        blocks = [to_mono(block)[None] for block in blocks]
    return np.concatenate(blocks, axis=1)
