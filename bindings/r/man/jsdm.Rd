\name{jsdm}
\alias{jsdm}
\alias{gridfold}
\alias{gridfold-package}
\title{Fit a Joint Species Distribution Model}
\description{
Fits each species' response to the environment, together with the associations between the species that the
environment leaves unexplained. By default the species share a prior that is learned from the community, so that rare
species borrow strength from the others.
}
\usage{
jsdm(Y = NULL, formula = ~., data = NULL, family = binomial("probit"),
     factors = NULL, ..., coords = NULL, traits = NULL,
     trait_formula = NULL, phylogeny = NULL, binomial_size = NULL)
}
\arguments{
  \item{Y}{A matrix or data frame with a row for each site and a column for each species. \code{NA} is a
    missing record. It may be left out if the formula has a left side.}
  \item{formula}{The covariates, as for \code{\link{glm}}. Any function may appear in it, and so may
    \code{offset()}. Random intercepts are written \code{(1 | plot)}, nested ones \code{(1 | site/transect)}, and
    crossed ones as separate terms; there are no random slopes. A dot stands for every column of \code{data} but those
    that name the sites, group them or count their trials.}
  \item{data}{A data frame with a row for each site.}
  \item{family}{One of those under Families. As always in R, \code{binomial()} alone has the logit link.}
  \item{factors}{The number of latent factors. With 0 the species are independent. By default it is half the number
    of species, and at most 10.}
  \item{coords}{The sites' two coordinates, for a spatial term: a table, or a formula such as \code{~ x + y} that
    names columns of \code{data}.}
  \item{traits}{A data frame or matrix with a row for each species, which it names by its row names or in a column.}
  \item{trait_formula}{The terms of \code{traits}, such as \code{~ log(height) + growth_form}. By default they are all
    its columns.}
  \item{phylogeny}{A tree with branch lengths and a tip for each species: a \code{phylo} object as \pkg{ape} makes,
    Newick text, or the path of a Newick file.}
  \item{binomial_size}{For responses that are successes, the number of trials, or the column of \code{data} that holds
    it, as \code{~ trials} or \code{"trials"}.}
  \item{\dots}{Any of the options below.}
}
\details{
The rows of \code{Y} and \code{data} are paired by position. If both name their sites, by row names or in a column,
they are paired by name. Row names that are numbers, and that differ, are refused, since they may be left over from a
sort. A site with a missing covariate is dropped with a warning.

The rows of \code{traits} and the tips of \code{phylogeny} are matched with the names of \code{Y}'s columns, where
\code{_} may stand for a space. Spare rows and tips are left out. \code{read.csv} puts dots for the spaces in a
heading unless it is given \code{check.names = FALSE}.

A factor's first level is its baseline, even if it is ordered, and the option \code{contrasts} has no effect. The
levels of a column of text are sorted by their bytes. You need not scale the covariates.

The same call gives the same fit every time, whatever \code{\link{set.seed}} was given. Use the option \code{seed}
for another.

Errors have the class \code{gridfold_error} and warnings the class \code{gridfold_warning}. Each has a \code{code},
such as \code{"not-converged"}, with a class to match, such as \code{gridfold_not_converged}, and an \code{option}
that would help. Notes and a progress bar are shown in a terminal or a notebook, or if
\code{options(gridfold.progress = TRUE)} is set.

A forked process, as from \code{parallel::mclapply}, cannot use OpenCL once its parent has. Use
\code{parallel::makeCluster}, or let \code{\link{jsdm_cv}} run the fits side by side.
}
\section{Families}{
\tabular{ll}{
\code{binomial("probit")}, \code{binomial("logit")} \tab presences, or with \code{binomial_size} successes \cr
\code{"beta-binomial"} \tab successes that vary more than a binomial's \cr
\code{poisson()}, \code{"nbinom"}, \code{"zinb"} \tab counts; the last allows for excess zeros \cr
\code{"ordinal"} \tab ordered classes, as whole numbers \cr
\code{"hurdle-beta"} \tab cover from 0 to 1 \cr
\code{"hurdle-gamma"} \tab biomass, 0 or more \cr
\code{"beta"} \tab shares that are never 0 \cr
\code{Gamma("log")} \tab amounts that are never 0 \cr
\code{gaussian()} \tab other measurements
}
\pkg{glmmTMB}'s \code{nbinom2()}, \code{beta_family()} and \code{betabinomial()} are understood too. A family that is
given by name and models presences, successes or classes has the probit link, unless you add \code{link = "logit"}.

A hurdle family has one part for presence and another for the amount where a species is present. The methods show the
first, and the second if they are given \code{amounts = TRUE}.
}
\value{
An object of class \code{"jsdm"}, which \code{\link{saveRDS}} keeps whole. Beside what its
\link[=summary.jsdm]{methods} give, it has these elements:
\item{loadings}{A row for each species, and a column for each factor.}
\item{dispersions}{Each species' size, standard deviation, precision or shape, in a family that has one.}
\item{thresholds}{For \code{"ordinal"}, a row for each species, with the bounds between its classes.}
\item{zero_inflation}{For \code{"zinb"}, each species' probability of an excess zero.}
\item{history}{A data frame with a row for each epoch of training.}
\item{summary}{A list with the options in use, the warnings and the times, and with traits or a tree,
  \code{trait_share} or \code{phylogenetic_signal}.}
}
\section{Options}{
\Sexpr[stage=build,results=rd]{gridfold:::options_rd("fit")}
}
\seealso{\code{\link{predict.jsdm}}, \code{\link{plot.jsdm}}, \code{\link{ranef}}, \code{vignette("gridfold")},
\code{vignette("traits", package = "gridfold")}}
\examples{
if (gridfold_available()) withAutoprint({
  survey <- simulate_community(sites = 150, species = 6)
  fit <- jsdm(survey$Y, ~ env1 + I(env1^2) + env2, data = survey$data, factors = 2)
  fit
  update(fit, ~ . - I(env1^2), factors = 1)
})
}
