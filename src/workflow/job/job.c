// Making a job, describing it and setting it up.
#include "core/sized.h"
#include "workflow/job/commands.h"
#include "workflow/job/state.h"

static const gfold_command *find_command(const char *name) {
    const gfold_command *const *command = gfold_commands;
    while (*command != NULL && strcmp((*command)->name, name) != 0) {
        command++;
    }
    return *command;
}

gfold_status gfold_job_refuse_advice(void) {
    return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                      "advise must be followed by a fit or cv command. For example:\n  gridfold %s",
                      gfold_advise_command.example);
}

static gfold_status prepare(gfold_job *job, const char *name) {
    static const char ADVISE[] = "advise ";
    const bool advised = strncmp(name, ADVISE, strlen(ADVISE)) == 0;
    const gfold_command *command = find_command(advised ? name + strlen(ADVISE) : name);
    if (advised && (command == NULL || command->workload == NULL)) {
        return gfold_job_refuse_advice();
    }
    if (command == NULL) {
        return gfold_job_refuse_command(name);
    }
    return gfold_job_arguments_prepare(&job->arguments, command,
                                       command->traits | (advised ? JOB_ADVISED : 0));
}

static void describe(gfold_job *job) {
    const gfold_command *command = job->arguments.command;
    if ((job->arguments.traits & (JOB_WRITES | JOB_ADVISED)) == JOB_WRITES) {
        snprintf(job->result_text, sizeof job->result_text, "%s summary.json", command->results);
    }
    char *rest = NULL;
    const char **name = job->result_names;
    for (*name = strtok_r(job->result_text, " ", &rest); *name != NULL; *name = strtok_r(NULL, " ", &rest)) {
        name++;
    }
    job->info =
        (gfold_job_info){.command = command->name,
                         .summary = command->summary,
                         .description = command->description,
                         .operands = command->operands != NULL ? command->operands : "",
                         .example = command->example,
                         .results = job->result_names,
                         .searches = (job->arguments.traits & (JOB_TUNES | JOB_ADVISED)) == JOB_TUNES};
    gfold_job_list_inputs(job);
}

gfold_status gfold_job_create(const char *command, gfold_job **job) {
    GFOLD_REQUIRE(job != NULL);
    *job = NULL;
    GFOLD_REQUIRE(command != NULL);
    gfold_status status = GFOLD_OK;
    gfold_job *made = NULL;
    GFOLD_CHECK(GFOLD_NEW(made, 1));
    GFOLD_TRY(gfold_job_events_init(&made->events));
    made->summary = json_object();
    made->recorded_options = json_object();
    made->folder.staged = json_object();
    GFOLD_TRY(made->summary && made->recorded_options && made->folder.staged ? GFOLD_OK : JOB_NO_MEMORY);
    GFOLD_TRY(prepare(made, command));
    describe(made);
    *job = made;
    made = NULL;
done:
    gfold_job_destroy(made);
    return status;
}

void gfold_job_release(gfold_job *job) {
    if (!gfold_references_drop(&job->references)) {
        return;
    }
    gfold_job_close_contexts(job);
    gfold_job_release_inputs(job);
    gfold_job_folder_release(&job->folder);
    gfold_job_arguments_release(&job->arguments);
    gfold_job_events_release(&job->events);
    json_decref(job->summary);
    json_decref(job->recorded_options);
    free(job);
}

void gfold_job_destroy(gfold_job *job) {
    if (job == NULL) {
        return;
    }
    if (job->stage == JOB_RUNNING) {
        gfold_job_cancel(job);
        pthread_join(job->thread, NULL);
    }
    job->front_end = (gfold_front_end){0}; // its results may outlive the front end
    gfold_job_release(job);
}

bool gfold_job_leads(const gfold_job *job) {
    return job->cluster == NULL || job->cluster->rank == 0;
}

const gfold_job_info *gfold_job_get_info(const gfold_job *job) {
    return job != NULL ? &job->info : NULL;
}

const gfold_option_info *gfold_job_get_option(const gfold_job *job, size_t index) {
    return job != NULL && index < job->arguments.entry_count ? &job->arguments.entries[index].info : NULL;
}

gfold_status gfold_job_find_option(const gfold_job *job, const char *name, const gfold_option_info **option) {
    GFOLD_REQUIRE(job != NULL && name != NULL && option != NULL);
    const gfold_job_entry *entry = gfold_job_arguments_find(&job->arguments, name);
    *option = entry != NULL ? &entry->info : NULL;
    return entry != NULL ? GFOLD_OK
                         : gfold_job_respell_error(job, gfold_job_refuse_option(&job->arguments, name));
}

gfold_status gfold_job_check_setting_up(const gfold_job *job) {
    if (job == NULL) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "there is no job; check the status of gfold_job_create");
    }
    return job->stage == JOB_SETTING_UP
               ? GFOLD_OK
               : GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                            "this job has been started, and runs only once; create another");
}

gfold_status gfold_job_remember(gfold_job *job, gfold_status status) {
    if (status != GFOLD_OK && job->status == GFOLD_OK) {
        job->status = status;
        snprintf(job->error, sizeof job->error, "%s", gfold_last_error());
    }
    return gfold_job_respell_error(job, status);
}

static gfold_status set_option(gfold_job *job, const char *name, const char *text) {
    GFOLD_REQUIRE(name != NULL && text != NULL);
    return gfold_job_give(job, name, text);
}

gfold_status gfold_job_set(gfold_job *job, const char *name, const char *text) {
    GFOLD_CHECK(gfold_job_check_setting_up(job));
    return gfold_job_remember(job, set_option(job, name, text));
}

static gfold_status set_cluster(gfold_job *job, const gfold_cluster *cluster) {
    GFOLD_ADOPT(gfold_cluster, cluster);
    GFOLD_REQUIRE(cluster->rank >= 0 && cluster->rank < cluster->ranks && cluster->node_rank >= 0 &&
                  cluster->node_rank < cluster->node_ranks);
    GFOLD_REQUIRE(cluster->open_tickets && cluster->close_tickets && cluster->next_ticket && cluster->gather);
    if (!job->info.searches) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "only a cv is shared by a cluster; run %s on one rank",
                          job->info.command);
    }
    job->given_cluster = *cluster;
    job->cluster = &job->given_cluster;
    return GFOLD_OK;
}

gfold_status gfold_job_set_cluster(gfold_job *job, const gfold_cluster *cluster) {
    GFOLD_CHECK(gfold_job_check_setting_up(job));
    return gfold_job_remember(job, set_cluster(job, cluster));
}

static gfold_status set_front_end(gfold_job *job, const gfold_front_end *front_end) {
    GFOLD_ADOPT(gfold_front_end, front_end);
    job->front_end = *front_end;
    return GFOLD_OK;
}

gfold_status gfold_job_set_front_end(gfold_job *job, const gfold_front_end *front_end) {
    GFOLD_CHECK(gfold_job_check_setting_up(job));
    return gfold_job_remember(job, set_front_end(job, front_end));
}
