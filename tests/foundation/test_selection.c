// Selectors, on invented machines.
#include "core/text.h"
#include "device/inventory.h"
#include "support/support.h"

enum {
    TEXT_BYTES = 512
};

typedef struct invented {
    const char *platform, *name, *pci, *uuid;
    gfold_device_type type;
    bool integrated;
} invented;

#define GPU GFOLD_DEVICE_GPU
#define CPU GFOLD_DEVICE_CPU

// In a loader's arbitrary order. Mesa shows the Radeon again, and PoCL one of the twin A100s, by its UUID
// alone.
static const invented SERVER[] = {
    {"rusticl", "llvmpipe", "", "", CPU, true},
    {"rusticl", "AMD Radeon (radeonsi)", "0000:c1:00.0", "", GPU, false},
    {"Portable Computing Language", "pthread-EPYC", "", "", CPU, true},
    {"Portable Computing Language", "A100 through PoCL", "", "bb", GPU, false},
    {"Intel(R) OpenCL Graphics", "Intel UHD", "0000:00:02.0", "", GPU, true},
    {"NVIDIA CUDA", "NVIDIA A100 second", "0000:86:00.0", "bb", GPU, false},
    {"NVIDIA CUDA", "NVIDIA A100 first", "0000:3b:00.0", "aa", GPU, false},
    {"AMD APP", "gfx90a", "0000:c1:00.0", "", GPU, false},
};

static gfold_devices *machine_of(const invented *devices, size_t count, bool reversed) {
    gfold_devices *machine = test_array(1, sizeof *machine);
    for (size_t index = 0; index < count; index++) {
        const invented *from = &devices[reversed ? count - 1 - index : index];
        gfold_device *to = &machine->devices[machine->count++];
        *to = (gfold_device){.info = {.type = from->type, .shares_host_memory = from->integrated},
                             .order = (int)index};
        gfold_append(to->info.platform, sizeof to->info.platform, "%s", from->platform);
        gfold_append(to->info.name, sizeof to->info.name, "%s", from->name);
        gfold_append(to->info.driver, sizeof to->info.driver, "25.0.7");
        gfold_append(to->info.pci, sizeof to->info.pci, "%s", from->pci);
        gfold_append(to->info.uuid, sizeof to->info.uuid, "%s", from->uuid);
        // Any address that is the same for one platform's devices will do as its handle.
        const invented *first = devices;
        while (strcmp(first->platform, from->platform) != 0) {
            first++;
        }
        to->platform = (cl_platform_id)first;
    }
    gfold_inventory_arrange(machine);
    return machine;
}

static gfold_devices *server(void) {
    return machine_of(SERVER, sizeof SERVER / sizeof SERVER[0], false);
}

static void keep_note(void *user, gfold_log_level level, const char *message) {
    gfold_append(user, TEXT_BYTES, level == GFOLD_LOG_NOTE ? "[%s]" : "[warning: %s]", message);
}

// Any note, then the names of the devices chosen.
static const char *chosen(const gfold_devices *machine, const char *selector) {
    char *text = test_array(TEXT_BYTES, 1);
    gfold_devices *selection = test_array(1, sizeof *selection);
    assert_ok(gfold_inventory_select(machine, selector, &(gfold_observer){.log = keep_note, .user = text},
                                     selection));
    for (size_t index = 0; index < selection->count; index++) {
        gfold_append(text, TEXT_BYTES, "%s%s", index > 0 ? ", " : "", selection->devices[index].info.name);
    }
    return text;
}

static gfold_status try_selector(const gfold_devices *machine, const char *selector) {
    return gfold_inventory_select(machine, selector, NULL, test_array(1, sizeof(gfold_devices)));
}

static void each_gpu_appears_once_whatever_the_loaders_order(void **state) {
    (void)state;
    for (int reversed = 0; reversed < 2; reversed++) {
        assert_string_equal(
            chosen(machine_of(SERVER, sizeof SERVER / sizeof SERVER[0], reversed), "all"),
            "NVIDIA A100 first, NVIDIA A100 second, gfx90a, Intel UHD, pthread-EPYC, llvmpipe");
    }
}

