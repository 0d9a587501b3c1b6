"""nvvm.py GPU FILE OPTION...: compiles a program as NVIDIA's driver does, and prints what its kernels use.

Only the driver's NVVM reads OpenCL C; that of the CUDA toolkit does not.
"""

import sys
from ctypes import CDLL, byref, c_char_p, c_size_t, c_void_p, create_string_buffer
from pathlib import Path

LIBRARIES = ("libnvidia-nvvm.so.4", "libnvidia-ptxjitcompiler.so.1")


def make_ptx(gpu: str, source: bytes, options: list[str]) -> bytes:
    flags = " ".join([*options, "-nv-m64", "-cl-nv-cstd=CL1.2", "-cl-nv-arch", gpu]).encode()
    log, ptx = c_char_p(), c_char_p()
    status = CDLL(LIBRARIES[0]).NvCliCompileProgram(
        byref(c_char_p(source)), 1, byref(c_size_t(len(source))), flags, byref(log), byref(ptx)
    )
    if status != 0 or ptx.value is None:
        sys.exit((log.value or b"NVVM failed").decode(errors="replace"))
    return ptx.value


def assemble(gpu: str, ptx: bytes) -> str:
    """The assembler's log."""
    library, compiler = CDLL(LIBRARIES[1]), c_void_p()

    def log(kind: str) -> str:
        size = c_size_t()
        getattr(library, f"nvPTXCompilerGet{kind}LogSize")(compiler, byref(size))
        text = create_string_buffer(size.value + 1)
        getattr(library, f"nvPTXCompilerGet{kind}Log")(compiler, text)
        return text.value.decode(errors="replace")

    if library.nvPTXCompilerCreate(byref(compiler), c_size_t(len(ptx)), ptx) != 0:
        sys.exit("nvPTXCompilerCreate failed")
    options = (c_char_p * 2)(f"--gpu-name={gpu}".encode(), b"--verbose")
    if library.nvPTXCompilerCompile(compiler, len(options), options) != 0:
        sys.exit(log("Error"))
    return log("Info")


if __name__ == "__main__":
    print(assemble(sys.argv[1], make_ptx(sys.argv[1], Path(sys.argv[2]).read_bytes(), sys.argv[3:])))
