"""Writes the tests that test_null.c runs: null_calls.py INCLUDE_FOLDER OUTPUT

Each function of the headers is called with valid arguments, then with NULL for each pointer in turn, and then
for all of them. A parameter for which no valid value is known here stops the build.
"""

import sys
from fnmatch import fnmatchcase
from pathlib import Path

import headers

# Valid arguments from arguments.h, by patterns of "function: type name". The first that matches counts. A
# call of new_* gives a handle, which is destroyed afterwards. Most handles, options and results need no line.
VALID = {
    "gfold_job_create: * command": '"image cv"',
    "gfold_closure_meter_add: * block": "&valid.timed_block",
    "gfold_folds_groups: * groups": "(const uint32_t[SITES]){0, 1, 2, 3, 4}",
    "gfold_sdm_predict_quantile: * model": "new_shared_sdm_model()",
    "gfold_sdm_predict_quantile: * output": "GFOLD_SDM_LINK",
    "gfold_sdm_predict_quantile: * probability": "0.5",
    "gfold_job_start: * job": "new_short_job()",
    "gfold_job_run: * job": "new_short_job()",
    "gfold_job_finish: * job": "new_started_job()",
    "gfold_job_add_*: * input": '"visibilities"',
    "gfold_job_add_bytes: * bytes": '"1"',
    "gfold_results_restore: * files": "new_stored_results()",
    "gfold_spell_keyword: * style": '&(gfold_keyword_style){"=", "True", "False", NULL}',
    "gfold_job_add_array: * array": "&valid.array",
    "*: const gfold_cluster * cluster": "&valid.cluster",
    "*: const gfold_front_end * front_end": "&(gfold_front_end){.size = sizeof(gfold_front_end)}",
    "gfold_results_number: * keys": '"sites"',
    "gfold_results_array: * name": '"env"',
    "gfold_results_*: * name": '"env.csv"',
    "gfold_results_write: * folder": "valid.paths.results",
    "gfold_sdm_data_add_responses: * data": "new_empty_sdm_data()",
    "gfold_sdm_bootstrap_interval: * refits": "new_bootstrap()",
    "gfold_survey_next: * survey": "new_streamed_survey()",
    "gfold_sdm_model_restore: * arrays": "valid.arrays",
    "gfold_sdm_model_restore: * count": "valid.array_count",
    "gfold_sdm_model_read: * name": '"loadings"',
    "gfold_sdm_file_read: * path": "valid.paths.model",
    "gfold_arrays_read: * path": "valid.paths.model",
    "gfold_arrays_add: * array": "&valid.array",
    "gfold_file_hash: * path": "valid.paths.model",
    "gfold_fits_read: * path": "valid.paths.image",
    "gfold_parse_real: * text": '"1"',
    "gfold_options_init: * size": "sizeof valid.image_options",
    "gfold_sky_image_predict: * image": "&valid.sky_image",
    "gfold_sky_*: const gfold_sky_options * options": "&valid.sky_options",
    "gfold_option_text: * options": "&valid.image_options",
    "*: const void * given": "&valid.image_options",
    "*: void * options": "defaults(gfold_image_option_table(), room(0))",
    "*: gfold_sdm_options * options": "defaults(gfold_sdm_option_table(), room(0))",
    "*: const gfold_sdm_options * options": "&valid.sdm_options",
    "*: const gfold_image_options * options": "&valid.image_options",
    "*: const gfold_option_table * table": "gfold_image_option_table()",
    "*: const gfold_option * option": "gfold_image_option_table()->options",
    "*: const gfold_device_info * device": "gfold_context_device(test_context())",
    "*: const gfold_observer * observer": "&valid.observer",
    "*: const gfold_visibilities * block": "&valid.block",
    "*: const gfold_visibility_summary * summary": "&valid.summary",
    "*: const gfold_sky_image * image": "&valid.sky_image",
    "*: const gfold_sky_frame * frame": "&valid.sky_frame",
    "*: const gfold_image_maps * maps": "&valid.maps",
    "*: const gfold_frame * frame": "&valid.frame",
    "*: const gfold_design_recipe * recipe": "&valid.recipe",
    "*: const gfold_sdm_survey * survey": "&valid.numbers",
    "*: const gfold_survey_files * files": "&valid.files",
    "*: const gfold_sdm_schema * schema": "gfold_survey_get_schema(valid.survey)",
    "*: const gfold_task_result * result": "&valid.task",
    "*: const gfold_axis * axes": "&valid.axis",
    "*: const gfold_sdm_loss * losses": "&valid.loss",
    "*: gfold_problem *const * problems": "&valid.problem",
    "*: gfold_context *const * contexts": "(gfold_context *[]){test_context()}",
    "gfold_observation_read: * visit": "visit_block",
    "gfold_journal_recall: * visit": "visit_value",
    "*: cl_command_queue queue": "valid.queue",
    "*: cl_mem *": "valid.buffer",
    "gfold_gridder_set_pointings: * count": "1",
    "gfold_observation_find_intervals: * observation": "new_timed_observation()",
    "gfold_observation_apply_gains: * observation": "new_scanned_observation()",
    "gfold_observation_apply_gains: * gains": "(const gfold_gain[]){{0, 0, 1, 0}}",
    "gfold_image_model_get_gains: * count": "room(2)",
    "*: const gfold_pointing * pointings": "&(gfold_pointing){0}",
    "*: gfold_pointing pointing": "(gfold_pointing){0}",
    "*: const char *const * paths": "&valid.paths.visibilities",
    "*: const char * path": "valid.paths.output",
    "*: const char * folder": "valid.paths.journal",
    "*: const char * selector": "gfold_context_device(test_context())->id",
    "*: const char * formula": '"."',
    "gfold_memory_file_bytes: * count": "room(1)",
    "gfold_frame_find: * name": '"x"',
    "*: const char * name": '"tsv"',
    "*: const char * *": '"1"',
    "*: const double * coordinates": "valid.coordinates",
    "*: const double * *": "valid.ones",
    "*: const float * *": "valid.pixels",
    "*: const void * responses": "valid.presences",
    "*: const uint8_t * labels": "valid.labels",
    "*: const size_t * predictors": "(const size_t[]){0, 1}",
    "*: const uint32_t * sites": "(const uint32_t[]){0}",
    "*: gfold_context * context": "test_context()",
    "*: const gfold_context * context": "test_context()",
    "*: gfold_image_grid grid": "GRID",
    "*: gfold_beam beam": "(gfold_beam){0.2, 0.2, 0}",
    "gfold_sdm_compare: * species": "1",
    "*: size_t items": "SITES",
    "*: size_t sites": "SITES",
    "*: int fold_count": "2",
    "*: int replicates": "2",
    "*: double level": "0.5",
    "*: double u": "valid.u[0]",
    "*: double v": "valid.v[0]",
    "*: gfold_basis basis": "GFOLD_BASIS_TREND",
    "*: size_t *count": "1",
    "*: size_t pixels": "1",
    "*: int refits": "1",
    **{f"*: * {name}": "1" for name in ("channels", "planes", "order", "epochs", "most", "seconds")},
}

