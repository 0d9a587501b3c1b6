// For hosts that use OpenCL themselves. No other header names an OpenCL type, and gridfold.h omits this one.
#ifndef GRIDFOLD_OPENCL_H
#define GRIDFOLD_OPENCL_H

#include <gridfold/device.h>
#include <gridfold/imaging.h>
#include <gridfold/sdm.h>

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#ifdef __APPLE__
#include <OpenCL/cl.h>
#else
#include <CL/cl.h>
#endif

GFOLD_BEGIN_DECLS

// A context on the device and OpenCL context of the host's in-order queue, all of which it retains. Datasets
// and models enqueue their work there; only a search makes more queues, one for each concurrent task.
GFOLD_API gfold_status gfold_context_from_queue(cl_command_queue queue, const gfold_context_options *options,
                                                gfold_context **context);

// Borrowed: retain them to outlive the context.
GFOLD_API cl_context gfold_context_cl_context(const gfold_context *context);
GFOLD_API cl_device_id gfold_context_cl_device(const gfold_context *context);

// As gfold_image_model_get_image, into a buffer of the model's OpenCL context with room for the cube. The
// pixels are there on return.
GFOLD_API gfold_status gfold_image_model_get_image_cl(gfold_image_model *model, cl_mem image);

// As gfold_sdm_predict, into a buffer of the model's OpenCL context with room for count x species floats. The
// values are there on return.
GFOLD_API gfold_status gfold_sdm_predict_cl(gfold_sdm_model *model, const gfold_sdm_data *data,
                                            gfold_sdm_output output, const uint32_t *sites, size_t count,
                                            cl_mem values);

GFOLD_END_DECLS
#endif
