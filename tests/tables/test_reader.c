#include "core/text.h"
#include "support/support.h"
#include <gridfold/io.h>

#define SPECIES "site,owl,jay\na,1,0\nb,0,0\nc,1,1\nd,0,1\n"
#define ENV "site,depth,soil\na,1.5,clay\nb,2,sand\nc,-0.25,clay\nd,4,sand\n"

// Two tables, and one reading option as "name=value".
typedef struct form {
    const char *species, *env, *option;
    const char *words; // of the error, if the form is refused
} form;

static const char *write_text(const char *name, const char *text) {
    return text != NULL ? test_write_file(name, text, strlen(text)) : NULL;
}

static gfold_survey_files files_of(form given) {
    return (gfold_survey_files){
        .size = sizeof(gfold_survey_files),
        .species = write_text("species.csv", given.species != NULL ? given.species : SPECIES),
        .env = write_text("env.csv", given.env != NULL ? given.env : ENV)};
}

static gfold_status read_form(form given, gfold_sdm_family family, const gfold_survey_options *options,
                              gfold_survey **survey) {
    const gfold_survey_files files = files_of(given);
    gfold_table_options tables;
    gfold_table_options_init(&tables, sizeof tables);
    if (given.option != NULL) {
        char name[32];
        const size_t length = strcspn(given.option, "=");
        snprintf(name, sizeof name, "%.*s", (int)length, given.option);
        assert_ok(gfold_options_set(gfold_table_option_table(), &tables, name, given.option + length + 1));
    }
    return gfold_survey_read(&files, &tables, family, options, NULL, survey);
}