# The pointers that the headers allow to be NULL, in functions that return a status.
OPTIONAL = [
    "gfold_job_add_array: * name",
    "gfold_job_*: gfold_results ** results",
    "*: const gfold_observer * *",
    "*: const gfold_*_options * *",
    "*: const gfold_disk_geometry * *",
    "*: const gfold_sky_frame * *",
    "*: const gfold_image_maps * *",
    "*: const char * selector",
    "*: const char * formula",
    "*: void * user",
    "*: const uint32_t * sites",
    "gfold_options_adopt: * given",
    "gfold_arrays_add: * name",
    "gfold_memory_file_create: * contents",
    "gfold_image_data_create: * folds",
    "gfold_sdm_data_set_folds: * folds",
    "gfold_image_model_fit: * fit",
    "gfold_image_model_evaluate: * terms",
    "gfold_image_model_evaluate: * gradient",
    "gfold_imager_run: * model",
    "gfold_imager_run: * beam",
    "gfold_imager_run: * result",
    "gfold_observation_open: * sigma_scales",
    "gfold_split_create: * shares",
    "gfold_sdm_log_likelihood: * per_*",
    "gfold_sdm_evaluate: * per_species",
    "gfold_sdm_compare: * per_species",
    "gfold_sdm_importance: * predictors",
]

# What a function without a status gives for a NULL handle, where that is not 0, false or NULL.
NEUTRAL = {
    "gfold_frame_find": "result == SIZE_MAX",
    "gfold_sdm_mean_loss": "isnan(result)",
    "gfold_sdm_survey_response": "isnan(result)",
}
DESTROYERS = {"gfold_sky_image": "gfold_fits_free"}


