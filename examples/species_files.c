// From survey tables to a saved model and its coefficients: species_files [MODEL.npz SPECIES.csv ENV.csv]
// With no arguments it writes small tables of its own, and leaves nothing behind.
#include <gridfold/gridfold.h>
#include <gridfold/io.h>
#include <stdio.h>
#include <stdlib.h>

static gfold_status print_slopes(gfold_sdm_model *model, const gfold_sdm_data *data,
                                 const gfold_sdm_schema *schema) {
    const size_t columns = 1 + gfold_design_columns(schema->env);
    gfold_sdm_estimate *estimates = calloc(schema->species * columns, sizeof *estimates);
    if (estimates == NULL) {
        return GFOLD_FAIL(GFOLD_ERROR_HOST_MEMORY, "out of memory");
    }
    const gfold_status status = gfold_sdm_estimates(model, data, NULL, estimates);
    for (size_t j = 0; status == GFOLD_OK && j < schema->species; j++) {
        for (size_t column = 1; column < columns; column++) {
            const gfold_sdm_estimate slope = estimates[j * columns + column];
            printf("%s on %s: %.3f +- %.3f\n", schema->species_names[j],
                   gfold_design_column_name(schema->env, column - 1), slope.value, slope.error);
        }
    }
    free(estimates);
    return status;
}

static gfold_status fit_files(const char *output, const char *species, const char *env) {
    gfold_status status = GFOLD_OK;
    const gfold_survey_files files = {.size = sizeof files, .species = species, .env = env};
    gfold_survey *survey = NULL;
    gfold_context *context = NULL;
    gfold_sdm_data *data = NULL;
    gfold_sdm_model *model = NULL;
    GFOLD_TRY(gfold_survey_read(&files, NULL, GFOLD_SDM_BINOMIAL, NULL, NULL, &survey));
    GFOLD_TRY(gfold_context_create(getenv("GRIDFOLD_DEVICE"), NULL, &context));
    GFOLD_TRY(gfold_survey_upload(survey, context, &data));
    GFOLD_TRY(gfold_sdm_fit(data, GFOLD_NO_FOLD, NULL, NULL, &model));
    GFOLD_TRY(gfold_sdm_save(output, model, gfold_survey_get_schema(survey)));
    status = print_slopes(model, data, gfold_survey_get_schema(survey));
done:
    gfold_sdm_model_destroy(model);
    gfold_sdm_data_destroy(data);
    gfold_context_destroy(context);
    gfold_survey_destroy(survey);
    return status;
}

static gfold_status write_text(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    const bool written = file != NULL && fputs(text, file) != EOF;
    return file != NULL && fclose(file) == 0 && written
               ? GFOLD_OK
               : GFOLD_FAIL(GFOLD_ERROR_SYSTEM, "cannot write %s", path);
}

static gfold_status fit_own_files(void) {
    gfold_status status = GFOLD_OK;
    const char *const paths[] = {"example_model.npz", "example_species.csv", "example_env.csv"};
    GFOLD_TRY(
        write_text(paths[1], "site,newt,toad\na,1,0\nb,1,1\nc,0,0\nd,1,0\ne,0,1\nf,1,1\ng,0,0\nh,0,1\n"));
    GFOLD_TRY(write_text(paths[2], "site,depth\na,0.2\nb,0.4\nc,0.5\nd,0.9\ne,1.1\nf,1.6\ng,1.8\nh,2.5\n"));
    status = fit_files(paths[0], paths[1], paths[2]);
done:
    for (size_t i = 0; i < 3; i++) {
        remove(paths[i]);
    }
    return status;
}

int main(int argc, char **argv) {
    if ((argc == 4 ? fit_files(argv[1], argv[2], argv[3]) : fit_own_files()) != GFOLD_OK) {
        fprintf(stderr, "%s\n", gfold_last_error());
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
