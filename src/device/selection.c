// Numbering a machine's devices and choosing among them. Nothing here calls OpenCL.
#include "core/memory.h"
#include "core/text.h"
#include "device/inventory.h"

enum {
    LONGEST_SELECTOR = 256,
    LISTING_BYTES = 3072
};

#define SELECTORS "auto, cpu, gpu, cpu:N, gpu:N, gpu:all, all, name:TEXT or pci:ADDRESS"

// Lower is better: a vendor's own driver, then PoCL, then Mesa's and Microsoft's translation layers.
static int platform_rank(const gfold_device_info *info) {
    if (strstr(info->platform, "rusticl") || strstr(info->platform, "Clover") ||
        strstr(info->platform, "On12")) {
        return 2;
    }
    return strstr(info->platform, "Portable") != NULL;
}

// Within one platform, entries that share an address are partitions of a GPU, and all count.
static bool same_gpu(const gfold_device *first, const gfold_device *second) {
    const gfold_device_info *a = &first->info;
    const gfold_device_info *b = &second->info;
    if (a->type != GFOLD_DEVICE_GPU || b->type != GFOLD_DEVICE_GPU || first->platform == second->platform) {
        return false;
    }
    if (a->pci[0] != '\0' && b->pci[0] != '\0') {
        return strcmp(a->pci, b->pci) == 0;
    }
    return a->uuid[0] != '\0' && strcmp(a->uuid, b->uuid) == 0;
}

static int by_driver(const void *left, const void *right) {
    const gfold_device *first = left;
    const gfold_device *second = right;
    int order = platform_rank(&first->info) - platform_rank(&second->info);
    order = order != 0 ? order : strcmp(first->info.platform, second->info.platform);
    return order != 0 ? order : first->order - second->order;
}

// GPUs before CPUs, cards before integrated ones, then by address: the loader's own order is arbitrary.
static int by_position(const void *left, const void *right) {
    const gfold_device_info *a = &((const gfold_device *)left)->info;
    const gfold_device_info *b = &((const gfold_device *)right)->info;
    int order = (int)a->type - (int)b->type;
    order = order != 0 ? order : a->shares_host_memory - b->shares_host_memory;
    order = order != 0 ? order : (a->pci[0] == '\0') - (b->pci[0] == '\0');
    order = order != 0 ? order : strcmp(a->pci, b->pci);
    return order != 0 ? order : by_driver(left, right);
}

void gfold_inventory_arrange(gfold_devices *inventory) {
    gfold_device *devices = inventory->devices;
    qsort(devices, inventory->count, sizeof *devices, by_driver);
    size_t kept = 0;
    for (size_t index = 0; index < inventory->count; index++) {
        size_t twin = 0;
        while (twin < kept && !same_gpu(&devices[twin], &devices[index])) {
            twin++;
        }
        if (twin == kept) {
            devices[kept++] = devices[index];
        }
    }
    inventory->count = kept;
    qsort(devices, kept, sizeof *devices, by_position);
    int numbers[2] = {0, 0};
    for (gfold_device *device = devices; device < devices + kept; device++) {
        const bool gpu = device->info.type == GFOLD_DEVICE_GPU;
        snprintf(device->info.id, sizeof device->info.id, "%s:%d", gpu ? "gpu" : "cpu", numbers[gpu]++);
    }
}