def matches(pattern, function, parameter):
    """A star that stands alone before the name is a pointer's, unless it is the whole type."""
    functions, _, rest = pattern.partition(": ")
    kind, _, name = rest.rpartition(" ")
    kind = kind if kind == "*" else kind.replace(" *", " [*]")
    wanted = zip((function.name, parameter.type, parameter.name), (functions, kind, name), strict=True)
    return all(fnmatchcase(text, wildcards) for text, wildcards in wanted)


def bare(parameter):
    return parameter.type.removeprefix("const ").rstrip(" *")


class Writer:
    def __init__(self, include):
        self.functions = headers.functions(include)
        self.destroyers = DESTROYERS | {
            function.name.removesuffix("_destroy"): function.name
            for function in self.functions
            if function.name.endswith("_destroy")
        }

    def valid(self, function, index):
        parameter = function.parameters[index]
        kind = bare(parameter)
        for pattern, value in VALID.items():
            if matches(pattern, function, parameter):
                return value
        if parameter.name == "size":
            return f"sizeof({bare(function.parameters[index - 1])})"
        if not parameter.is_pointer:
            return "0"
        if kind in self.destroyers and not parameter.type.endswith("**"):
            return f"new_{kind.removeprefix('gfold_')}()"
        if not parameter.type.startswith("const ") or parameter.type.endswith("**"):
            return f"room({index})"
        if kind.endswith(("_options", "_geometry")):
            table = kind.replace("_options", "_option") + "_table"
            return f"defaults({table}(), room({index}))"
        sys.exit(f"{__file__}: add a valid '{parameter.type} {parameter.name}' of {function.name} to VALID")

    def expectation(self, function, nulls):
        if function.result == "gfold_status":
            refused = any(
                not any(matches(pattern, function, function.parameters[index]) for pattern in OPTIONAL)
                for index in nulls
            )
            return f"result == {'GFOLD_ERROR_ARGUMENT' if refused else 'GFOLD_OK'}"
        first = min(index for index, parameter in enumerate(function.parameters) if parameter.is_pointer)
        return NEUTRAL.get(function.name, "result == 0") if first in nulls else None

    def call(self, function, nulls):
        before, arguments, after = [], [], []
        for index, parameter in enumerate(function.parameters):
            value = "NULL" if index in nulls else self.valid(function, index)
            kind, held = bare(parameter), f"held_{index}"
            if value.startswith("new_") or (value != "NULL" and parameter.type.endswith("**")):
                is_result = not value.startswith("new_")
                is_lent = is_result and parameter.type.startswith("const ")
                before.append(f"{'const ' * is_lent}{kind} *{held} = {'NULL' if is_result else value};")
                after += (
                    [f"{self.destroyers[kind]}({held});"] if kind in self.destroyers and not is_lent else []
                )
                value = f"&{held}" if is_result else held
            arguments.append(value)
        call = f"{function.name}({', '.join(arguments)});"
        if function.name.endswith("_retain"):
            after.append(f"{function.name.removesuffix('_retain')}_destroy({arguments[0]});")
        names = ", ".join(function.parameters[index].name for index in nulls) or "nothing"
        lines = [*before, f'announce("{function.name} with NULL for {names}");']
        if function.result != "void" and (expectation := self.expectation(function, nulls)):
            lines += [f"{function.result} result = {call}", f'expect({expectation}, "{expectation}");']
        else:
            lines.append(call)
        return "    {\n" + "".join(f"        {line}\n" for line in lines + after) + "    }\n"

    def test(self, function):
        pointers = tuple(index for index, parameter in enumerate(function.parameters) if parameter.is_pointer)
        cases = [] if function.name in self.destroyers.values() else [()]
        cases += dict.fromkeys([*((index,) for index in pointers), pointers])
        calls = "".join(self.call(function, nulls) for nulls in cases)
        return f"static void call_{function.name}(void **state) {{\n    (void)state;\n{calls}}}\n\n"

    def text(self):
        tested = [f for f in self.functions if any(parameter.is_pointer for parameter in f.parameters)]
        rows = "".join(f"    cmocka_unit_test(call_{function.name}),\n" for function in tested)
        return (
            '#include "abi/null_calls.h"\n#include "abi/arguments.h"\n\n'
            + "".join(map(self.test, tested))
            + f"const struct CMUnitTest NULL_CALLS[] = {{\n{rows}}};\n"
            + f"const size_t NULL_CALL_COUNT = {len(tested)};\n"
        )


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(Writer(Path(sys.argv[1])).text())
