test_that("the intervals hold the truth", {
  bounds <- confint(fit, level = 0.999)
  truth <- c(t(survey$coefficients[, 1:4]))
  expect_true(all(bounds[, 1] < truth & truth < bounds[, 2]))
  expect_lt(max(bounds[, 2] - bounds[, 1]), 1.5)
  expect_identical(rownames(confint(fit, "sp2")), paste0("sp2:", colnames(coef(fit))))
  expect_error(confint(fit, "env9"), "env9")
})

test_that("the methods agree with each other", {
  table <- coef(summary(fit))
  expect_equal(unname(table[, 1]), c(t(coef(fit))), tolerance = 1e-6)
  expect_equal(sqrt(diag(vcov(fit))), table[, 2], tolerance = 1e-6)
  expect_equal(residuals(fit), responses - fitted(fit), tolerance = 1e-6)
  expect_equal(predict(fit, type = "link"), cbind(1, as.matrix(sites[1:3])) %*% t(coef(fit)), tolerance = 1e-5)
  expect_equal(attr(logLik(fit), "df"), 6 * 4 + 6 * 2 - 1)
  parts <- anova(fit)
  expect_equal(sum(parts$`Own gain`), as.numeric(logLik(fit)) - parts["none", "logLik"])
  expect_gt(anova(update(fit, ~1), fit)$Gain[2], 50)
  expect_output(print(fit), "300 sites, 6 species, 2 factors")
  expect_output(print(summary(fit)), "sp6:env3")
  expect_identical(coef(update(fit, . ~ . - env3)), coef(update(fit, ~ env1 + env2)))
  gaps <- transform(sites, env1 = replace(env1, 1, NA), env2 = replace(env2, 2, NA))
  apart <- suppressWarnings(list(update(fit, ~env1, data = gaps), update(fit, ~env2, data = gaps)))
  expect_error(anova(apart[[1]], apart[[2]]), "same sites")
  expect_true(all(is.na(predict(update(fit, ~ splines::ns(env1, 2)), data.frame(env1 = NA_real_)))))
  expect_identical(dim(predict(fit, sites[0, ])), c(0L, 6L))
})

test_that("a logit model without factors or priors is glm's", {
  ours <- jsdm(responses, ~ env1 + soil, data = sites, family = binomial, factors = 0, shrinkage = 0, tolerance = 1e-6)
  theirs <- glm(responses[, 1] ~ env1 + soil, binomial, sites)
  expect_equal(unname(coef(ours)[1, ]), unname(coef(theirs)), tolerance = 0.02)
  expect_equal(unname(vcov(ours)[1:4, 1:4]), unname(vcov(theirs)), tolerance = 0.02)
})

test_that("draws follow the fit and R's seed", {
  draws <- simulate(fit, 30, seed = 1)
  expect_lt(max(abs(colMeans(Reduce(`+`, draws)) / 30 - colMeans(fitted(fit)))), 0.02)
  expect_false(identical(draws[[1]], draws[[2]]))
  set.seed(5)
  first <- simulate(fit)
  set.seed(5)
  expect_identical(simulate(fit), first)
})

test_that("observed species inform the others", {
  given <- predict(fit, sites, given = responses[300:1, 1:5])
  expect_equal(given[, 1:5], responses[, 1:5])
  expect_lt(mean((given[, 6] - responses[, 6])^2), mean(residuals(fit)[, 6]^2))
})

test_that("a column of the data deals whole groups to the folds, and is no covariate", {
  visits <- data.frame(env1 = sites$env1, plot = rep(1:30, 10))
  best <- jsdm_cv(responses, data = visits, factors = 0, split = "groups:plot", folds = 3)
  expect_equal(as.vector(table(table(best$folds, visits$plot))), c(60, 30))
  expect_false("plot" %in% unlist(dimnames(coef(best))))
  expect_error(jsdm_cv(responses, data = visits, split = "groups:plots"), "no column \"plots\"")
})

test_that("a search keeps the folds that it is given", {
  groups <- rep(c("a", "b", "c"), each = 100)
  best <- suppressWarnings(jsdm_cv(responses, ~ env1 + env2, data = sites, factors = c(0, 2), folds = groups))
  expect_equal(unname(best$folds), rep(0:2, each = 100))
  expect_equal(nrow(best$scores), 6)
  expect_identical(dimnames(best$out_of_fold), dimnames(responses))
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  for (figure in c("associations", "coefficients", "loss", "scores")) {
    expect_identical(plot(best, figure, main = "ours"), best)
  }
})

test_that("terra makes a map for each species", {
  skip_if_not_installed("terra")
  spatial <- jsdm(responses, ~ env1 + exp(env2), data = cbind(sites, survey$coords), coords = ~ x + y, factors = 1)
  cells <- cbind(sites[1:2], survey$coords)
  cells$env1[1:60] <- NA
  rasters <- terra::rast(nrows = 15, ncols = 20, nlyrs = 4, names = names(cells), vals = as.matrix(cells))
  maps <- terra::predict(rasters, spatial)
  apart <- update(spatial, coords = survey$coords)
  expect_identical(predict(apart, sites, coords = survey$coords[300:1, ]), fitted(spatial))
  expect_identical(names(maps), colnames(responses))
  expect_equal(unname(terra::values(maps))[-(1:60), ], unname(fitted(spatial))[-(1:60), ])
  expect_true(all(is.na(terra::values(maps)[1:60, ])))
})

test_that("conditions have codes, and spell options as R does", {
  failure <- expect_error(jsdm(responses * 2.5), "^Y, row 1.*presence = TRUE", class = "gridfold_input")
  expect_identical(failure$option, "presence")
  caught <- expect_warning(jsdm(responses, max_epochs = 2), "raise max_epochs", class = "gridfold_not_converged")
  expect_identical(c(caught$code, caught$option), c("not-converged", "max_epochs"))
  expect_error(jsdm(responses, max_epoch = 2), "did you mean max_epochs", class = "gridfold_argument")
  expect_error(jsdm(responses, family = poisson("sqrt")), "only the log link")
  expect_error(predict(fit, sites[-2]), "no column \"env2\"")
})

test_that("a model from a file predicts, and says what it cannot do", {
  file <- tempfile()
  on.exit(unlink(file))
  write_jsdm(fit, file)
  opened <- read_jsdm(file)
  expect_identical(coef(opened), coef(fit))
  expect_identical(predict(opened, sites), predict(fit, sites))
  expect_error(summary(opened), "saveRDS")
})