static void every_form_gives_the_clean_result(void **state) {
    (void)state;
    static const form forms[] = {
        {0},
        {.env = "site;depth;soil\na;1,5;clay\nb;2;sand\nc;-0,25;clay\nd;4;sand\n"},
        {.env = "site\tdepth\tsoil\na\t1.5\tclay\nb\t2\tsand\nc\t-.25\tclay\nd\t4e0\tsand"},
        {.env = "site,depth,soil\na,\"1,5\",clay\nb,2,sand\nc,\"-0,25\",clay\nd,4,sand\n"},
        {.env = "\xEF\xBB\xBF\"site\",\"depth\",\"soil\"\r\n\"a\",\"1.5\",\"clay\"\r\n\"b\",2,"
                "\"sand\"\r\n\r\nc,-0.25,clay\r\nd,4,sand\r\n,,\r\n"},
        {.env = "site, depth , soil\ra, 1.5, clay\r  \rb, 2, sand \rc, -0.25, clay\rd, 4, sand\r"},
        {.env = "Survey of 2024, spring\n\n" ENV},
        {.env = "Survey,,\n,,\n" ENV},
        {.env = "sep=;\nsite;depth;soil\na;1.5;clay\nb;2;sand\nc;-0.25;clay\nd;4;sand\n"},
        {.env = "site,depth,soil,\na,1.5,clay,\nb,2,sand,\nc,-0.25,clay,\nd,4,sand,\n"},
        {.env = ",site,depth,soil\n,a,1.5,clay\n,b,2,sand\n,c,-0.25,clay\n,d,4,sand\n"},
        {.env = "\"\",\"depth\",\"soil\"\na,1.5,clay\nb,2,sand\nc,-0.25,clay\nd,4,sand\n"},
        {.env = "depth,soil\na,1.5,clay\nb,2,sand\nc,-0.25,clay\nd,4,sand\n"},
        {.env = ",depth,soil\n0,1.5,clay\n1,2,sand\n2,-0.25,clay\n3,4,sand\n"},
        {.env = ",site,depth,soil\n1,d,4,sand\n2,b,2,sand\n3,c,-0.25,clay\n4,a,1.5,clay\n"},
        {.env = "depth,soil\n1.5,clay\n2,sand\n-0.25,clay\n4,sand\n"},
        {.env = "1.5,clay\n2,sand\n-0.25,clay\n4,sand\n"},
        {.env = "a,1.5,clay\nb,2,sand\nc,-0.25,clay\nd,4,sand\n"},
        {.env = "depth,soil,Site ID\n4,sand,d\n9,peat,z\n2,sand,b\n-0.25,clay,c\n1.5,clay,a\n"},
        {.env = "depth,soil,quadrat\n4,sand,d\n2,sand,b\n-0.25,clay,c\n1.5,clay,a\n",
         .option = "site-column=quadrat"},
        {.env = "site,depth,sandy\na,1.5,FALSE\nb,2,TRUE\nc,-0.25,False\nd,4,True\n"},
        {.env = "site,depth,soil\na,1.5,3\nb,2,7\nc,-0.25,3\nd,4,7\n", .option = "text-columns=soil"},
        {.env = "site,depth,soil\na,1.5,clay\nb,2,s\xE4nd\nc,-0.25,clay\nd,4,s\xE4nd\n",
         .option = "encoding=windows-1252"},
        {.env = "\"depth\" \"soil\"\n\"a\" 1,5 \"clay\"\n\"b\" 2 \"sand\"\n\"c\" -0,25 \"clay\"\n\"d\" 4 "
                "\"sand\"\n"},
        {.env = "site,depth,soil,notes\na,1.5,clay,\nb,2,sand,\nc,-0.25,clay,NA\nd,4,sand,\n"},
        {.species = "1,0\n0,0\n1,1\n0,1\n"},
        {.species = "owl,jay\nTRUE,FALSE\nFALSE,FALSE\nTRUE,TRUE\nFALSE,TRUE\n"},
        {.species = "site,101,102\na,1.0,0.0\nb,0,0\nc,1,1\nd,0,1\n"},
        {.species = ",0,1\n0,1,0\n1,0,0\n2,1,1\n3,0,1\n"},
        {.species = "7,9\n1,0\n0,0\n1,1\n0,1\n", .option = "header=yes"},
        {.species = "species,a,b,c,d\nowl,1,0,1,0\njay,0,0,1,1\n", .option = "species-in-rows=yes"},
        {.species =
             "#OTU ID\ta\tb\tc\td\ttaxonomy\nowl\t1\t0\t1\t0\tAves; Strix\njay\t0\t0\t1\t1\tAves; Garrulus\n",
         .option = "species-in-rows=yes"},
        {.species = "site,owl,jay,remarks\na,1,0,\nb,0,0,rain\nc,1,1,\nd,0,1,\n"},
        {.species = "site,owl,jay\n3,1,0\n1,0,0\n4,1,1\n2,0,1\n",
         .env = ",depth,soil\n0,1.5,clay\n1,2,sand\n2,-0.25,clay\n3,4,sand\n"},
        {.env = ",site,depth,soil\n7,d,4,sand\n2,b,2,sand\n9,c,-0.25,clay\n4,a,1.5,clay\n"},
        {.species = "\"\",\"X\",owl,jay\n1,1,1,0\n2,2,0,0\n5,5,1,1\n7,7,0,1\n",
         .env = ",Unnamed: 0,depth,soil\n0,7,4,sand\n1,1,1.5,clay\n2,2,2,sand\n3,5,-0.25,clay\n"},
        {.env = ",X.1,X,depth,soil\n1,1,1,1.5,clay\n2,2,2,2,sand\n3,3,3,-0.25,clay\n4,4,4,4,sand\n"},
        {.species = ",owl,jay\n4,1,0\n3,0,0\n2,1,1\n1,0,1\n",
         .env = ",depth,soil\n1,1.5,clay\n2,2,sand\n3,-0.25,clay\n4,4,sand\n",
         .option = "site-column=none"},
        {.species = "site,owl,jay\n1,1,0\n1,0,0\n2,1,1\n2,0,1\n",
         .env = ",depth,soil\n1,1.5,clay\n2,2,sand\n3,-0.25,clay\n4,4,sand\n"},
        {.species = ",owl,jay\n1,1,0\n2,0,0\n3,1,1\n4,0,1\n",
         .env = "plot,depth,soil\n1,1.5,clay\n1,2,sand\n2,-0.25,clay\n2,4,sand\n"},
        {.species = "sample,plot,owl,jay\na,1,1,0\nb,1,0,0\nc,0,1,1\nd,0,0,1\n"},
        {.species = "1,0\n0,0\n1,1\n0,1\n", .env = "1.5,3\n2,7\n-0.25,3\n4,7\n", .option = "text-columns=V2"},
        {.species =
             "Row Labels,owl,jay,Grand Total\na,1,0,1\nb,0,0,0\nc,1,1,2\nd,0,1,1\nGrand Total,2,2,4\n"},
        {.species = "species,a,b,c,d,Total\nowl,1,0,1,0,2\nTOTAL,1,0,2,1,4\njay,0,0,1,1,2\n",
         .option = "species-in-rows=yes"},
        {.species = "1,0\n0,0\n1,1\n0,1\n", .env = ENV "Total,7.25,\n"},
        {.env = "site,depth,soil\na\u00A0,1.5,clay\nb,\u00A0 2 "
                "\u00A0,sand\nc,-0.25,clay\u00A0\nd,4,sand\n\u00A0\n"},
        {.species = "site,owl,jay\na\u00A0x,1,0\nb,0,0\nc,1,1\nd,0,1\n",
         .env = "site,depth,soil\na x,1.5,clay\nb,2,sand\nc,-0.25,clay\nd,4,sand\n"},
        {.species = SPECIES "e,1,1\n"},
        {.species = SPECIES "e,1,1\nf,0,0\n", .env = ENV "e,NA,clay\nf,3,\n"},
    };
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) {
        gfold_survey *survey = NULL;
        if (read_form(forms[i], GFOLD_SDM_BINOMIAL, NULL, &survey) != GFOLD_OK) {
            test_fail(__FILE__, __LINE__, "form %zu: %s", i, gfold_last_error());
        }
        const gfold_survey_sites *sites = gfold_survey_get_sites(survey);
        const double env[] = {1.5, 0, 2, 1, -0.25, 0, 4, 1};
        bool same = sites->numbers->sites == 4 && sites->numbers->species == 2 &&
                    sites->numbers->env_columns == 2 &&
                    memcmp(sites->responses, (const uint8_t[]){1, 0, 0, 0, 1, 1, 0, 1}, 8) == 0;
        for (size_t k = 0; same && k < 8; k++) {
            same = sites->numbers->env[k] == env[k];
        }
        if (!same) {
            test_fail(__FILE__, __LINE__, "form %zu is misread", i);
        }
        gfold_survey_destroy(survey);
    }
}

