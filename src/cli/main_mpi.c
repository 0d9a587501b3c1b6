// gridfold-mpi: the same commands, with the tasks of `cv` pulled by every rank from a counter on the first.
// MPI's own errors end the job, as is its default.
#include "cli/cli.h"
#include "core/memory.h"
#include <mpi.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>

enum {
    TAG_ASK,
    TAG_DONE,
    TAG_TICKET
};

static gfold_cluster cluster;
static atomic_llong counter;
static pthread_t server;
static bool serving;
static atomic_bool aborting; // the server must leave MPI before this process may abort the job

// MPI's blocking calls spin, which would take a core from a CPU device.
static void doze_until_complete(MPI_Request request) {
    int complete = 0;
    while (MPI_Request_get_status(request, &complete, MPI_STATUS_IGNORE) == MPI_SUCCESS && !complete &&
           !aborting) {
        nanosleep(&(struct timespec){.tv_nsec = 500000}, NULL);
    }
}

// Meanwhile no other thread of the first rank calls MPI.
static void *serve_tickets(void *unused) {
    for (int working = cluster.ranks - 1; working > 0;) {
        MPI_Request request;
        MPI_Status status;
        MPI_Irecv(NULL, 0, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
        doze_until_complete(request);
        if (aborting) {
            MPI_Cancel(&request);
            MPI_Wait(&request, MPI_STATUS_IGNORE);
            break;
        }
        MPI_Wait(&request, &status);
        if (status.MPI_TAG == TAG_ASK) {
            const int64_t ticket = atomic_fetch_add(&counter, 1);
            MPI_Send(&ticket, 1, MPI_INT64_T, status.MPI_SOURCE, TAG_TICKET, MPI_COMM_WORLD);
        }
        working -= status.MPI_TAG == TAG_DONE;
    }
    return unused;
}

static gfold_status open_tickets(void *user) {
    (void)user;
    atomic_store(&counter, 0);
    if (cluster.rank == 0 && pthread_create(&server, NULL, serve_tickets, NULL) != 0) {
        return GFOLD_FAIL(GFOLD_ERROR_SYSTEM, "cannot start a thread; raise the limit on processes");
    }
    serving = cluster.rank == 0;
    return GFOLD_OK;
}

static void close_tickets(void *user) {
    (void)user;
    if (serving) {
        pthread_join(server, NULL);
        serving = false;
    } else {
        MPI_Send(NULL, 0, MPI_BYTE, 0, TAG_DONE, MPI_COMM_WORLD);
    }
}

static gfold_status next_ticket(void *user, int64_t *ticket) {
    (void)user;
    if (cluster.rank == 0) {
        *ticket = atomic_fetch_add(&counter, 1);
        return GFOLD_OK;
    }
    MPI_Request request;
    MPI_Irecv(ticket, 1, MPI_INT64_T, 0, TAG_TICKET, MPI_COMM_WORLD, &request);
    MPI_Send(NULL, 0, MPI_BYTE, 0, TAG_ASK, MPI_COMM_WORLD);
    doze_until_complete(request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return GFOLD_OK;
}

static gfold_status gather(void *user, const void *mine, size_t count, size_t width, void **all,
                           size_t *total) {
    (void)user;
    gfold_status status = GFOLD_OK;
    int *counts = NULL;
    int *starts = NULL;
    char *records = NULL;
    const int own = (int)count;
    MPI_Request request;
    GFOLD_TRY(GFOLD_NEW(counts, cluster.ranks));
    GFOLD_TRY(GFOLD_NEW(starts, cluster.ranks + 1));
    MPI_Iallgather(&own, 1, MPI_INT, counts, 1, MPI_INT, MPI_COMM_WORLD, &request);
    doze_until_complete(request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (int rank = 0; rank < cluster.ranks; rank++) {
        starts[rank + 1] = starts[rank] + counts[rank];
    }
    *total = (size_t)starts[cluster.ranks];
    GFOLD_TRY(GFOLD_NEW(records, *total * width));
    MPI_Datatype record;
    MPI_Type_contiguous((int)width, MPI_BYTE, &record);
    MPI_Type_commit(&record);
    MPI_Allgatherv(mine, own, record, records, counts, starts, record, MPI_COMM_WORLD);
    MPI_Type_free(&record);
    *all = records;
done:
    free(counts);
    free(starts);
    return status;
}

int main(int count, char **words) {
    cli_fill_closed_streams();
    cli_fit_limits();
    cli_catch_signals();
    int threading = 0;
    MPI_Init_thread(&count, &words, MPI_THREAD_SERIALIZED, &threading);
    if (threading < MPI_THREAD_SERIALIZED) {
        fputs("gridfold: this MPI does not support threads; use one that does, or --shard\n", stderr);
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
    cluster = (gfold_cluster){.size = sizeof cluster,
                              .open_tickets = open_tickets,
                              .close_tickets = close_tickets,
                              .next_ticket = next_ticket,
                              .gather = gather};
    MPI_Comm node;
    MPI_Comm_rank(MPI_COMM_WORLD, &cluster.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &cluster.ranks);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, cluster.rank, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &cluster.node_rank);
    MPI_Comm_size(node, &cluster.node_ranks);
    MPI_Comm_free(&node);

    const int exit_status = cli_main(count, words, &cluster);
    if (exit_status != EXIT_SUCCESS) {
        aborting = true;
        if (serving) {
            close_tickets(NULL);
        }
        MPI_Abort(MPI_COMM_WORLD, exit_status); // the other ranks may be waiting for this one
    }
    MPI_Finalize();
    return exit_status;
}
