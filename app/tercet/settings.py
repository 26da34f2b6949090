"""Every setting. Each is a flag of `tercet serve` and a `TERCET_*` variable."""

from pathlib import Path
from typing import Literal

from pydantic import Field
from pydantic_settings import BaseSettings, SettingsConfigDict

MEGABYTE = 1_000_000


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="TERCET_", env_ignore_empty=True)

    host: str = Field("127.0.0.1", description="The address to listen on.")
    port: int = Field(8000, ge=0, le=65535, description="The port; 0 picks a free one.")
    workers: int = Field(1, ge=1, description="Server processes.")
    threads: int | None = Field(
        None, ge=1, description="Threads of one model run; by default cores / workers."
    )
    device: Literal["auto", "cuda", "cpu"] = Field("auto", description="auto, cuda or cpu.")
    models: Path | None = Field(None, description="A folder of model folders, added to the bundled ones.")

    api_key: str | None = Field(None, description="If set, callers must send this key.")
    cors_origins: str = Field("", description="Origins that browsers may call from, separated by commas.")

    max_image_mb: float = Field(200, gt=0, description="Size of a picture, or of a batch of them.")
    max_megapixels: float = Field(128, gt=0, description="Pixels of a picture.")
    max_audio_mb: float = Field(4300, gt=0, description="Size of a recording.")
    max_audio_hours: float = Field(24, gt=0, description="Length of a recording.")
    max_detections: int = Field(300_000, gt=0, description="Rows of an answer that is not streamed.")
    max_text_mb: float = Field(16, gt=0, description="Size of a request with one text or many.")
    max_characters: int = Field(100_000, gt=0, description="Length of one text.")
    max_batch_items: int = Field(1000, gt=0, description="Pictures or texts in one batch request.")

    max_requests: int = Field(512, gt=0, description="Requests that one worker holds at once.")
    max_recordings: int = Field(4, gt=0, description="Recordings that one worker decodes at once; more wait.")
    max_queue: int = Field(4096, gt=0, description="Rows that wait for one model.")
    max_memory_mb: float = Field(512, gt=0, description="Uploads that one worker holds in memory.")
    max_disk_mb: float = Field(10_000, gt=0, description="Uploads that one worker holds in temporary files.")
    upload_timeout_s: float = Field(30, gt=0, description="How long an upload may stall.")
    min_upload_kb_s: float = Field(4, gt=0, description="The slowest upload, averaged after that time.")