static void bad_tables_get_their_cause_and_place(void **state) {
    (void)state;
    static const form forms[] = {
        {.env = "", .words = "env.csv is empty"},
        {.env = "site,depth\n", .words = "a header but no rows"},
        {.env = "site,depth\r\na,1\r\n\r\nb,ca. 2\r\nc,3\r\nd,4\r\n",
         .words = "line 4, column \"depth\": \"ca. 2\" is not"},
        {.env = "site,depth\na,#DIV/0!\nb,2\nc,3\nd,4\n", .words = "line 2, column \"depth\""},
        {.env = "site,depth\n,m\na,1\nb,2\nc,3\nd,4\n", .words = "row of units"},
        {.env = "site,depth\na,1\nb,Inf\nc,3\nd,4\n", .words = "not a finite number"},
        {.env = "site,depth,soil\na,1,clay\nb,2\nc,3,clay\nd,4,sand\n", .words = "line 3, has 2 cells"},
        {.env = "site,depth\na,1\nb,2,5\nc,3\nd,4\n", .words = "line 3, has 3 cells"},
        {.env = "site,depth\na,1\n\"b,2\nc,3\nd,4\n", .words = "line 3, opens a quote"},
        {.env = "\"depth\"\n\"a\" 1\n\"b\" 2\n\"c\" 3\n\"d\" 4\n",
         .option = "separator=comma",
         .words = "check --separator"},
        {.env = "site,depth\nTotal,7\n", .words = "no rows but totals"},
        {.env = "site,depth,depth\na,1,1\nb,2,2\nc,3,3\nd,4,4\n", .words = "two columns named \"depth\""},
        {.env = "site,depth\na,1\nb,2\nb,3\nd,4\n", .words = "the site \"b\" twice"},
        {.env = "site,depth\nA,1\nB,2\nC,3\nD,4\n", .words = "no site in common"},
        {.env = "depth\n5\n2\n3\n", .words = "has 3 sites"},
        {.env = "site,depth\na,\"1,234\"\nb,2\nc,3\nd,4\n", .words = "--decimal comma"},
        {.env = "site;depth\na;1.234\nb;2\nc;3\nd;4\n", .words = "--decimal point"},
        {.env = "site;depth\na;1,5\nb;2.5\nc;3\nd;4\n", .words = "has a point"},
        {.env = "depth\n1,5\n7,25\n3,5\n4,5\n", .words = "--separator semicolon"},
        {.env = "site,soil\na,clay\nb,s\xE4nd\n", .words = "line 3, is not UTF-8"},
        {.env = "site,a,b\na,1,NA\nb,2,NA\nc,NA,3\nd,NA,4\n", .words = "none of the 4 sites"},
        {.species = "site,owl,jay\na,1,0\nb,0,12\nc,1,1\nd,0,1\n",
         .words = "line 3, column \"jay\": 12 is not 0 or 1; pass --presence"},
        {.species = "site,owl,jay\na,1,\nb,,\nc,1,1\nd,,1\n", .words = "write 0 for an absence"},
        {.species = ",owl\n1,1\n2,0\n3,1\n", .env = ",depth\n0,5\n1,7\n2,3\n3,9\n", .words = "has 4 sites"},
        {.species = "site,owl,jay\na,1,x\nb,0,x\nc,1,\nd,0,x\n", .words = "column \"jay\", holds text"},
    };
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) {
        gfold_survey *survey = NULL;
        assert_fails(read_form(forms[i], GFOLD_SDM_BINOMIAL, NULL, &survey), GFOLD_ERROR_INPUT,
                     forms[i].words);
        assert_null(survey);
    }
    gfold_survey *survey = NULL;
    assert_fails(
        read_form((form){.species = "site,owl\na,0.25\nb,1\nc,0\nd,2\n"}, GFOLD_SDM_POISSON, NULL, &survey),
        GFOLD_ERROR_INPUT, "line 2, column \"owl\": 0.25 is not a count");
    assert_fails(read_form((form){.option = "site-column=plot"}, GFOLD_SDM_BINOMIAL, NULL, &survey),
                 GFOLD_ERROR_ARGUMENT, "no table has a column");
    assert_fails(read_form((form){.option = "text-columns=soil, dept"}, GFOLD_SDM_BINOMIAL, NULL, &survey),
                 GFOLD_ERROR_ARGUMENT, "named \"dept\"; check --text-columns");
}

