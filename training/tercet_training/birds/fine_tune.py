"""Fine-tune an ImageNet network on spectrograms of weakly labelled recordings."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, pad
from tqdm import tqdm

from tercet_training.birds.augment import Mixer, Sound
from tercet_training.birds.data import Clip
from tercet_training.birds.network import FRAMES, SAMPLE_RATE, BirdNetwork
from tercet_training.birds.noise import synthesise
from tercet_training.loop import Plan, fit
from tercet_training.run import Run

BATCH = 24
WINDOWS_PER_CLIP = 5  # in one epoch


def species_loss(logits: Tensor, target: Tensor) -> Tensor:
    """Sigmoids let birds sing together. A softmax with a fixed "none" learns to rank far sooner."""
    none = (target.sum(1, keepdim=True) == 0).float()
    shares = torch.cat([target, none], 1)
    ranking = cross_entropy(pad(logits, (0, 1)), shares / shares.sum(1, keepdim=True), label_smoothing=0.05)
    presence = binary_cross_entropy_with_logits(logits, target, reduction="none").sum(1).mean()
    return ranking + 0.2 * presence


def train_network(run: Run, train: list[Clip], held: list[Clip], labels: list[str]) -> BirdNetwork:
    torch.manual_seed(run.seed)
    network = BirdNetwork(len(labels))
    classifier = network.classifier
    classifier.backbone.load_imagenet()
    # Depthwise filters carry over as they are, and their gradients are a fifth of the work on a CPU.
    for name, weight in classifier.backbone.named_parameters():
        weight.requires_grad_("conv_dw" not in name)
    classifier.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def spectrogram(samples: np.ndarray) -> Tensor:
        waveform = torch.tensor(samples)[None]
        power: Tensor = network.power(
            pad(waveform, (0, max(len(samples) % 2, SAMPLE_RATE // 4 - len(samples))))
        )
        return power[0]

    def prepare() -> list[Tensor]:
        rng = np.random.default_rng(run.seed)
        recorded = [spectrogram(c.samples(SAMPLE_RATE)) for c in tqdm(train + held, "reading")]
        return recorded + [spectrogram(synthesise(rng, 4)) for _ in range(len(train) // 8 + 20)]

    powers = run.cached("spectrograms", prepare)
    groups: dict[str, list[Sound]] = {"species": [], "other_species": [], "not_birds": []}
    for clip, power in zip(train, powers, strict=False):
        label = labels.index(clip.scientific_name) if clip.group == "species" else None
        groups[clip.group].append(Sound(power.numpy(), label))
    groups["not_birds"] += [Sound(p.numpy(), None) for p in powers[len(train) + len(held) :]]
    mixer = Mixer(groups["species"], groups["other_species"], groups["not_birds"], len(labels))

    def validate() -> float:
        right = []
        for clip, power in zip(held, powers[len(train) :], strict=False):
            if clip.group == "species":
                cut = pad(power, (0, max(0, FRAMES - power.shape[1]))).unfold(1, FRAMES, FRAMES)
                logits, _ = classifier(classifier.picture(cut.transpose(0, 1).to(run.device)))
                right.append(labels[logits.amax(0).argmax()] == clip.scientific_name)
        return float(np.mean(right))

    def loss(power: Tensor, target: Tensor) -> Tensor:
        picture = classifier.picture(power).contiguous(memory_format=torch.channels_last)
        return species_loss(classifier(picture)[0], target)

    steps = max(1, len(groups["species"]) * WINDOWS_PER_CLIP // BATCH)
    plan = Plan(
        epochs=run.epochs or 28,
        steps=steps,
        batches=lambda rng: mixer.batches(rng, steps, BATCH),
        loss=loss,
        validate=validate,
        optimizer=torch.optim.AdamW(classifier.parameters(), 1.5e-3, weight_decay=0.05, fused=True),
        clip_norm=5,
    )
    fit(network, plan, run)
    return network
