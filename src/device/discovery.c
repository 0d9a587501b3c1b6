// Asking the ICD loader and each driver what there is.
#include "core/memory.h"
#include "core/text.h"
#include "device/inventory.h"
#include "device/kernel_cache.h"
#include "device/limits.h"
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

// Queries of extensions, which not every copy of the OpenCL headers defines.
enum {
    NO_PLATFORM_KHR = -1001,
    DEVICE_UUID_KHR = 0x106a,
    DEVICE_PCI_BUS_INFO_KHR = 0x410f,
    DEVICE_KERNEL_EXEC_TIMEOUT_NV = 0x4005,
    DEVICE_PCI_BUS_ID_NV = 0x4008,
    DEVICE_PCI_SLOT_ID_NV = 0x4009,
    DEVICE_PCI_DOMAIN_ID_NV = 0x400a,
    DEVICE_TOPOLOGY_AMD = 0x4037
};

enum {
    MAX_PLATFORMS = 32,
    EXTENSIONS_BYTES = 16384,
    LONGEST_TEXT = 1024
};

static atomic_long first_process;

bool gfold_device_forked(void) {
    const long first = atomic_load(&first_process);
    return first != 0 && first != (long)getpid();
}

gfold_status gfold_device_check_process(void) {
    if (gfold_device_forked()) {
        return GFOLD_FAIL(GFOLD_ERROR_DEVICE, "OpenCL cannot be used in a child forked after its parent used "
                                              "it; fork first, or start the child with exec or spawn");
    }
    atomic_store(&first_process, (long)getpid());
    return GFOLD_OK;
}

static bool query(cl_device_id device, cl_device_info name, void *value, size_t size) {
    return clGetDeviceInfo(device, name, size, value, NULL) == CL_SUCCESS;
}

// Drivers pad names with spaces, and refuse a buffer that is too short instead of cutting.
static void copy_trimmed(const char *text, char *copy, size_t size) {
    text += strspn(text, " ");
    size_t length = strlen(text);
    while (length > 0 && text[length - 1] == ' ') {
        length--;
    }
    snprintf(copy, size, "%.*s", (int)length, text);
}

static bool query_text(cl_device_id device, cl_device_info name, char *copy, size_t size) {
    char text[LONGEST_TEXT] = "";
    const bool answered = query(device, name, text, sizeof text - 1);
    copy_trimmed(text, copy, size);
    return answered;
}

static void query_pci(cl_device_id device, const char *extensions, gfold_device_info *info) {
    cl_uint address[4] = {0}; // domain, bus, device, function
    bool known = false;
    if (strstr(extensions, "cl_khr_pci_bus_info") != NULL) {
        known = query(device, DEVICE_PCI_BUS_INFO_KHR, address, sizeof address);
    } else if (strstr(extensions, "cl_nv_device_attribute_query") != NULL) {
        cl_uint slot = 0;
        query(device, DEVICE_PCI_DOMAIN_ID_NV, &address[0], sizeof(cl_uint));
        known = query(device, DEVICE_PCI_BUS_ID_NV, &address[1], sizeof(cl_uint)) &&
                query(device, DEVICE_PCI_SLOT_ID_NV, &slot, sizeof slot);
        address[2] = slot >> 3U;
        address[3] = slot & 7U;
    } else if (strstr(extensions, "cl_amd_device_attribute_query") != NULL) {
        struct {
            cl_uint kind; // 1 for PCIe
            cl_uchar unused[17], bus, device, function;
        } topology = {0};
        known = query(device, DEVICE_TOPOLOGY_AMD, &topology, sizeof topology) && topology.kind == 1;
        address[1] = topology.bus;
        address[2] = topology.device;
        address[3] = topology.function;
    }
    if (known) {
        snprintf(info->pci, sizeof info->pci, "%04x:%02x:%02x.%x", address[0], address[1], address[2],
                 address[3]);
    }
}

