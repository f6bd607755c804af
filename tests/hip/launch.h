/* What a C program needs to launch a bundle's kernels on the emulated HIP runtime, and to print the results. */
#include <assert.h>
#include <hip/hip_runtime_api.h>
#include <stdio.h>

#define MUST(call) assert((call) == hipSuccess)

static hipModule_t load(const char *path) {
    static char image[1 << 20];
    FILE *file = fopen(path, "rb");
    assert(file && fread(image, 1, sizeof image, file) < sizeof image);
    hipModule_t module;
    MUST(hipModuleLoadData(&module, image));
    return module;
}

static void *upload(const char *bytes, size_t size) {
    void *address;
    MUST(hipMalloc(&address, size));
    MUST(hipMemcpy(address, bytes, size, hipMemcpyHostToDevice));
    return address;
}

/* Runs one workgroup, with `lds` bytes of dynamic LDS. */
static void launch(hipModule_t module, const char *symbol, void *args, size_t size, unsigned x, unsigned y, unsigned z,
                   unsigned lds) {
    hipFunction_t function;
    MUST(hipModuleGetFunction(&function, module, symbol));
    void *extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, args, HIP_LAUNCH_PARAM_BUFFER_SIZE, &size, HIP_LAUNCH_PARAM_END};
    MUST(hipModuleLaunchKernel(function, 1, 1, 1, x, y, z, lds, NULL, NULL, extra));
}

/* Prints a line of bytes in hexadecimal. */
static void print(const void *address, size_t size) {
    unsigned char bytes[4096];
    assert(size <= sizeof bytes);
    MUST(hipMemcpy(bytes, address, size, hipMemcpyDeviceToHost));
    for (size_t i = 0; i < size; i++) printf("%02x", bytes[i]);
    puts("");
}
