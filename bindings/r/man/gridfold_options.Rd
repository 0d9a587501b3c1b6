\name{gridfold_options}
\alias{gridfold_options}
\title{The Options of a Function}
\description{
Lists what may be given in the \code{\dots} of this package's functions.
}
\usage{
gridfold_options(command = c("cv", "fit", "predict", "explain", "simulate"))
}
\arguments{
  \item{command}{Whose options to list.}
}
\value{
A data frame with each option's name, group, default, choices and help, and whether a search can tune it.
}
\examples{
if (gridfold_available()) withAutoprint({
  subset(gridfold_options("cv"), tunable, c(name, default))
})
}
