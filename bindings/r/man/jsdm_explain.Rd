\name{jsdm_explain}
\alias{jsdm_explain}
\title{Every Table that Explains a Fit}
\description{
Works out standard errors, the importance of each predictor, what each part of the model explains for each species and
site, and with \code{bootstrap}, intervals for the associations.
}
\usage{
jsdm_explain(object, ...)
}
\arguments{
  \item{object}{A fit from \code{\link{jsdm}}.}
  \item{\dots}{Any of the options below.}
}
\value{
A list of data frames: \code{estimates}, \code{importance}, \code{residuals}, \code{anova}, \code{anova_species},
\code{anova_sites}, and if asked for, \code{associations} and \code{covariance}. Its \code{summary} has the R-squared.
}
\section{Options}{
\Sexpr[stage=build,results=rd]{gridfold:::options_rd("explain")}
}
\examples{
if (gridfold_available()) withAutoprint({
  survey <- simulate_community(sites = 150, species = 6)
  fit <- jsdm(survey$Y, ~ env1 + env2, data = survey$data, factors = 2)
  explained <- jsdm_explain(fit)
  explained$importance
  explained$summary$r2_mcfadden
})
}
