# Fits Hmsc's probit model with site-level factors, at its default priors, and prints the seconds that sampling took.
#
# usage: Rscript peer_hmsc.R FOLDER ITERATIONS
# FOLDER holds y.csv, x.csv and new_x.csv, and gets hmsc.csv: the chance of each species at each new site.
# If it has traits.csv and tree.nwk the model uses them, and a column "group" of x.csv is a second random level.
# One chain runs, and its first half is dropped.

arguments <- commandArgs(trailingOnly = TRUE)
path <- function(name) file.path(arguments[1], name)
read_table <- function(name, ...) utils::read.csv(path(name), stringsAsFactors = TRUE, ...)
covariates <- function(table) table[names(table) != "group"]
y <- as.matrix(read_table("y.csv"))
x <- read_table("x.csv")
half <- as.integer(arguments[2]) %/% 2

set.seed(1)
design <- data.frame(site = factor(seq_len(nrow(y))))
design$group <- x$group
relations <- if (file.exists(path("traits.csv"))) {
  traits <- read_table("traits.csv", row.names = 1)
  tree <- ape::keep.tip(ape::read.tree(path("tree.nwk")), colnames(y))
  list(TrData = droplevels(traits[colnames(y), ]), TrFormula = ~., phyloTree = tree)
}
model <- do.call(Hmsc::Hmsc, c(relations, list(
  Y = y, XData = covariates(x), XFormula = ~., distr = "probit", studyDesign = design,
  ranLevels = lapply(design, function(units) Hmsc::HmscRandomLevel(units = levels(units)))
)))
# The joint update of Gamma and Eta is slow with many species, and the chain is valid without it.
seconds <- system.time(
  model <- Hmsc::sampleMcmc(model, samples = half, transient = half, verbose = 0, updater = list(GammaEta = FALSE))
)[["elapsed"]]

new_x <- read_table("new_x.csv")
rows <- match(new_x$group, levels(design$group))
total <- 0
for (draw in model$postList[[1]]) {
  mu <- cbind(1, as.matrix(covariates(new_x))) %*% draw$Beta
  if (length(rows) > 0) {
    mu <- mu + draw$Eta[[2]][rows, , drop = FALSE] %*% draw$Lambda[[2]]
  }
  total <- total + stats::pnorm(sweep(mu, 2, sqrt(1 + colSums(draw$Lambda[[1]]^2)), "/"))
}
utils::write.csv(total / half, path("hmsc.csv"))
cat(sprintf("{\"seconds\": %f, \"version\": \"%s\"}\n", seconds, utils::packageVersion("Hmsc")))