static void query_identity(cl_device_id device, gfold_device_info *info) {
    char extensions[EXTENSIONS_BYTES] = "";
    query(device, CL_DEVICE_EXTENSIONS, extensions, sizeof extensions - 1);
    query_pci(device, extensions, info);
    static const cl_uchar BLANK[16];
    cl_uchar uuid[sizeof BLANK];
    if (strstr(extensions, "cl_khr_device_uuid") != NULL &&
        query(device, DEVICE_UUID_KHR, uuid, sizeof uuid) && memcmp(uuid, BLANK, sizeof uuid) != 0) {
        for (size_t index = 0; index < sizeof uuid; index++) {
            gfold_append(info->uuid, sizeof info->uuid, "%02x", uuid[index]);
        }
    }
}

static void query_platform(cl_platform_id platform, char *name, size_t size) {
    char text[LONGEST_TEXT] = "unnamed";
    clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof text - 1, text, NULL);
    copy_trimmed(text, name, size);
}

gfold_status gfold_device_describe(gfold_device *described) {
    cl_device_id device = described->handle;
    gfold_device_info *info = &described->info;
    cl_device_type type = 0;
    cl_bool available = CL_FALSE;
    cl_bool compiles = CL_FALSE;
    cl_bool unified = CL_FALSE;
    cl_uint units = 0;
    const bool answered =
        query(device, CL_DEVICE_PLATFORM, &described->platform, sizeof(cl_platform_id)) &&
        query(device, CL_DEVICE_TYPE, &type, sizeof type) &&
        query(device, CL_DEVICE_AVAILABLE, &available, sizeof available) &&
        query(device, CL_DEVICE_COMPILER_AVAILABLE, &compiles, sizeof compiles) &&
        query(device, CL_DEVICE_MAX_COMPUTE_UNITS, &units, sizeof units) &&
        query(device, CL_DEVICE_GLOBAL_MEM_SIZE, &info->memory_bytes, sizeof(cl_ulong)) &&
        query(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, &info->max_buffer_bytes, sizeof(cl_ulong)) &&
        query_text(device, CL_DEVICE_NAME, info->name, sizeof info->name) &&
        query_text(device, CL_DRIVER_VERSION, info->driver, sizeof info->driver);
    query(device, CL_DEVICE_HOST_UNIFIED_MEMORY, &unified, sizeof unified);
    query_identity(device, info);
    // Oclgrind claims every type at once.
    info->type = type & CL_DEVICE_TYPE_CPU ? GFOLD_DEVICE_CPU : GFOLD_DEVICE_GPU;
    info->compute_units = (int)units;
    info->shares_host_memory = unified || info->type == GFOLD_DEVICE_CPU;
    if (!answered || !available || !compiles) {
        return GFOLD_FAIL(GFOLD_ERROR_NO_DEVICE, "the device '%s' is unavailable or has no compiler",
                          info->name);
    }
    query_platform(described->platform, info->platform, sizeof info->platform);
    return GFOLD_OK;
}

bool gfold_device_has_watchdog(const gfold_device *device) {
    if (device->info.type != GFOLD_DEVICE_GPU) {
        return false;
    }
    char extensions[EXTENSIONS_BYTES] = "";
    cl_bool timed = CL_TRUE;
    query(device->handle, CL_DEVICE_EXTENSIONS, extensions, sizeof extensions - 1);
    if (strstr(extensions, "cl_nv_device_attribute_query") != NULL) {
        query(device->handle, DEVICE_KERNEL_EXEC_TIMEOUT_NV, &timed, sizeof timed);
    }
    return timed;
}

