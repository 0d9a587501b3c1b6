\name{summary.jsdm}
\alias{summary.jsdm}
\alias{print.summary.jsdm}
\alias{print.jsdm}
\alias{coef.jsdm}
\alias{vcov.jsdm}
\alias{confint.jsdm}
\alias{logLik.jsdm}
\alias{nobs.jsdm}
\alias{model.frame.jsdm}
\alias{update.jsdm}
\alias{formula.jsdm}
\alias{anova.jsdm}
\alias{associations}
\title{Coefficients, Intervals and Explained Shares}
\description{
The usual methods for a fitted model, and the associations between its species.
}
\usage{
\method{summary}{jsdm}(object, ...)
\method{coef}{jsdm}(object, ..., amounts = FALSE)
\method{vcov}{jsdm}(object, ...)
\method{confint}{jsdm}(object, parm, level = 0.95, ..., amounts = FALSE)
\method{logLik}{jsdm}(object, ...)
\method{anova}{jsdm}(object, ...)
associations(object)
}
\arguments{
  \item{object}{A fit from \code{\link{jsdm}}.}
  \item{parm}{Numbers or names of coefficients, or names of whole terms or species.}
  \item{level}{The intervals' level.}
  \item{amounts}{For a hurdle family, \code{TRUE} chooses the part that models the amount where a species is present.}
  \item{\dots}{For \code{anova}, other fits to compare with. For it and \code{vcov}, options such as \code{device}.}
}
\details{
\code{summary} also shows any \link[=ranef]{random effects and trait effects}, and both parts of a hurdle.

Standard errors allow for the latent factors and the random effects. Under the learned prior they are posterior standard deviations, and an
estimate can differ from 0 just because the community's does. The p values are not corrected for multiple tests.

\code{logLik} is a Monte-Carlo estimate. Its degrees of freedom count every parameter although the priors shrink them,
so \code{\link{AIC}} favours small models; \code{\link{jsdm_cv}} is the better guide.

\code{anova} of one fit refits it with each subset of the environment, the associations and space, and shares the gain
in log-likelihood among them. It does not test single terms.
}
\value{
\code{coef} gives a row for each species and a column for each term. \code{summary}, \code{vcov} and \code{confint}
have a row for each pair of those, named \code{species:term}; \code{vcov} takes at most 4,000 of them.
\code{associations} gives the correlations between the species on the link scale.
}
\examples{
if (gridfold_available()) withAutoprint({
  survey <- simulate_community(sites = 150, species = 6)
  fit <- jsdm(survey$Y, ~ env1 + env2, data = survey$data, factors = 2)
  summary(fit)
  confint(fit, "env1")
  round(associations(fit), 2)
  anova(fit)
})
}
