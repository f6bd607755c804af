/* Launches the kernel `everything` of the bundle `kernels` twice, and prints its results. */
#include "kernels.h"
#include "launch.h"

int main(void) {
    hipModule_t module = load("kernels.gfx942.hsaco");
    /* The bits of 0.5, 1, 1.5 and 2 as `f16`s. */
    const uint16_t scales[4] = {0x3800, 0x3c00, 0x3e00, 0x4000};
    struct kernels_Block blocks[4] = {0};
    for (int n = 0; n < 4; n++) {
        blocks[n].used = n != 2;
        blocks[n].offset = n - 3;
        blocks[n].groups[1].scale = scales[n];
        blocks[n].groups[1].qs[2] = -2 * n - 1;
        blocks[n].sign = n % 2 ? kernels_Sign_Plus : kernels_Sign_Minus;
    }
    const float numbers[4] = {0.25f, 0.5f, 0.75f, 1.0f};
    const float *bias = upload((const char *)numbers, sizeof numbers);
    struct kernels_everything_args args = {
        .blocks = upload((const char *)blocks, sizeof blocks),
        .blocks_len = 4,
        .bias = bias,
        .bias_len = 4,
        .act = kernels_Act_Square,
        .settings = {.shift = -2, .extra = bias, .taps = {0, 0x3fc0}, .pair = {._0 = true, ._1 = 8.0f}},
        .y = upload((const char *)numbers, sizeof numbers),
        .y_len = 4,
    };
    for (int turn = 0; turn < 2; turn++) {
        launch(module, "everything", &args, kernels_everything_args_size, kernels_everything_workgroup_gfx942, 16);
        print(args.y, sizeof numbers);
        args.bias = args.settings.extra = NULL;
        args.bias_len = 0;
        args.act = kernels_Act_Keep;
    }
    static_assert(_Generic((struct kernels_layers_args){0}.table, const float *const *: 1), "");
}
