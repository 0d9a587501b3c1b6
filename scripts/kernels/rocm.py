"""rocm.py GPU FILE OPTION...: prints the assembly that AMD's OpenCL compiler, Comgr, makes of a program."""

import sys
from ctypes import CDLL, byref, c_char_p, c_size_t, c_uint64, create_string_buffer
from pathlib import Path

LIBRARY = "libamd_comgr.so.2"

# From amd_comgr.h.
OPENCL_1_2 = 1
SOURCE, LOG = 1, 5
COMPILE_WITH_DEVICE_LIBRARIES, GENERATE_ASSEMBLY = 15, 7


class Comgr:
    def __init__(self) -> None:
        self.library = CDLL(LIBRARY)

    def call(self, name: str, *arguments: object) -> None:
        if getattr(self.library, f"amd_comgr_{name}")(*arguments) != 0:
            sys.exit(f"amd_comgr_{name} failed")

    def handle_from(self, name: str, *arguments: object) -> c_uint64:
        handle = c_uint64()
        self.call(name, *arguments, byref(handle))
        return handle

    def text_of(self, data_set: c_uint64, kind: int) -> str:
        data, size = self.handle_from("action_data_get_data", data_set, kind, c_size_t(0)), c_size_t()
        self.call("get_data", data, byref(size), None)
        text = create_string_buffer(size.value + 1)
        self.call("get_data", data, byref(size), text)
        return text.value.decode(errors="replace")

    def assembly(self, gpu: str, source: bytes, options: list[str]) -> str:
        data, data_set = self.handle_from("create_data", SOURCE), self.handle_from("create_data_set")
        self.call("set_data", data, c_size_t(len(source)), source)
        self.call("set_data_name", data, b"program.cl")
        self.call("data_set_add", data_set, data)

        info = self.handle_from("create_action_info")
        self.call("action_info_set_language", info, OPENCL_1_2)
        self.call("action_info_set_isa_name", info, f"amdgcn-amd-amdhsa--{gpu}".encode())
        self.call("action_info_set_logging", info, True)
        # The driver adds these two.
        words = [option.encode() for option in ("-O3", "-D__OPENCL_VERSION__=120", *options)]
        self.call("action_info_set_option_list", info, (c_char_p * len(words))(*words), c_size_t(len(words)))

        for action in (COMPILE_WITH_DEVICE_LIBRARIES, GENERATE_ASSEMBLY):
            result = self.handle_from("create_data_set")
            if self.library.amd_comgr_do_action(action, info, data_set, result) != 0:
                sys.exit(self.text_of(result, LOG))
            data_set = result
        return self.text_of(data_set, SOURCE)


if __name__ == "__main__":
    print(Comgr().assembly(sys.argv[1], Path(sys.argv[2]).read_bytes(), sys.argv[3:]))
