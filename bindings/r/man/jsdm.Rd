\name{jsdm}
\alias{jsdm}
\alias{gridfold}
\alias{gridfold-package}
\title{Fit a Joint Species Distribution Model}
\description{
Fits each species' response to the environment, together with the associations between the species that the
environment leaves unexplained. By default the species share a prior that is learned from the community, so that rare
species borrow strength from the others.
}
\usage{
jsdm(Y = NULL, formula = ~., data = NULL, family = binomial("probit"),
     factors = NULL, ..., coords = NULL)
}
\arguments{
  \item{Y}{A matrix or data frame with a row for each site and a column for each species. \code{NA} is a
    missing record. It may be left out if the formula has a left side.}
  \item{formula}{The covariates, as for \code{\link{glm}}. Any function may appear in it, and so may
    \code{offset()}. A dot stands for every column of \code{data} but one that names the sites.}
  \item{data}{A data frame with a row for each site.}
  \item{family}{\code{binomial("probit")}, \code{binomial("logit")}, \code{poisson()}, \code{gaussian()} or
    \code{"nbinom"}. As always in R, \code{binomial()} alone has the logit link.}
  \item{factors}{The number of latent factors. With 0 the species are independent. By default it is half the number
    of species, and at most 10.}
  \item{coords}{The sites' two coordinates, for a spatial term: a table, or a formula such as \code{~ x + y} that
    names columns of \code{data}.}
  \item{\dots}{Any of the options below.}
}
\details{
The rows of \code{Y} and \code{data} are paired by position. If both name their sites, by row names or in a column,
they are paired by name. Row names that are numbers, and that differ, are refused, since they may be left over from a
sort. A site with a missing covariate is dropped with a warning.

A factor's first level is its baseline, even if it is ordered, and the option \code{contrasts} has no effect. The
levels of a column of text are sorted by their bytes. You need not scale the covariates.

The same call gives the same fit every time, whatever \code{\link{set.seed}} was given. Use the option \code{seed}
for another.

Errors have the class \code{gridfold_error} and warnings the class \code{gridfold_warning}. Each has a \code{code},
such as \code{"not-converged"}, with a class to match, such as \code{gridfold_not_converged}, and an \code{option}
that would help. Notes and a progress bar are shown in a terminal or a notebook, or if
\code{options(gridfold.progress = TRUE)} is set.

A forked process, as from \code{parallel::mclapply}, cannot use OpenCL once its parent has. Use
\code{parallel::makeCluster}, or let \code{\link{jsdm_cv}} run the fits side by side.
}
\value{
An object of class \code{"jsdm"}, which \code{\link{saveRDS}} keeps whole. Beside what its
\link[=summary.jsdm]{methods} give, it has these elements:
\item{loadings}{A row for each species, and a column for each factor.}
\item{dispersions}{The negative binomial's size, or the Gaussian's standard deviation.}
\item{history}{A data frame with a row for each epoch of training.}
\item{summary}{A list with the options in use, the warnings and the times.}
}
\section{Options}{
\Sexpr[stage=build,results=rd]{gridfold:::options_rd("fit")}
}
\seealso{\code{\link{predict.jsdm}}, \code{\link{plot.jsdm}}, \code{vignette("gridfold")}}
\examples{
if (gridfold_available()) withAutoprint({
  survey <- simulate_community(sites = 150, species = 6)
  fit <- jsdm(survey$Y, ~ env1 + I(env1^2) + env2, data = survey$data, factors = 2)
  fit
  update(fit, ~ . - I(env1^2), factors = 1)
})
}