static char warnings[2048];

static void keep_warning(void *user, gfold_log_level level, const char *message) {
    (void)user;
    gfold_append(warnings, sizeof warnings, "%s", level == GFOLD_LOG_WARNING ? message : "");
}

static const gfold_observer listener = {.log = keep_warning};

static void doubtful_tables_get_a_warning(void **state) {
    (void)state;
    static const form forms[] = {
        {.species = "owl,jay\n3,\n2,\n1,1\n,9\n", .words = "write 0 for an absence"},
        {.species = "moss,owl\n2,1\n0,0\n2,3\n",
         .env = "moss,depth\n1,1\n2,5\n0,2\n",
         .words = "\"moss\" is both a species and a covariate"},
        {.species = ",site,owl\n0,a,1\n1,a,0\n2,b,3\n3,c,0\n4,d,2\n",
         .words = "the site \"a\" more than once"},
        {.species = "site,owl\n3,1\n1,0\n2,3\n",
         .env = ",depth\n1,1\n2,5\n3,2\n",
         .words = "env.csv only numbers its rows"},
        {.species = ",owl\n1,1\n2,0\n",
         .env = ",depth\n1,1\n2,5\n3,2\n",
         .words = "species.csv only numbers its rows"},
        {.species = ",owl\n3,1\n1,0\n", .env = ",depth\n1,1\n2,5\n3,2\n"},
        {.species = SPECIES "Total,2,2\n", .words = "line 6, is named like a row of totals"},
        {.species = "site,owl,total\na,1,1\nb,0,0\nc,2,2\n", .words = "\"total\", is named like a total"},
        {.species = SPECIES ",2,2\n", .words = "line 6, is a row without a name"},
        {.env = "site,cover\na,10%\nb,20%\nc,10%\nd,20%\n",
         .words = "cells such as \"10%\" make it a factor"},
        {.env = "site,lead\na,20\nb,-\nc,-\nd,-\n", .words = "cells such as \"-\" make it a factor"},
        {.env = "site,total,zone\na,1,A1\nb,2,A2\nc,5,A1\nd,3,A2\n"},
        {.species = "V1,V2\n1,0\n0,2\n", .env = "V1\n1.5\n2.5\n"},
    };
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) {
        const gfold_survey_files files = files_of(forms[i]);
        gfold_survey *survey = NULL;
        warnings[0] = '\0';
        assert_ok(gfold_survey_read(&files, NULL, GFOLD_SDM_POISSON, NULL, &listener, &survey));
        if (forms[i].words != NULL ? strstr(warnings, forms[i].words) == NULL : warnings[0] != '\0') {
            test_fail(__FILE__, __LINE__, "form %zu: \"%s\"", i, warnings);
        }
        gfold_survey_destroy(survey);
    }
}