// The rest of `text` after `prefix`, or NULL.
static const char *after(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static bool is_number(const char *text) {
    return *text != '\0' && text[strspn(text, "0123456789")] == '\0';
}

// ASCII only, so that no locale changes what matches.
static void copy_lowered(const char *text, size_t length, char copy[LONGEST_SELECTOR]) {
    snprintf(copy, LONGEST_SELECTOR, "%.*s", (int)GFOLD_MIN(length, LONGEST_SELECTOR), text);
    for (char *letter = copy; *letter != '\0'; letter++) {
        *letter = (char)(*letter >= 'A' && *letter <= 'Z' ? *letter - 'A' + 'a' : *letter);
    }
}

// Takes an address as lspci ("3b:00.0") or nvidia-smi ("00000000:3B:00.0") prints it.
static bool spell_pci(const char *address, char canonical[LONGEST_SELECTOR]) {
    unsigned long parts[4] = {0};
    const bool has_domain = strchr(address, ':') != strrchr(address, ':');
    for (size_t part = has_domain ? 0 : 1; part < 4; part++) {
        const size_t digits = strspn(address, "0123456789abcdef");
        if (digits == 0 || address[digits] != "::."[part]) {
            return false;
        }
        parts[part] = strtoul(address, NULL, 16);
        address += digits + 1;
    }
    snprintf(canonical, LONGEST_SELECTOR, "pci:%04lx:%02lx:%02lx.%lx", parts[0], parts[1], parts[2],
             parts[3]);
    return true;
}

// Reduces the shorthands to all, TYPE:all, TYPE:N, name:TEXT and pci:ADDRESS.
static gfold_status spell_out(const char *term, char canonical[LONGEST_SELECTOR]) {
    const char *index = after(term, "gpu:") ? after(term, "gpu:") : after(term, "cpu:");
    const char *name = after(term, "name:");
    if (strcmp(term, "-1") == 0) {
        snprintf(canonical, LONGEST_SELECTOR, "cpu:0");
    } else if (strcmp(term, "cpu") == 0 || strcmp(term, "gpu") == 0) {
        snprintf(canonical, LONGEST_SELECTOR, "%s:0", term);
    } else if (is_number(term)) {
        snprintf(canonical, LONGEST_SELECTOR, "gpu:%lu", strtoul(term, NULL, 10));
    } else if (index != NULL && is_number(index)) {
        snprintf(canonical, LONGEST_SELECTOR, "%.3s:%lu", term, strtoul(index, NULL, 10));
    } else if (strcmp(term, "all") == 0 || (index && strcmp(index, "all") == 0) || (name && *name != '\0')) {
        snprintf(canonical, LONGEST_SELECTOR, "%s", term);
    } else if (after(term, "cuda") != NULL) {
        const char *number = after(term, "cuda:");
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "'%s' is PyTorch's spelling; write gpu:%s. GPUs are numbered by PCI address, which "
                          "may not be CUDA's order",
                          term, number != NULL ? number : "0");
    } else if (after(term, "pci:") == NULL || !spell_pci(after(term, "pci:"), canonical)) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "'%s' is not a device selector; use " SELECTORS " (such as pci:3b:00.0)", term);
    }
    return GFOLD_OK;
}

static bool matches(const gfold_device_info *info, const char *canonical) {
    if (after(canonical, "name:") != NULL) {
        char name[LONGEST_SELECTOR];
        copy_lowered(info->name, strlen(info->name), name);
        return strstr(name, after(canonical, "name:")) != NULL;
    }
    if (after(canonical, "pci:") != NULL) {
        return strcmp(info->pci, after(canonical, "pci:")) == 0;
    }
    return strcmp(canonical, "all") == 0 || strcmp(canonical, info->id) == 0 ||
           (strncmp(canonical, info->id, 3) == 0 && strcmp(canonical + 3, ":all") == 0);
}

