// The compute library: arrays in, arrays out. Files are in gridfold/io.h, OpenCL interop in
// gridfold/opencl.h.
#ifndef GRIDFOLD_GRIDFOLD_H
#define GRIDFOLD_GRIDFOLD_H

#include <gridfold/checks.h>
#include <gridfold/design.h>
#include <gridfold/device.h>
#include <gridfold/folds.h>
#include <gridfold/imaging.h>
#include <gridfold/process.h>
#include <gridfold/products.h>
#include <gridfold/profile.h>
#include <gridfold/sdm.h>
#include <gridfold/sdm_community.h>
#include <gridfold/sdm_explain.h>
#include <gridfold/sdm_family.h>
#include <gridfold/search.h>
#include <gridfold/simulated_sky.h>
#include <gridfold/split.h>

#endif
