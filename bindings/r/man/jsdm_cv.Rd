\name{jsdm_cv}
\alias{jsdm_cv}
\alias{print.jsdm_cv}
\title{Cross-Validate a Joint Species Distribution Model}
\description{
Scores every combination of the values that you list on held-out sites, and fits the best to all the sites.
}
\usage{
jsdm_cv(Y = NULL, formula = ~., data = NULL, family = binomial("probit"),
        factors = NULL, ..., coords = NULL, folds = NULL, traits = NULL,
        trait_formula = NULL, phylogeny = NULL, binomial_size = NULL)
}
\arguments{
  \item{Y, formula, data, family, coords, traits, trait_formula, phylogeny, binomial_size}{As for \code{\link{jsdm}}.}
  \item{factors}{The numbers of latent factors to try.}
  \item{\dots}{Any of the options below. Give a tunable one several values to have them tried.}
  \item{folds}{The number of folds, by default 5, or to keep groups of sites together, a label for each site or a formula
    such as \code{~ transect}. Each label is then a fold. To deal many groups to a few folds, give
    \code{split = "groups:transect"} instead.}
}
\details{
With \code{out}, the search keeps a journal in that folder, and the same call continues it after an interruption.
}
\value{
The best fit, as from \code{\link{jsdm}}, with these elements too:
\item{scores}{A row for each setting and fold. \code{test} is the held-out negative log-likelihood per site.}
\item{species_scores}{Held-out scores for each species.}
\item{out_of_fold}{Each site as predicted by the fit that did not see it.}
\item{folds}{Each site's fold, from 0.}
}
\section{Options}{
\Sexpr[stage=build,results=rd]{gridfold:::options_rd("cv")}
}
\examples{
if (gridfold_available()) withAutoprint({
  survey <- simulate_community(sites = 150, species = 6)
  best <- jsdm_cv(survey$Y, ~ ., data = survey$data, factors = c(0, 2, 3), folds = 3)
  best
  plot(best, "scores")
})
}
