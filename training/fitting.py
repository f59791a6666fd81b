"""What the training of all networks shares: a layer, the optimiser, and the export to ONNX."""

import torch
from torch import Tensor, nn

from embryomap.imaging.networks import NETWORKS


def make_repeatable(seed: int) -> None:
    """Seed PyTorch. On one thread it gives the same sums, and so the same networks, each time."""
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(seed)


def convolution(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Module:
    layer = nn.Conv2d(inputs, outputs, size, stride, (size - 1) // 2, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Optimiser:
    """Muon (Jordan et al. 2024) for the inner convolutions, and Adam for all other weights.

    Muon learns more from few steps. PyTorch's own takes only matrices, and works in bfloat16, which
    most processors do slowly.
    """

    def __init__(self, network: nn.Module) -> None:
        weights = dict(network.named_parameters())
        inner = [name for name in weights if weights[name].ndim == 4 and "head" not in name]
        self.kernels = [weights.pop(name) for name in inner]
        self.momenta = [torch.zeros_like(kernel) for kernel in self.kernels]
        self.adam = torch.optim.Adam(weights.values(), betas=(0.9, 0.98))

    @torch.no_grad()
    def step(self, rate: float) -> None:
        """Take a step and clear the gradients. `rate` is from 0 to 1."""
        for kernel, momentum in zip(self.kernels, self.momenta, strict=True):
            assert kernel.grad is not None
            momentum.lerp_(kernel.grad, 0.1)
            update = _orthogonalised(kernel.grad.lerp(momentum, 0.9).reshape(len(kernel), -1))
            kernel.mul_(1 - 4e-4 * rate).sub_(update.view(kernel.shape), alpha=0.015 * rate)
            kernel.grad = None
        self.adam.param_groups[0]["lr"] = 0.004 * rate
        self.adam.step()
        self.adam.zero_grad()


def _orthogonalised(matrix: Tensor) -> Tensor:
    """Bring the singular values near 1, by Newton-Schulz iteration."""
    matrix = matrix / (matrix.norm() + 1e-9)
    for _ in range(4):
        gram = matrix @ matrix.T
        matrix = 3.4445 * matrix + (2.0315 * gram @ gram - 4.775 * gram) @ matrix
    return matrix


def export(network: nn.Module, name: str, shape: tuple[int, ...], any_size: bool = False) -> None:
    """Write a network into the package. `shape` is that of one input."""
    torch.onnx.export(
        network.eval(),
        (torch.zeros(1, *shape),),
        NETWORKS / f"{name}.onnx",
        input_names=["planes"],
        dynamic_axes={"planes": {2: "height", 3: "width"}} if any_size else None,
        opset_version=17,
        dynamo=False,
    )