// A platform that fails leaves a remark, and does not hide the others.
static void add_platform(cl_platform_id platform, gfold_devices *inventory) {
    char name[LONGEST_TEXT];
    query_platform(platform, name, sizeof name);
    if (gfold_limits_allow_platform(name) != GFOLD_OK) {
        gfold_append(inventory->remarks, sizeof inventory->remarks, "\n%s.", gfold_last_error());
        return;
    }
    cl_device_id handles[GFOLD_MAX_DEVICES];
    cl_uint count = 0;
    // Not accelerators: Intel's toolkits install an FPGA emulator as one, and `auto` would prefer it.
    const cl_int code =
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU, GFOLD_MAX_DEVICES, handles, &count);
    if (code != CL_SUCCESS) {
        gfold_append(inventory->remarks, sizeof inventory->remarks,
                     "\nThe platform '%s' shows no device (%s).", name, gfold_device_error_name(code));
        gfold_cache_remark(name, inventory->remarks, sizeof inventory->remarks);
        return;
    }
    for (size_t index = 0; index < GFOLD_MIN(count, GFOLD_MAX_DEVICES); index++) {
        gfold_device device = {.handle = handles[index], .order = (int)inventory->count};
        if (gfold_device_describe(&device) == GFOLD_OK && inventory->count < GFOLD_MAX_DEVICES) {
            inventory->devices[inventory->count++] = device;
        } else {
            gfold_append(inventory->remarks, sizeof inventory->remarks,
                         "\nA device of '%s' is unavailable or has no compiler.", name);
        }
    }
}

// Drivers apply these themselves, so they are shown and never parsed.
static void remark_on_environment(gfold_devices *inventory) {
    static const char *const VARIABLES[] = {"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES",
                                            "GPU_DEVICE_ORDINAL",   "ZE_AFFINITY_MASK",
                                            "OCL_ICD_VENDORS",      "POCL_DEVICES"};
    for (size_t index = 0; index < GFOLD_COUNT_OF(VARIABLES); index++) {
        const char *value = getenv(VARIABLES[index]);
        if (value != NULL) {
            gfold_append(inventory->remarks, sizeof inventory->remarks, "\n%s is set to '%s'.",
                         VARIABLES[index], value);
        }
    }
}

// Every device of every platform that answers, already arranged.
static gfold_status discover(gfold_devices *inventory) {
    GFOLD_CHECK(gfold_device_check_process());
    GFOLD_CHECK(gfold_limits_allow_loading());
    // PoCL sets its devices up on the first enumeration, and shows none to a second thread meanwhile.
    static pthread_mutex_t one_at_a_time = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&one_at_a_time);
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count = 0;
    const cl_int code = clGetPlatformIDs(MAX_PLATFORMS, platforms, &count);
    for (size_t index = 0; code == CL_SUCCESS && index < GFOLD_MIN(count, MAX_PLATFORMS); index++) {
        add_platform(platforms[index], inventory);
    }
    pthread_mutex_unlock(&one_at_a_time);
    if (code != CL_SUCCESS && code != NO_PLATFORM_KHR) {
        gfold_append(inventory->remarks, sizeof inventory->remarks,
                     "\nThe OpenCL loader failed with %s (%d).", gfold_device_error_name(code), code);
    }
    remark_on_environment(inventory);
    gfold_limits_remark(inventory->remarks, sizeof inventory->remarks);
    gfold_find_unregistered_drivers(inventory->unregistered, sizeof inventory->unregistered);
    gfold_inventory_arrange(inventory);
    return GFOLD_OK;
}

gfold_status gfold_devices_select(const char *selector, const gfold_observer *observer,
                                  gfold_devices **devices) {
    GFOLD_REQUIRE(devices != NULL);
    *devices = NULL;
    gfold_status status = GFOLD_OK;
    gfold_devices *inventory = NULL;
    gfold_devices *selection = NULL;
    GFOLD_TRY(GFOLD_NEW(inventory, 1));
    GFOLD_TRY(GFOLD_NEW(selection, 1));
    GFOLD_TRY(discover(inventory));
    GFOLD_TRY(gfold_inventory_select(inventory, selector != NULL ? selector : "auto", observer, selection));
    *devices = selection;
    selection = NULL;
done:
    free(inventory);
    free(selection);
    return status;
}

size_t gfold_devices_count(const gfold_devices *devices) {
    return devices != NULL ? devices->count : 0;
}

const gfold_device_info *gfold_devices_info(const gfold_devices *devices, size_t index) {
    return index < gfold_devices_count(devices) ? &devices->devices[index].info : NULL;
}

void gfold_devices_destroy(gfold_devices *devices) {
    free(devices);
}