static void a_factor_that_is_named_or_unused_is_not_doubted(void **state) {
    (void)state;
    const gfold_survey_files files =
        files_of((form){.env = "site,cover,day\na,<5,3/5\nb,20,3/5\nc,<5,4/5\nd,<5,4/5\n"});
    gfold_table_options tables;
    gfold_survey_options options;
    gfold_survey *survey = NULL;
    gfold_table_options_init(&tables, sizeof tables);
    gfold_survey_options_init(&options, sizeof options);
    snprintf(tables.text_columns, sizeof tables.text_columns, "cover");
    snprintf(options.formula, sizeof options.formula, "cover");
    warnings[0] = '\0';
    assert_ok(gfold_survey_read(&files, &tables, GFOLD_SDM_BINOMIAL, &options, &listener, &survey));
    assert_string_equal(warnings, "");
    gfold_survey_destroy(survey);
}

static const char *with_run(const char *before, char repeated, size_t count, const char *after) {
    const size_t length = strlen(before);
    char *text = test_array(length + count + strlen(after) + 1, 1);
    memset(text + sprintf(text, "%s", before), repeated, count);
    sprintf(text + length + count, "%s", after);
    return text;
}

static void limits_are_enforced(void **state) {
    (void)state;
    const form forms[] = {
        {.env = with_run("site,", 'x', GFOLD_TABLE_MAX_NAME + 1, "\na,1\n"),
         .words = "name of more than 1024 bytes"},
        {.env = with_run("site,x\n", 'a', GFOLD_TABLE_MAX_NAME + 1, ",1\n"),
         .words = "name of more than 1024 bytes"},
        {.env = with_run("site,x\na,\"", '1', (size_t)3 * GFOLD_TABLE_MAX_CELL, "\n"),
         .words = "cell of more than 65536 bytes"},
        {.env = with_run("x", ',', GFOLD_TABLE_MAX_COLUMNS, "x\n"), .words = "more than 4000001 columns"},
    };
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) {
        gfold_survey *survey = NULL;
        assert_fails(read_form(forms[i], GFOLD_SDM_BINOMIAL, NULL, &survey), GFOLD_ERROR_INPUT,
                     forms[i].words);
    }
}

