\name{ranef}
\alias{ranef}
\alias{VarCorr}
\alias{fixef}
\alias{trait_effects}
\title{Random Effects and Trait Effects}
\description{
Gives each group's effect on each species, the variances of those effects, and the effects of traits on the species'
coefficients.
}
\usage{
ranef(object, ...)
VarCorr(x, ...)
fixef(object, ...)
trait_effects(object, amounts = FALSE)
}
\arguments{
  \item{object, x}{A fit from \code{\link{jsdm}}.}
  \item{amounts}{For a hurdle family, \code{TRUE} chooses the part that models the amount where a species is present.}
  \item{\dots}{\code{amounts}.}
}
\details{
\code{ranef}, \code{VarCorr} and \code{fixef} work beside the functions of those names in \pkg{nlme}, \pkg{lme4} and
\pkg{glmmTMB}, in whichever order the packages are attached.

A trait's effect is the change in a species' coefficient for each unit of the trait. The trait \code{(Intercept)} is
the coefficient expected of a species whose traits are all 0. The fit's \code{summary$trait_share} is the share of the
variance between the species' responses that the traits explain, and its \code{summary$phylogenetic_signal} is the
share of the rest that follows the tree.
}
\value{
\item{ranef}{A list with a matrix for each random effect, which has a row for each group and a column for each
  species.}
\item{VarCorr}{A data frame with the columns \code{species}, \code{term}, \code{variance} and \code{sd}, on the link
  scale.}
\item{fixef}{The same as \code{\link[=coef.jsdm]{coef}}.}
\item{trait_effects}{A data frame with the columns \code{term}, \code{trait}, \code{estimate} and \code{std_error}, and
  the ends \code{low} and \code{high} of a 95\% interval.}
}
\seealso{\code{vignette("traits", package = "gridfold")}}
\examples{
if (gridfold_available()) withAutoprint({
  survey <- simulate_community(sites = 150, species = 8, groups = 30, trait_count = 1,
                               tree = TRUE)
  fit <- jsdm(survey$Y, ~ env1 + (1 | plot), data = survey$data, factors = 2,
              traits = survey$traits, phylogeny = survey$phylogeny)
  head(ranef(fit)$plot)
  VarCorr(fit)
  trait_effects(fit)
  plot(fit, "traits")
})
}
