measures <- simulate_community(sites = 300, species = 2, family = "gaussian", seed = 3)$Y
rownames(measures) <- NULL

# Without factors or priors the model is least squares, so lm() knows the answer.
expect_as_lm <- function(formula, data = sites) {
  ours <- jsdm(measures, formula, data = data, family = gaussian, factors = 0, shrinkage = 0, tolerance = 1e-6)
  data$y <- measures[, 1]
  theirs <- lm(update(formula(ours), y ~ .), data)
  testthat::expect_equal(sum(coef(ours)[1, ] != 0), length(coef(theirs)))
  new <- data[c(7, 3, 200), ]
  testthat::expect_lt(max(abs(predict(ours, new)[, 1] - predict(theirs, new))), 0.02)
}

test_that("a formula means what it does to lm, at new sites too", {
  half <- function(x) pmax(x, 0)
  log2 <- function(x) x^3
  outside <- 3
  expect_as_lm(~ env1 * soil + log(area))
  expect_as_lm(~ splines::ns(env1, outside) * soil)
  expect_as_lm(~ half(env1) + log2(env2) + I(env1 * env3) + I(env2 > 0))
  expect_as_lm(~ poly(env1, 2) + scale(env2) + poly(env3, outside, raw = TRUE))
  expect_as_lm(~ 0 + soil / env1)
  expect_as_lm(~ (env1 + env2 + env3)^2 + area^2)
  expect_as_lm(~ . - env2 + offset(area / 2))
  expect_as_lm(~ cut(env1, c(-9, 0, 1, 9)) + offset(log(area)))
  expect_as_lm(~ 0 + I(env1 > 0))
  expect_as_lm(~ I(env1 > 0) / env2)
  expect_as_lm(~1)
})

test_that("columns may have any name or type", {
  odd <- data.frame(
    `mean temp` = sites$env1, id = sites$env2, site = as.character(sites$soil), wet = sites$env3 > 0,
    day = as.Date("2020-01-01") + round(10 * sites$area), check.names = FALSE
  )
  expect_as_lm(~ `mean temp` + I(`mean temp`^2) + id + site + wet + day, odd)
})

test_that("the responses may stand on the left, as in glm", {
  both <- cbind(as.data.frame(responses), sites[1:3])
  left <- jsdm(cbind(sp1, sp2, sp3, sp4, sp5, sp6) ~ ., both, factors = 2)
  expect_identical(coef(left), coef(fit))
  logit <- jsdm(sp1 ~ env1, both, binomial("logit"), 0)
  expect_identical(list(logit$summary$options$link, rownames(coef(logit))), list("logit", "sp1"))
  expect_identical(colnames(coef(update(left, . ~ . - env2))), c("(Intercept)", "env1", "env3"))
})

test_that("sites are paired by name where both tables have names", {
  shuffled <- sites[300:1, 1:3]
  expect_identical(coef(jsdm(responses, data = shuffled, factors = 2)), coef(fit))
  by_column <- data.frame(site = rownames(shuffled), shuffled, row.names = NULL)
  expect_identical(fitted(jsdm(responses, data = by_column, factors = 2)), fitted(fit))
  table <- data.frame(site = rownames(responses), responses, row.names = NULL)
  expect_identical(fitted(jsdm(table, data = by_column, factors = 2)), fitted(fit))
  expect_error(jsdm(responses, data = shuffled[-1, ]), "lacks the site \"site300\"", class = "gridfold_input")
  expect_error(jsdm(unname(responses), data = shuffled[-1, ]), "299 rows for 300 sites")
})

test_that("numbers name sites only where that is clear", {
  numbered <- responses
  rownames(numbered) <- 1:300
  table <- data.frame(Site = 1:300, sites[1:3], row.names = NULL)
  merged <- table
  rownames(merged) <- 300:1
  for (data in list(table, merged, data.frame(table[300:1, ], row.names = NULL))) {
    expect_identical(coef(jsdm(numbered, data = data, factors = 2)), coef(fit))
  }
  expect_identical(coef(jsdm(data.frame(X = 1:300, responses), data = table, factors = 2)), coef(fit))
  expect_error(jsdm(numbered, data = merged[-1]), "left over from a sort")
})

test_that("what has no names for its sites is not paired by a guess", {
  shuffled <- sites[300:1, ]
  outside <- sites$env1
  expect_error(jsdm(responses, ~outside, data = shuffled), "order of outside is unclear")
  expect_error(jsdm(responses, ~env1, data = shuffled, coords = unname(survey$coords)), "order of coords")
  expect_error(jsdm_cv(responses, ~env1, data = shuffled, folds = shuffled$soil), "order of folds")
  by_soil <- jsdm_cv(responses, ~env1, data = shuffled, factors = 0, folds = ~soil)
  expect_equal(sum(table(by_soil$folds, sites$soil) > 0), 3)
})

test_that("text where numbers belong is refused, and not dropped", {
  expect_error(jsdm(data.frame(responses, sp7 = c("yes", "no"))), "\"sp7\" holds text")
  expect_error(jsdm(responses, data = transform(sites, env1 = replace(env1, 5, "n.d."))), "n.d.")
})

test_that("NA is missing in every type", {
  counts <- responses
  counts[2, 1] <- NA
  as_doubles <- jsdm(counts, ~env1, data = sites, factors = 1)
  for (mode in c("integer", "logical")) {
    storage.mode(counts) <- mode
    expect_identical(coef(jsdm(counts, ~env1, data = sites, factors = 1)), coef(as_doubles))
  }
  gaps <- transform(sites, soil = replace(soil, 4, NA), n = replace(1:300 %% 7L, 9, NA))
  expect_warning(gappy <- jsdm(responses, ~ soil + n, data = gaps, factors = 1), class = "gridfold_missing_covariates")
  expect_identical(unname(which(is.na(fitted(gappy)[, 1]))), c(4L, 9L))
  expect_equal(nobs(gappy), 298)
})
