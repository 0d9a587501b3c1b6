#include "workflow/devices/check.h"
#include "workflow/job/commands.h"

typedef struct devices_options {
    size_t size;
    bool json, check;
    char device[256];
} devices_options;

static const gfold_option OPTIONS[] = {
    {GFOLD_OPTION(FLAG, "json", devices_options, json), .help = "print an array of objects"},
    {GFOLD_OPTION(FLAG, "check", devices_options, check),
     .help = "test each family of kernels against known answers, and print a report"},
    {GFOLD_OPTION(TEXT, "device", devices_options, device), .initial = "all", .choices = "SEL",
     .help = "the devices to check; else GRIDFOLD_DEVICE, else all"},
};

static const gfold_option_table *option_table(void) {
    static const gfold_option_table TABLE = GFOLD_OPTION_TABLE(devices_options, OPTIONS);
    return &TABLE;
}

static const char *type_name(const gfold_device_info *device) {
    return device->type == GFOLD_DEVICE_GPU ? "gpu" : "cpu";
}

static gfold_status summarise(gfold_job *job, const gfold_devices *devices, bool as_report) {
    gfold_status status = GFOLD_OK;
    json_t *list = json_array();
    for (size_t index = 0; index < gfold_devices_count(devices); index++) {
        const gfold_device_info *device = gfold_devices_info(devices, index);
        json_t *row = json_pack("{s:s s:o s:s s:o s:o s:I s:I s:i s:s?}", "id", device->id, "name",
                                gfold_json_text(device->name), "type", type_name(device), "platform",
                                gfold_json_text(device->platform), "driver", gfold_json_text(device->driver),
                                "memory_bytes", (json_int_t)device->memory_bytes, "max_buffer_bytes",
                                (json_int_t)device->max_buffer_bytes, "compute_units", device->compute_units,
                                "pci", device->pci[0] != '\0' ? device->pci : NULL);
        GFOLD_TRY(json_array_append_new(list, row) == 0 ? GFOLD_OK : JOB_NO_MEMORY);
    }
    GFOLD_TRY(gfold_job_summarise(job, "{s:O}", "devices", list));
    GFOLD_TRY(as_report ? gfold_job_report_json(job, list, 0) : GFOLD_OK);
done:
    json_decref(list);
    return status;
}

static void print_table(gfold_job *job, const gfold_devices *devices) {
    gfold_job_report(job, "%-7s %10s %6s  %s", "id", "memory", "units", "name (platform, driver)");
    for (size_t index = 0; index < gfold_devices_count(devices); index++) {
        const gfold_device_info *device = gfold_devices_info(devices, index);
        char memory[GFOLD_NUMBER_TEXT];
        gfold_job_report(job, "%-7s %10s %6d  %s (%s, %s)%s%s", device->id,
                         gfold_format_bytes(device->memory_bytes, memory), device->compute_units,
                         device->name, device->platform, device->driver,
                         device->pci[0] != '\0' ? " pci:" : "", device->pci);
    }
}

// A device that cannot even be opened does not keep the others from being checked.
static gfold_status check_devices(gfold_job *job, const gfold_devices *devices) {
    size_t failures = 0;
    for (size_t index = 0; index < gfold_devices_count(devices); index++) {
        gfold_context *context = NULL;
        bool passed = false;
        if (gfold_devices_open(devices, index, gfold_job_values(job, gfold_context_option_table()),
                               &context) != GFOLD_OK) {
            gfold_job_report(job, "%s: FAILED: %s", gfold_devices_info(devices, index)->id,
                             gfold_last_error());
        }
        const gfold_status status =
            context != NULL ? gfold_job_check_device(job, context, &passed) : GFOLD_OK;
        gfold_context_destroy(context);
        GFOLD_CHECK(status);
        failures += !passed;
    }
    return failures == 0
               ? GFOLD_OK
               : GFOLD_FAIL(GFOLD_ERROR_DEVICE,
                            "%zu of %zu devices failed the check; try the other form with --kernels or "
                            "another driver, and put this output in a bug report",
                            failures, gfold_devices_count(devices));
}

static gfold_status list_devices(gfold_job *job) {
    const devices_options *options = gfold_job_values(job, option_table());
    gfold_status status = GFOLD_OK;
    gfold_devices *devices = NULL;
    if (options->check && options->json) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "--check prints a report for people to read; leave out --json");
    }
    GFOLD_TRY(gfold_job_select_devices(job, options->check ? options->device : "all", gfold_job_observer(job),
                                       &devices));
    GFOLD_TRY(summarise(job, devices, options->json));
    if (options->check) {
        GFOLD_TRY(check_devices(job, devices));
    } else if (!options->json) {
        print_table(job, devices);
    }
done:
    gfold_devices_destroy(devices);
    return status;
}

const gfold_command gfold_devices_command = {
    .name = "devices",
    .summary = "list the OpenCL devices, or test them",
    .description = "Lists every device of every OpenCL platform. Each id is a selector for --device.",
    .example = "devices --json",
    .groups = {{.title = "Options", .table = option_table},
               {.title = "Options", .table = gfold_context_option_table, .hidden = "memory-limit|profile"}},
    .run = list_devices,
};
