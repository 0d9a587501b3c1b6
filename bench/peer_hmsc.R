# Fits Hmsc's probit model with site-level factors, at its default priors, and prints the seconds that sampling took.
#
# usage: Rscript peer_hmsc.R FOLDER ITERATIONS
# FOLDER holds y.csv, x.csv and new_x.csv, and gets hmsc.csv: the chance of each species at each new site.
# One chain runs, and its first half is dropped.

arguments <- commandArgs(trailingOnly = TRUE)
read_matrix <- function(name) as.matrix(utils::read.csv(file.path(arguments[1], name)))
y <- read_matrix("y.csv")
x <- read_matrix("x.csv")
half <- as.integer(arguments[2]) %/% 2

set.seed(1)
design <- data.frame(site = factor(seq_len(nrow(y))))
model <- Hmsc::Hmsc(
  Y = y, XData = as.data.frame(x), XFormula = ~., distr = "probit", studyDesign = design,
  ranLevels = list(site = Hmsc::HmscRandomLevel(units = design$site))
)
# The joint update of Gamma and Eta is slow with many species, and the chain is valid without it.
seconds <- system.time(
  model <- Hmsc::sampleMcmc(model, samples = half, transient = half, verbose = 0, updater = list(GammaEta = FALSE))
)[["elapsed"]]

new_x <- cbind(1, read_matrix("new_x.csv"))
total <- 0
for (draw in model$postList[[1]]) {
  spread <- sqrt(1 + colSums(draw$Lambda[[1]]^2))
  total <- total + stats::pnorm(sweep(new_x %*% draw$Beta, 2, spread, "/"))
}
utils::write.csv(total / half, file.path(arguments[1], "hmsc.csv"))
cat(sprintf("{\"seconds\": %f, \"version\": \"%s\"}\n", seconds, utils::packageVersion("Hmsc")))
