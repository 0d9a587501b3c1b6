\name{predict.jsdm}
\alias{predict.jsdm}
\alias{fitted.jsdm}
\alias{residuals.jsdm}
\alias{simulate.jsdm}
\title{Predict and Simulate from a Fit}
\description{
Gives each species' expected response at the surveyed sites or at new ones, or draws whole communities there.
}
\usage{
\method{predict}{jsdm}(object, newdata = NULL, type = c("response", "link"), ...,
        coords = NULL, given = NULL, interval = NULL, re.form = NULL)
\method{fitted}{jsdm}(object, ...)
\method{residuals}{jsdm}(object, type = c("response", "quantile"), ...)
\method{simulate}{jsdm}(object, nsim = 1, seed = NULL, newdata = NULL, ..., coords = NULL)
}
\arguments{
  \item{object}{A fit from \code{\link{jsdm}}.}
  \item{newdata}{A data frame of new sites. Without it, the surveyed ones are used.}
  \item{type}{\code{"response"} is the mean response, with the latent factors integrated out, and \code{"link"} is the
    linear predictor. Residuals are the responses less that mean, or Dunn and Smyth's randomised quantile residuals,
    which are standard normal if the model is right.}
  \item{coords}{The new sites' coordinates, unless the fit found its own in \code{data} through a formula.}
  \item{given}{Species that were observed at these sites, on which the others are conditioned.}
  \item{interval}{The level of an interval for each prediction, such as 0.9. It is for the mean, not for one response.}
  \item{re.form}{\code{NA} or \code{~0} predicts every site as if its groups were new.}
  \item{nsim}{How many communities to draw.}
  \item{seed}{Of the first draw. Without it, R's own generator supplies one.}
  \item{\dots}{Options, such as \code{device}.}
}
\details{
A site in a group that the fit knows is predicted with that group's effect. If its group is new or \code{NA}, or
\code{newdata} lacks the column, the mean is taken over the effects that a group might have.

\code{terra::predict(rasters, fit)} makes a map for each species from rasters that are named as the covariates are.
}
\value{
A matrix with a row for each site and a column for each species. A site with a missing covariate has \code{NA}.
With \code{interval}, \code{predict} gives a list of three such matrices: \code{fit}, \code{low} and \code{high}.
\code{simulate} gives a data frame in which each column is such a matrix.
}
\examples{
if (gridfold_available()) withAutoprint({
  survey <- simulate_community(sites = 150, species = 6)
  fit <- jsdm(survey$Y, ~ env1 + env2, data = survey$data, factors = 2)
  predict(fit, data.frame(env1 = c(-1, 0, 1), env2 = 0))
  predict(fit, survey$data[1, ], interval = 0.9)
  head(residuals(fit))
  colMeans(simulate(fit, seed = 1)[[1]])
})
}
