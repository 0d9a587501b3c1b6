// The other processes of a run under MPI. The plain command has none, and does not link MPI.
#ifndef GFOLD_WORKFLOW_JOB_CLUSTER_H
#define GFOLD_WORKFLOW_JOB_CLUSTER_H

#include <gridfold/status.h>

typedef struct gfold_cluster {
    int rank, size;
    int node_rank, node_size; // among the ranks on this node
    // Every rank calls these two around a round; in between, next_ticket gives each number to one caller.
    gfold_status (*open_tickets)(void);
    void (*close_tickets)(void);
    gfold_status (*next_ticket)(void *user, int64_t *ticket);
    // Every rank gives `count` records of `width` bytes, and gets everyone's, in rank order, to free.
    gfold_status (*gather)(const void *mine, size_t count, size_t width, void **all, size_t *total);
} gfold_cluster;

// Runs a command line and returns its exit status. `cluster` is NULL outside MPI.
int cli_main(int count, char **words, const gfold_cluster *cluster);

// Call it before any file is opened; see streams.c.
void cli_fill_closed_streams(void);

// Call these before any thread starts; see startup.c and signals.c.
void cli_fit_limits(void);
void cli_catch_signals(void);
// The signal that asked the run to stop, or 0.
int cli_signal(void);

#endif
