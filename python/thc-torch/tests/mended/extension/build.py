from torch.utils.ffi import create_extension

strict = ["-std=c99", "-Wall", "-Wextra", "-Werror", "-Wno-unused-parameter", "-Wno-missing-field-initializers"]
host = create_extension("_ext.host", "host.h", ["host.c"], relative_to=__file__, extra_compile_args=strict)
device = create_extension(
    "_ext.device",
    ["device.h"],
    ["device.c"],
    with_cuda=True,
    relative_to=__file__,
    extra_objects=["kernels.cu.o"],
    extra_compile_args=strict,
)

if __name__ == "__main__":
    host.build()
    device.build()
