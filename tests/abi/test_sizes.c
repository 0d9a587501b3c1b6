// Sized structs that are too short or too long, and those that the library lends. Structs of the first
// release's sizes are the business of scripts/check-abi.sh.
#include "abi/arguments.h"

// Makes `call` with `given` pointing at a copy of `value` that has no size, and then one from a later
// release.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define REFUSES_SIZES(type, value, call)                                                                     \
    for (size_t size = 0; size <= sizeof(type) + sizeof(double); size += sizeof(type) + sizeof(double)) {    \
        type *given = memcpy(room(0), &(value), sizeof(type));                                               \
        given->size = size;                                                                                  \
        assert_fails((call), GFOLD_ERROR_ARGUMENT, "this " #type " gives its size");                         \
    }
// NOLINTEND(bugprone-macro-parentheses)

static void sizes_that_no_earlier_release_had_are_refused(void **state) {
    (void)state;
    const char *path = valid.paths.output;
    gfold_cells *cells = new_cells();
    gfold_search *search = new_search();
    gfold_sdm_model *model = new_sdm_model();
    const gfold_sdm_schema schema = *gfold_survey_get_schema(valid.survey);
    gfold_arrays *arrays = new_arrays();
    REFUSES_SIZES(gfold_array, valid.array, gfold_arrays_add(arrays, NULL, given));
    gfold_arrays_destroy(arrays);
    REFUSES_SIZES(gfold_visibilities, valid.block, gfold_visibilities_write(path, given, 1, NULL));
    REFUSES_SIZES(gfold_visibility_summary, valid.summary, gfold_suggest_grid(given, room(1)));
    REFUSES_SIZES(gfold_sky_image, valid.sky_image, gfold_fits_write(path, given, NULL));
    REFUSES_SIZES(gfold_sky_frame, valid.sky_frame, gfold_fits_write(path, &valid.sky_image, given));
    REFUSES_SIZES(gfold_image_maps, valid.maps,
                  gfold_image_data_create(test_context(), cells, NULL, given, room(1)));
    REFUSES_SIZES(gfold_image_options, valid.image_options, gfold_image_primary_beam(GRID, given, room(1)));
    REFUSES_SIZES(gfold_task_result, valid.task, gfold_search_restore(search, given));
    REFUSES_SIZES(gfold_frame, valid.frame, gfold_design_create(NULL, given, NULL, room(1)));
    REFUSES_SIZES(
        gfold_frame, valid.frame,
        gfold_design_restore(&(gfold_design_recipe){sizeof valid.recipe, "x", .inputs = given}, room(1)));
    REFUSES_SIZES(gfold_design_recipe, valid.recipe, gfold_design_restore(given, room(1)));
    REFUSES_SIZES(gfold_sdm_survey, valid.numbers, gfold_sdm_data_create(test_context(), given, room(1)));
    REFUSES_SIZES(gfold_survey_files, valid.files, gfold_survey_read_as(given, NULL, &schema, NULL, room(1)));
    REFUSES_SIZES(gfold_sdm_schema, schema, gfold_sdm_save(path, model, given));
    gfold_sdm_model_destroy(model);
    gfold_search_destroy(search);
    gfold_cells_destroy(cells);
}

static void a_later_programs_result_ends_in_zeros(void **state) {
    (void)state;
    struct {
        gfold_context_usage usage;
        double added_later;
    } later = {.added_later = 1};
    gfold_context_get_usage(test_context(), &later.usage, sizeof later);
    assert_true(later.usage.size == sizeof later && later.usage.limit_bytes > 0 && later.added_later == 0);
}

static void an_option_that_a_struct_lacks_reads_as_its_default(void **state) {
    (void)state;
    const gfold_option_table *table = gfold_observation_option_table();
    gfold_observation_options options;
    char scratch[GFOLD_NUMBER_TEXT];
    memset(&options, 'x', sizeof options);
    gfold_observation_options_init(&options, offsetof(gfold_observation_options, flag_table));
    assert_string_equal(gfold_option_text(gfold_option_find(table, "flag-table"), &options, scratch), "auto");
    assert_string_equal(gfold_option_text(gfold_option_find(table, "field"), &options, scratch), "");
}

static bool names_the_telescope(const gfold_sky_frame *frame) {
    assert_ok(gfold_fits_write(valid.paths.output, &valid.sky_image, frame));
    char header[2881] = "";
    FILE *file = fopen(valid.paths.output, "rb");
    assert_non_null(file);
    assert_int_equal(fread(header, sizeof header - 1, 1, file), 1);
    fclose(file);
    return strstr(header, "TELESCOP= 'ALMA") != NULL;
}

static void a_lent_frame_is_whole_and_a_copy_is_once_it_says_so(void **state) {
    (void)state;
    gfold_observation *others[] = {new_observation(), NULL};
    gfold_observation *observation = new_observation();
    others[1] = new_observation();
    gfold_observation_destroy(others[0]);
    // The npz file names no telescope.
    gfold_sky_frame *lent = (gfold_sky_frame *)gfold_observation_get_info(observation)->frame;
    lent->telescope = "ALMA";
    assert_true(names_the_telescope(lent));
    gfold_observation_destroy(others[1]);
    assert_true(names_the_telescope(lent));
    gfold_sky_frame copy = *lent;
    assert_int_equal(copy.size, offsetof(gfold_sky_frame, start_mjd));
    assert_false(names_the_telescope(&copy));
    copy.size = sizeof copy;
    assert_true(names_the_telescope(&copy));
    gfold_observation_destroy(observation);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_that_no_earlier_release_had_are_refused),
        cmocka_unit_test(a_later_programs_result_ends_in_zeros),
        cmocka_unit_test(an_option_that_a_struct_lacks_reads_as_its_default),
        cmocka_unit_test(a_lent_frame_is_whole_and_a_copy_is_once_it_says_so),
    };
    return cmocka_run_group_tests(tests, make_valid, release_valid);
}
