\name{plot.jsdm}
\alias{plot.jsdm}
\title{Draw a Fit}
\description{
Draws the associations, the coefficients or the trait effects with their intervals, response curves, an ordination, the
quantile residuals, the loss during training, or the scores of a search.
}
\usage{
\method{plot}{jsdm}(x, which = c("associations", "coefficients", "loss", "scores",
                  "traits", "curves", "ordination", "residuals"),
     terms = NULL, ..., species = NULL, amounts = FALSE)
}
\arguments{
  \item{x}{A fit from \code{\link{jsdm}} or, for \code{"scores"}, from \code{\link{jsdm_cv}}.}
  \item{which}{The figure.}
  \item{terms}{The terms whose coefficients or trait effects are drawn, four to a page, or the covariates whose curves
    are. By default they are all but the intercept.}
  \item{species}{The names of the species whose curves are drawn, by default the first 6, or of those that the
    ordination shows, by default the 15 with the largest loadings.}
  \item{amounts}{Whether to draw the coefficients or trait effects of a hurdle's second part.}
  \item{\dots}{Graphical parameters.}
}
\details{
Species with like associations are drawn side by side. A coefficient's point is filled if its interval leaves out 0.
Trait effects are in each trait's own units. The curves have 95\% intervals if the prior is learned, as it is by default.
The ordination has a point for each site, and a line for each species whose length is only relative.
}
\value{
The fit, invisibly.
}
\examples{
if (gridfold_available()) withAutoprint({
  survey <- simulate_community(sites = 150, species = 6)
  fit <- jsdm(survey$Y, ~ env1 + env2, data = survey$data, factors = 2)
  plot(fit)
  plot(fit, "coefficients")
  plot(fit, "curves")
  plot(fit, "ordination")
})
}
