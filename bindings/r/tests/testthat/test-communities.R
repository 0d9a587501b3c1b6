revisited <- simulate_community(sites = 120, species = 6, factors = 2, groups = 20, trait_count = 2, tree = TRUE)
visits <- transform(revisited$data, region = rep(letters[1:5], 24), year = rep(2001:2006, each = 20), trials = 10:11)
mixed <- jsdm(revisited$Y, ~ env1 + env2 + (1 | plot),
  data = visits, factors = 2, traits = revisited$traits, phylogeny = revisited$phylogeny
)
quick <- update(mixed, factors = 0)

test_that("random effects nest and cross, beside any of R's functions", {
  nested <- update(quick, ~ splines::ns(env1, 2) + (1 | region / plot) + (1 | factor(year)))
  expect_identical(vapply(ranef(nested), nrow, 0L), c(region = 5L, `region:plot` = 20L, `factor(year)` = 6L))
  expect_identical(predict(nested, visits[5:3, ]), fitted(nested)[5:3, ])
  expect_identical(unique(VarCorr(nested)$term), names(ranef(nested)))
  dotted <- jsdm(revisited$Y ~ . + (1 | plot), visits[1:3], factors = 0)
  expect_identical(coef(dotted), coef(update(quick, traits = NULL, phylogeny = NULL)))
  expect_gt(anova(update(quick, . ~ . - (1 | plot)), quick)$Gain[2], 5)
  expect_error(update(quick, ~ (env1 | plot)), "random slopes")
  expect_error(jsdm(revisited$Y, ~ env1:(1 | plot), visits), "interaction")
  expect_error(update(quick, ~ (1 | plot), data = visits[-1]), "no column \"plot\"")
  expect_error(ranef(fit), "no random effects")
})

test_that("a known group predicts with its effect, and any other without", {
  new <- transform(visits[c(1, 1, 1), ], plot = c("plot7", "elsewhere", NA))
  link <- predict(mixed, new, type = "link")
  expect_equal(link[1, ] - link[2, ], ranef(mixed)$plot["plot7", ], tolerance = 1e-5)
  expect_equal(link[3, ], drop(fixef(mixed) %*% c(1, new$env1[1], new$env2[1])), tolerance = 1e-5)
  expect_identical(predict(mixed, new[-1])[1, ], predict(mixed, new)[2, ])
  expect_identical(predict(mixed, new, re.form = NA), predict(mixed, new[-1]))
  wide <- predict(mixed, new, interval = 0.9)
  expect_identical(wide$fit, predict(mixed, new))
  expect_true(all(wide$low < wide$fit & wide$fit < wide$high))
  expect_error(predict(mixed, interval = "confidence"), "interval = 0.9")
})

test_that("traits are joined by name, and their formula is R's", {
  turned <- data.frame(taxon = rownames(revisited$traits), revisited$traits, row.names = NULL)[6:1, ]
  expect_identical(trait_effects(update(quick, traits = turned)), trait_effects(quick))
  doubled <- trait_effects(update(quick, trait_formula = ~ I(2 * trait1) + trait2))
  expect_equal(doubled$estimate * c(1, 2, 1), trait_effects(quick)$estimate, tolerance = 1e-3)
  unseen <- update(quick, Y = revisited$Y[, 1:5], unsurveyed = TRUE)
  expect_identical(colnames(fitted(unseen)), colnames(revisited$Y))
  expect_error(update(quick, traits = turned[-1, ]), "no row.*sp6")
  expect_error(update(quick, traits = unname(as.matrix(revisited$traits))), "does not name its rows")
  expect_error(update(quick, trait_formula = ~height), "no column \"height\"")
})

test_that("a tree is a phylo object, Newick text or a file", {
  named <- revisited$Y[, 1:4]
  colnames(named) <- c("Poa annua", "Poa (other)", "St John's wort", "Carex")
  with_tree <- function(tree) coef(jsdm(named, ~env1, data = visits, factors = 0, phylogeny = tree))
  text <- "((Poa_annua:1,'Poa (other)':1,spare:1):2,('St John''s wort':2.5,Carex:2.5):0.5);"
  phylo <- structure(class = "phylo", list(
    edge = cbind(c(7, 7, 7, 8, 8, 6, 6), c(1:5, 7, 8)), edge.length = c(1, 1, 1, 2.5, 2.5, 2, 0.5), Nnode = 3,
    tip.label = c("Poa_annua", "Poa (other)", "spare", "St John's wort", "Carex")
  ))
  file <- tempfile()
  on.exit(unlink(file))
  writeLines(text, file)
  expected <- with_tree(text)
  expect_false(identical(with_tree(NULL), expected))
  expect_identical(list(with_tree(phylo), with_tree(file)), list(expected, expected))
  expect_error(with_tree(replace(phylo, "edge.length", NULL)), "branch lengths")
  expect_error(with_tree("absent.nwk"), "no file absent.nwk")
})

