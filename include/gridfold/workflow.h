// The library of whole jobs, gridfold_workflow.
#ifndef GRIDFOLD_WORKFLOW_H
#define GRIDFOLD_WORKFLOW_H

#include <gridfold/job.h>
#include <gridfold/results.h>

#endif
