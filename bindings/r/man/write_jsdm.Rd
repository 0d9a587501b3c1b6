\name{write_jsdm}
\alias{write_jsdm}
\alias{read_jsdm}
\title{Exchange a Model with Python and the Command Line}
\description{
Writes or reads the file \file{model.npz}, which holds a model without its data. To keep a fit for R, use \code{\link{saveRDS}}.
}
\usage{
write_jsdm(object, file)
read_jsdm(file, ...)
}
\arguments{
  \item{object}{A fit from \code{\link{jsdm}}.}
  \item{file}{A path. For reading it may also be a folder of results.}
  \item{\dots}{Options, such as \code{device}.}
}
\details{
The file repeats \code{log}, \code{log2}, \code{log10}, \code{log1p}, \code{sqrt}, \code{scale}, \code{factor},
\code{poly(x, 2)} and \code{I(x^2)} by itself. It cannot hold R's other functions, so a model from a file needs their
results as columns, under the names that its coefficients have.
}
\value{
\code{read_jsdm} gives a fit that can predict and simulate at new sites. \code{write_jsdm} gives its fit, invisibly.
}
\examples{
if (gridfold_available()) withAutoprint({
  survey <- simulate_community(sites = 150, species = 6)
  fit <- jsdm(survey$Y, ~ env1 + env2, data = survey$data, factors = 2)
  file <- tempfile(fileext = ".npz")
  write_jsdm(fit, file)
  predict(read_jsdm(file), survey$data[1:2, ])
  unlink(file)
})
}
