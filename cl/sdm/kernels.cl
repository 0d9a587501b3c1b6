// The kernels of the species model, as one program for counts and continuous responses: building a program is
// the larger part of start-up, and a branch on the family costs little beside an exponential.
#include "sdm/layers.cl"
#include "sdm/learned_priors.cl"
#include "sdm/log_loss.cl"
#include "sdm/marginal_fit.cl"
#include "sdm/penalty.cl"
#include "sdm/posterior.cl"
#include "sdm/posterior_means.cl"
#include "sdm/predict.cl"
#include "sdm/prior.cl"
#include "sdm/prior_gradient.cl"
#include "sdm/tie.cl"
