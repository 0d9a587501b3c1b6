"""Images from radio interferometers and joint species distribution models, on any OpenCL device.

``gridfold.image`` and ``gridfold.sdm`` have a function for each command of the ``gridfold`` program, with its
flags as keywords. Importing the package loads no driver.
"""

from . import image, sdm
from ._errors import DeviceError, Error, GridfoldWarning, InputError, OutOfMemoryError
from ._job import release_devices
from ._machine import advise, devices
from ._results import Interval, Model, Results, load
from ._version import __version__

__all__ = [
    "DeviceError",
    "Error",
    "GridfoldWarning",
    "InputError",
    "Interval",
    "Model",
    "OutOfMemoryError",
    "Results",
    "__version__",
    "advise",
    "devices",
    "image",
    "load",
    "release_devices",
    "sdm",
]
