/* Prints the target, kernels and arguments of the code object on standard input, as AMD's comgr reads them. */
#if __has_include(<amd_comgr/amd_comgr.h>)
#include <amd_comgr/amd_comgr.h>
#else
#include <amd_comgr.h>
#endif
#include <assert.h>
#include <stdio.h>

#define MUST(call) assert(amd_comgr_##call == AMD_COMGR_STATUS_SUCCESS)

static amd_comgr_metadata_node_t member(amd_comgr_metadata_node_t map, const char *key) {
    amd_comgr_metadata_node_t value;
    MUST(metadata_lookup(map, key, &value));
    return value;
}

static void print(amd_comgr_metadata_node_t map, const char *key) {
    char text[256];
    size_t size = 0;
    MUST(get_metadata_string(member(map, key), &size, NULL));
    assert(size <= sizeof text);
    MUST(get_metadata_string(member(map, key), &size, text));
    printf("%s ", text);
}

/* Gives 0 past the end. */
static int item(amd_comgr_metadata_node_t list, size_t index, amd_comgr_metadata_node_t *value) {
    return amd_comgr_index_list_metadata(list, index, value) == AMD_COMGR_STATUS_SUCCESS;
}

int main(void) {
    static char image[1 << 20];
    amd_comgr_data_t data;
    amd_comgr_metadata_node_t root, kernel, argument;
    MUST(create_data(AMD_COMGR_DATA_KIND_EXECUTABLE, &data));
    MUST(set_data(data, fread(image, 1, sizeof image, stdin), image));
    MUST(get_data_metadata(data, &root));
    print(root, "amdhsa.target");
    for (size_t k = 0; item(member(root, "amdhsa.kernels"), k, &kernel); k++) {
        puts("");
        print(kernel, ".symbol");
        print(kernel, ".max_flat_workgroup_size");
        for (size_t a = 0; item(member(kernel, ".args"), a, &argument); a++) {
            print(argument, ".value_kind");
            print(argument, ".offset");
        }
    }
}