static void namesakes_and_partitions_stay_apart(void **state) {
    (void)state;
    static const invented DEVICES[] = {{"NVIDIA CUDA", "MIG", "0000:3b:00.0", "", GPU, false},
                                       {"NVIDIA CUDA", "MIG", "0000:3b:00.0", "", GPU, false},
                                       {"One", "Twin", "", "", GPU, false},
                                       {"Two", "Twin", "", "", GPU, false}};
    assert_string_equal(chosen(machine_of(DEVICES, 4, false), "gpu:all"), "MIG, MIG, Twin, Twin");
}

static void selectors_name_the_right_devices(void **state) {
    (void)state;
    static const char *const CASES[][2] = {
        {"gpu", "NVIDIA A100 first"},
        {"1", "NVIDIA A100 second"},
        {"GPU:2", "gfx90a"},
        {"cpu", "pthread-EPYC"},
        {"-1", "pthread-EPYC"},
        {"cpu:1", "llvmpipe"},
        {"gpu:all", "NVIDIA A100 first, NVIDIA A100 second, gfx90a, Intel UHD"},
        {"name:a100", "NVIDIA A100 first, NVIDIA A100 second"},
        {"pci:c1:00.0", "gfx90a"},
        {"pci:00000000:3B:00.0", "NVIDIA A100 first"},
        {"cpu, 3 ,gpu:3,0", "pthread-EPYC, Intel UHD, NVIDIA A100 first"},
        {"auto", "[auto chose gpu:0 (NVIDIA A100 first): it is the first GPU]NVIDIA A100 first"},
    };
    for (size_t index = 0; index < sizeof CASES / sizeof CASES[0]; index++) {
        assert_string_equal(chosen(server(), CASES[index][0]), CASES[index][1]);
    }
}

static void only_auto_falls_back(void **state) {
    (void)state;
    const gfold_devices *laptop = machine_of(&SERVER[2], 1, false);
    assert_string_equal(chosen(laptop, "auto"),
                        "[auto chose cpu:0 (pthread-EPYC): no GPU was found]pthread-EPYC");
    assert_fails(try_selector(laptop, "gpu"), GFOLD_ERROR_NO_DEVICE, "cpu:0  pthread-EPYC");
    assert_fails(try_selector(laptop, "cpu,gpu:all"), GFOLD_ERROR_NO_DEVICE, "no device matches 'gpu:all'");
    assert_fails(try_selector(server(), "gpu:4"), GFOLD_ERROR_NO_DEVICE, "gpu:3  Intel UHD");
    assert_fails(try_selector(server(), "gpu:99999999999999999999999"), GFOLD_ERROR_NO_DEVICE,
                 "no device matches");
    assert_fails(try_selector(machine_of(SERVER, 0, false), "auto"), GFOLD_ERROR_NO_DEVICE,
                 "pocl-opencl-icd");
}

static void an_old_llvmpipe_brings_a_warning(void **state) {
    (void)state;
    gfold_devices *machine = machine_of(SERVER, 1, false);
    assert_string_equal(chosen(machine, "cpu"), "llvmpipe");
    strcpy(machine->devices[0].info.driver, "22.3.6");
    assert_non_null(strstr(chosen(machine, "cpu"), "[warning: cpu:0 is llvmpipe from Mesa 22.3.6"));
}

static void malformed_selectors_are_explained(void **state) {
    (void)state;
    assert_fails(try_selector(server(), "cuda:1"), GFOLD_ERROR_ARGUMENT, "write gpu:1");
    static const char *const MALFORMED[] = {"",      "gpu,",   "gpu:",         "gpu:-1", "-2",
                                            "name:", "pci:3b", "pci:3b:00.0x", "tpu"};
    for (size_t index = 0; index < sizeof MALFORMED / sizeof MALFORMED[0]; index++) {
        assert_fails(try_selector(server(), MALFORMED[index]), GFOLD_ERROR_ARGUMENT,
                     "is not a device selector");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_gpu_appears_once_whatever_the_loaders_order),
        cmocka_unit_test(namesakes_and_partitions_stay_apart),
        cmocka_unit_test(selectors_name_the_right_devices),
        cmocka_unit_test(only_auto_falls_back),
        cmocka_unit_test(an_old_llvmpipe_brings_a_warning),
        cmocka_unit_test(malformed_selectors_are_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
