\name{plot.jsdm}
\alias{plot.jsdm}
\title{Draw a Fit}
\description{
Draws the associations, the coefficients with their intervals, the loss during training, or the scores of a search.
}
\usage{
\method{plot}{jsdm}(x, which = c("associations", "coefficients", "loss", "scores"),
     terms = NULL, ...)
}
\arguments{
  \item{x}{A fit from \code{\link{jsdm}} or, for \code{"scores"}, from \code{\link{jsdm_cv}}.}
  \item{which}{The figure.}
  \item{terms}{The terms whose coefficients are drawn, four to a page. By default they are all but the intercept.}
  \item{\dots}{Graphical parameters.}
}
\details{
Species with like associations are drawn side by side. A coefficient's point is filled if its interval leaves out 0.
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
})
}
