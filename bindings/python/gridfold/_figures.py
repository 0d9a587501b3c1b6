"""Results as matplotlib's figures."""

import io
from typing import Any

import numpy as np
from numpy.typing import NDArray


def _axes(ax: Any, **layout: Any) -> Any:
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained", **layout)[1] if ax is None else ax


def draw_picture(png: bytes, ax: Any) -> Any:
    from matplotlib import image

    pixels = image.imread(io.BytesIO(png))
    ax = _axes(ax, figsize=(pixels.shape[1] / 150, pixels.shape[0] / 150))
    ax.imshow(pixels)
    ax.set_axis_off()
    return ax.figure


def draw_sky(pixels: NDArray[Any], header: dict[str, Any], channel: int | None, ax: Any, style: Any) -> Any:
    planes = pixels.reshape(-1, *pixels.shape[-2:])
    channel = int(np.argmax(np.nanmax(planes, axis=(1, 2)))) if channel is None else channel
    width = 3600 * abs(header["CDELT2"]) * planes.shape[1]
    unit, per_arcsec = ("arcsec", 1) if width > 0.3 else ("mas", 1e3) if width > 3e-4 else ("µas", 1e6)
    extent = [
        3600 * per_arcsec * header[f"CDELT{axis}"] * (edge - header[f"CRPIX{axis}"])
        for axis in (1, 2)
        for edge in (0.5, planes.shape[-axis] + 0.5)
    ]
    ax = _axes(ax)
    shown = ax.imshow(planes[channel], **{"origin": "lower", "extent": extent, "cmap": "inferno", **style})
    ax.set(xlabel=f"East ({unit})", ylabel=f"North ({unit})", title=f"plane {channel}" * (len(planes) > 1))
    ax.figure.colorbar(shown, ax=ax, label=header.get("BUNIT", "").replace("2", "²"))
    return ax.figure