static void counts_give_offsets_and_presences(void **state) {
    (void)state;
    const form counts = {.species = "site,owl,jay\na,1,0\nb,NA,1000\nc,0,0\nd,4,6\n",
                         .env = "site,depth,area\na,1,2\nb,2,4\nc,3,1\nd,5,8\n"};
    gfold_survey_options options;
    gfold_survey *survey = NULL;
    gfold_survey_options_init(&options, sizeof options);
    options.depth_offset = true;
    snprintf(options.offset, sizeof options.offset, "log(area)");
    assert_ok(read_form(counts, GFOLD_SDM_POISSON, &options, &survey));
    const gfold_survey_sites *sites = gfold_survey_get_sites(survey);
    char scratch[GFOLD_NUMBER_TEXT];
    assert_int_equal(sites->numbers->sites, 3);
    assert_string_equal(gfold_survey_site_name(survey, 2, scratch), "d");
    assert_int_equal(sites->numbers->env_columns, 1);
    assert_near(sites->numbers->offsets[1], log(4 * 1000 / cbrt(1e4)), 1e-12);
    assert_int_equal(sites->numbers->response_type, GFOLD_SDM_FLOATS);
    const float *responses = sites->responses;
    assert_true(responses[0] == 1 && isnan(responses[2]) && responses[3] == 1000 && responses[5] == 6);
    gfold_survey_destroy(survey);

    gfold_survey_options_init(&options, sizeof options);
    options.presence = true;
    assert_ok(read_form(counts, GFOLD_SDM_BINOMIAL, &options, &survey));
    assert_memory_equal(gfold_survey_get_sites(survey)->responses,
                        ((const uint8_t[]){1, 0, GFOLD_SDM_MISSING_BYTE, 1, 0, 0, 1, 1}), 8);
    gfold_survey_destroy(survey);
}

static void new_sites_stream_with_the_training_design(void **state) {
    (void)state;
    gfold_survey *training = NULL;
    gfold_survey *fresh = NULL;
    assert_ok(read_form((form){0}, GFOLD_SDM_BINOMIAL, NULL, &training));
    const gfold_survey_files files = {
        .size = sizeof files,
        .species = write_text("given.csv", "site,jay\nr,1\np,0\n"),
        .env = write_text("new.csv", "soil,site,DEPTH\nsand,p,7\npeat,q,8\nsand,r,NA\n")};
    gfold_survey_files with_folds = files;
    with_folds.folds = write_text("folds.csv", "site,fold\np,2\nq,3\nr,1\n");
    assert_fails(gfold_survey_open(&with_folds, NULL, gfold_survey_get_schema(training), NULL, &fresh),
                 GFOLD_ERROR_ARGUMENT, "folds");
    assert_ok(gfold_survey_open(&files, NULL, gfold_survey_get_schema(training), NULL, &fresh));
    gfold_survey_destroy(training);
    const gfold_survey_sites *sites = gfold_survey_get_sites(fresh);
    assert_ok(gfold_survey_next(fresh, 2, NULL));
    assert_memory_equal(sites->numbers->env, ((const double[]){7, 1, 8, 0.5}), 4 * sizeof(double));
    assert_memory_equal(sites->responses, ((const uint8_t[]){255, 0, 255, 255}), 4);
    assert_ok(gfold_survey_next(fresh, 2, NULL));
    assert_true(sites->numbers->sites == 1 && sites->incomplete[0]);
    assert_memory_equal(sites->responses, ((const uint8_t[]){255, 1}), 2);
    assert_ok(gfold_survey_next(fresh, 2, NULL));
    assert_int_equal(sites->numbers->sites, 0);
    gfold_survey_destroy(fresh);
}

