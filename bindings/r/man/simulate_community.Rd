\name{simulate_community}
\alias{simulate_community}
\title{Invent a Community}
\description{
Simulates a survey whose true parameters are known.
}
\usage{
simulate_community(sites = NULL, species = NULL, ...)
}
\arguments{
  \item{sites, species}{How many there are; by default 500 and 20.}
  \item{\dots}{Any of the options below, and \code{family} and \code{link} as texts.}
}
\value{
A list with the responses \code{Y}, the covariates \code{data}, the \code{coords}, and the true \code{coefficients} and \code{loadings}.
With \code{groups}, \code{data} has a column \code{plot}. With \code{trait_count} the list has \code{traits} and the true
\code{trait_effects}, and with \code{tree = TRUE} it has the \code{phylogeny} as Newick text.
}
\section{Options}{
\Sexpr[stage=build,results=rd]{gridfold:::options_rd("simulate")}
}
\examples{
if (gridfold_available()) withAutoprint({
  counts <- simulate_community(sites = 100, species = 4, family = "poisson")
  head(counts$Y)
})
}