static gfold_status refuse_unmatched(const gfold_devices *inventory, const char *term) {
    if (inventory->count == 0) {
        return GFOLD_FAIL(
            GFOLD_ERROR_NO_DEVICE,
            "no OpenCL device was found. Install a runtime: on Debian or Ubuntu, pocl-opencl-icd for "
            "the CPU; for a GPU, its maker's driver (nvidia-opencl-icd, rocm-opencl-icd or "
            "intel-opencl-icd).%s%s",
            inventory->remarks, inventory->unregistered);
    }
    char listing[LISTING_BYTES] = "";
    for (size_t index = 0; index < inventory->count; index++) {
        const gfold_device_info *info = &inventory->devices[index].info;
        gfold_append(listing, sizeof listing, "\n  %-6s %s (%s%s%s)", info->id, info->name, info->platform,
                     info->pci[0] != '\0' ? ", pci:" : "", info->pci);
    }
    const bool lacks_cpu = inventory->devices[inventory->count - 1].info.type != GFOLD_DEVICE_CPU;
    const bool lacks_gpu = inventory->devices[0].info.type != GFOLD_DEVICE_GPU;
    return GFOLD_FAIL(GFOLD_ERROR_NO_DEVICE, "no device matches '%s'. This machine has:%s%s%s%s", term,
                      listing,
                      lacks_cpu   ? "\nThe CPU appears once pocl-opencl-icd is installed."
                      : lacks_gpu ? "\nA GPU appears once its maker's OpenCL driver is installed."
                                  : "",
                      inventory->remarks, inventory->unregistered);
}

static void include(const gfold_device *device, gfold_devices *selection) {
    for (size_t index = 0; index < selection->count; index++) {
        if (strcmp(selection->devices[index].info.id, device->info.id) == 0) {
            return;
        }
    }
    selection->devices[selection->count++] = *device;
}

static gfold_status select_term(const gfold_devices *inventory, const char *term,
                                const gfold_observer *observer, gfold_devices *selection) {
    bool found = false;
    if (strcmp(term, "auto") != 0) {
        char canonical[LONGEST_SELECTOR];
        GFOLD_CHECK(spell_out(term, canonical));
        for (size_t index = 0; index < inventory->count; index++) {
            if (matches(&inventory->devices[index].info, canonical)) {
                include(&inventory->devices[index], selection);
                found = true;
            }
        }
    } else if (inventory->count > 0) {
        const gfold_device_info *first = &inventory->devices[0].info;
        gfold_log(observer, GFOLD_LOG_NOTE, "auto chose %s (%s): %s", first->id, first->name,
                  first->type == GFOLD_DEVICE_GPU ? "it is the first GPU" : "no GPU was found");
        include(&inventory->devices[0], selection);
        found = true;
    }
    if (found && inventory->unregistered[0] != '\0' &&
        (strcmp(term, "auto") == 0 || strcmp(term, "all") == 0)) {
        gfold_warn(observer, "unregistered-driver", "a GPU may be missing from the devices.%s",
                   inventory->unregistered);
    }
    return found ? GFOLD_OK : refuse_unmatched(inventory, term);
}

// Mesa 22's llvmpipe ends a kernel's loops after 65,535 rounds in all, and Mesa 25's does not.
static void warn_of_drivers(const gfold_devices *selection, const gfold_observer *observer) {
    for (size_t index = 0; index < selection->count; index++) {
        const gfold_device_info *info = &selection->devices[index].info;
        if (after(info->name, "llvmpipe") != NULL && strtol(info->driver, NULL, 10) < 25) {
            gfold_warn(
                observer, "faulty-driver",
                "%s is llvmpipe from Mesa %s, which may cut long loops short and so give wrong results; "
                "use PoCL, or Mesa 25 or later",
                info->id, info->driver);
        }
    }
}

gfold_status gfold_inventory_select(const gfold_devices *inventory, const char *selector,
                                    const gfold_observer *observer, gfold_devices *selection) {
    selection->count = 0;
    for (const char *next = selector;; next++) {
        next += strspn(next, " ");
        const size_t span = strcspn(next, ",");
        size_t length = span;
        while (length > 0 && next[length - 1] == ' ') {
            length--;
        }
        char term[LONGEST_SELECTOR];
        copy_lowered(next, length, term);
        GFOLD_CHECK(select_term(inventory, term, observer, selection));
        next += span;
        if (*next == '\0') {
            warn_of_drivers(selection, observer);
            return GFOLD_OK;
        }
    }
}