test_that("the tables for a paper name the sites, even if one was dropped", {
  gaps <- transform(visits, env1 = replace(env1, 2, NA))
  gappy <- suppressWarnings(update(mixed, ~ . + region + exp(env3) + I(env3 > 0), data = gaps))
  tables <- suppressWarnings(jsdm_explain(gappy, anova = FALSE))
  expect_identical(tables$ordination$site, rownames(visits)[-2])
  expect_identical(unique(tables$response_curves$variable), c("env1", "env2", "region"))
  normal <- residuals(gappy, type = "quantile")
  expect_identical(is.na(normal), is.na(fitted(gappy)))
  expect_identical(unname(normal[-2, 3]), tables$quantile_residuals$sp3)
  expect_equal(sd(normal, na.rm = TRUE), 1, tolerance = 0.15)
})

test_that("a fit is printed, drawn and kept with all its parts", {
  kept <- unserialize(serialize(mixed, NULL))
  expect_identical(simulate(kept, seed = 1), simulate(mixed, seed = 1))
  expect_output(print(summary(kept)), "phylogenetic signal.*random effects:.*Trait effects.*sp6:env2")
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  for (figure in c("traits", "curves", "ordination", "residuals")) {
    expect_identical(plot(kept, figure, main = "ours"), kept)
  }
  expect_error(plot(kept, "curves", species = "sp9"), "no species \"sp9\"")
  expect_error(plot(quick, "ordination"), "factors = 2")
})

test_that("a search keeps a plot's visits together", {
  best <- jsdm_cv(revisited$Y, ~ . + (1 | plot),
    data = visits[1:3], factors = 0, split = "groups:plot", folds = 2, traits = revisited$traits,
    phylogeny = revisited$phylogeny
  )
  expect_equal(sum(table(best$folds, visits$plot) > 0), 20)
  expect_equal(coef(best), coef(quick), tolerance = 1e-3)
})

test_that("a hurdle has a second part, and trials come from a number or a column", {
  cover <- simulate_community(sites = 120, species = 3, factors = 0, groups = 20, family = "hurdle-beta")
  hurdle <- jsdm(cover$Y, ~ . + (1 | plot), data = cover$data, family = "hurdle-beta", factors = 0)
  expect_equal(unname(rowMeans(confint(hurdle, amounts = TRUE))), c(t(coef(hurdle, amounts = TRUE))), tolerance = 1e-5)
  expect_false(identical(ranef(hurdle, amounts = TRUE), ranef(hurdle)))
  expect_output(print(summary(hurdle)), "Coefficients, for presence.*Coefficients, for the amount")
  expect_error(coef(mixed, amounts = TRUE), "only a hurdle")
  successes <- simulate_community(sites = 120, species = 3, factors = 0, family = "binomial-trials")$Y
  counted <- jsdm(successes, data = visits[c("env1", "trials")], factors = 0, binomial_size = ~trials)
  expect_identical(colnames(coef(counted)), c("(Intercept)", "env1"))
  means <- predict(counted, data.frame(env1 = 0, trials = c(1, 20)))
  expect_equal(means[2, ], 20 * means[1, ], tolerance = 1e-5)
  expect_identical(
    coef(update(counted, data = transform(visits["env1"], trials = 10))),
    coef(update(counted, data = visits["env1"], binomial_size = 10))
  )
  expect_error(update(counted, binomial_size = visits$trials), "column of data")
})

test_that("R's family objects stand for the library's", {
  expect_error(jsdm(responses, family = Gamma("log")), "gamma", class = "gridfold_input")
  expect_error(jsdm(responses, family = Gamma), "only the log link")
  expect_error(jsdm(responses, family = beta), "in quotes")
})
