\name{jsdm_explain}
\alias{jsdm_explain}
\title{Every Table that Explains a Fit}
\description{
Works out standard errors, the importance of each predictor, response curves, an ordination, residuals, what each part
of the model explains for each species and site, and with \code{bootstrap}, intervals for the associations.
}
\usage{
jsdm_explain(object, ...)
}
\arguments{
  \item{object}{A fit from \code{\link{jsdm}}.}
  \item{\dots}{Any of the options below.}
}
\details{
A response curve moves one covariate and holds the others at their medians or commonest levels. A covariate has none if
R makes several columns of it, as for \code{splines::ns(temp, 3)}; \code{\link[=predict.jsdm]{predict}} with
\code{interval} gives any curve. \code{poly(temp, 2)} and \code{I(temp^2)} do have curves.
}
\value{
A list of data frames: \code{estimates}, \code{importance}, \code{residuals}, \code{anova}, \code{anova_species},
\code{anova_sites}, \code{quantile_residuals}, \code{response_curves}, with latent factors \code{ordination} and
\code{ordination_species}, and if asked for, \code{associations} and \code{covariance}. A hurdle family adds
\code{amount_estimates} and \code{amount_importance}. The list's \code{summary} has the R-squared.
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