// The first site of new tables, as the model of `training` reads it.
static gfold_survey *open_like(gfold_survey *training, const char *species, const char *env) {
    const gfold_survey_files files = {
        .size = sizeof files, .species = write_text("given.csv", species), .env = write_text("new.csv", env)};
    gfold_survey *fresh = NULL;
    warnings[0] = '\0';
    assert_ok(gfold_survey_open(&files, NULL, gfold_survey_get_schema(training), &listener, &fresh));
    assert_ok(gfold_survey_next(fresh, 1, NULL));
    gfold_survey_destroy(training);
    return fresh;
}

static void an_offset_counts_even_if_it_is_constant(void **state) {
    (void)state;
    const form even = {.env = "site,depth,area\na,1,10\nb,2,10\nc,3,NA\nd,5,10\n"};
    gfold_survey_options options;
    gfold_survey *survey = NULL;
    gfold_survey_options_init(&options, sizeof options);
    snprintf(options.offset, sizeof options.offset, "log(area) - log(depth)");
    assert_fails(read_form(even, GFOLD_SDM_POISSON, &options, &survey), GFOLD_ERROR_ARGUMENT,
                 "--offset adds terms");
    snprintf(options.offset, sizeof options.offset, "log(area)");
    assert_ok(read_form(even, GFOLD_SDM_POISSON, &options, &survey));
    assert_int_equal(gfold_survey_get_sites(survey)->numbers->sites, 3);
    survey = open_like(survey, NULL, "depth,area\n2,5\n");
    assert_near(gfold_survey_get_sites(survey)->numbers->offsets[0], log(5), 1e-12);
    gfold_survey_destroy(survey);
}

static void part_of_a_community_does_not_give_its_depth(void **state) {
    (void)state;
    gfold_survey_options options;
    gfold_survey *survey = NULL;
    gfold_survey_options_init(&options, sizeof options);
    options.depth_offset = true;
    assert_ok(read_form((form){0}, GFOLD_SDM_POISSON, &options, &survey));
    gfold_survey_destroy(open_like(survey, "site,jay\na,3\n", ENV));
    assert_non_null(strstr(warnings, "understate the depths"));
}

static void one_row_without_a_header_keeps_its_first_factor(void **state) {
    (void)state;
    gfold_survey *survey = NULL;
    assert_ok(
        read_form((form){.env = "clay,1.5\nsand,2\nclay,3\nsand,4\n"}, GFOLD_SDM_BINOMIAL, NULL, &survey));
    survey = open_like(survey, NULL, "sand,7\n");
    assert_memory_equal(gfold_survey_get_sites(survey)->numbers->env, ((const double[]){1, 7}),
                        2 * sizeof(double));
    gfold_survey_destroy(survey);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_gives_the_clean_result),
        cmocka_unit_test(bad_tables_get_their_cause_and_place),
        cmocka_unit_test(doubtful_tables_get_a_warning),
        cmocka_unit_test(a_factor_that_is_named_or_unused_is_not_doubted),
        cmocka_unit_test(an_offset_counts_even_if_it_is_constant),
        cmocka_unit_test(part_of_a_community_does_not_give_its_depth),
        cmocka_unit_test(one_row_without_a_header_keeps_its_first_factor),
        cmocka_unit_test(limits_are_enforced),
        cmocka_unit_test(counts_give_offsets_and_presences),
        cmocka_unit_test(new_sites_stream_with_the_training_design),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
