# Standard errors, and what each part of a model explains.

jsdm_explain <- function(object, ...) {
  survey <- survey_of(object)
  results <- run_on_model("sdm explain", object, survey$inputs, ...)
  tables <- results$files[endsWith(names(results$files), ".csv")]
  tables <- lapply(setNames(tables, sub("\\.csv$", "", names(tables))), as_table)
  for (name in names(Filter(function(table) names(table)[1] == "site", tables))) {
    tables[[name]][[1]] <- survey$sites[as.integer(tables[[name]][[1]])]
  }
  if (!is.null(curves <- tables$response_curves)) {
    tables$response_curves <- curves[curves$variable %in% free_columns(survey$design$recipe), ]
  }
  c(tables, list(summary = results$summary))
}

# The library moves one column and holds the others, which means nothing where R made several from one variable.
free_columns <- function(recipe) {
  sources <- lapply(recipe, all.vars)
  shared <- unlist(sources)[duplicated(unlist(sources))]
  names(Filter(function(names) !any(names %in% shared), sources))
}

# One of the tables that need no refit. The fit remembers them, but for the residuals, which are large.
explained <- function(object, name) {
  if (is.null(object$cache$tables)) {
    tables <- jsdm_explain(object, anova = FALSE)
    assign("tables", tables[!endsWith(names(tables), "residuals")], object$cache)
  }
  object$cache$tables[[name]]
}

estimates_of <- function(object, amounts = FALSE) {
  table_of(object, "coefficients", amounts) # refuses a part that the model lacks
  explained(object, if (amounts) "amount_estimates" else "estimates")
}

coefficient_names <- function(table) {
  paste(table$species, table$term, sep = ":")
}

vcov.jsdm <- function(object, ...) {
  table <- jsdm_explain(object, anova = FALSE, covariance = TRUE, ...)$covariance
  names <- coefficient_names(table)
  matrix(as.double(unlist(table[-(1:2)], use.names = FALSE)), length(names), dimnames = list(names, names))
}

confint.jsdm <- function(object, parm, level = 0.95, ..., amounts = FALSE) {
  if (!isTRUE(level > 0 && level < 1)) {
    refuse("level must lie between 0 and 1, as 0.95 does")
  }
  estimates <- estimates_of(object, amounts)
  tails <- (1 + c(-1, 1) * level) / 2
  bounds <- estimates$estimate + outer(estimates$std_error, qnorm(tails))
  dimnames(bounds) <- list(coefficient_names(estimates), paste(format(100 * tails, trim = TRUE, digits = 3), "%"))
  if (missing(parm)) {
    return(bounds)
  }
  if (is.character(parm)) {
    known <- list(rownames(bounds), estimates$term, estimates$species)
    if (length(unknown <- setdiff(parm, unlist(known))) > 0) {
      refuse("the model has no coefficient, term or species \"", unknown[1], "\"; coef() shows them")
    }
    parm <- unlist(lapply(parm, function(name) which(Reduce(`|`, lapply(known, `==`, name)))))
  }
  bounds[parm, , drop = FALSE]
}

as_anova <- function(table, ...) {
  structure(table, class = c("anova", "data.frame"), heading = paste0(..., "\n"))
}

compare_fits <- function(fits) {
  responses <- lapply(fits, function(fit) {
    list(unname(survey_of(fit)$inputs$species), unname(is.na(fitted(fit))))
  })
  if (!all(vapply(responses, function(each) isTRUE(all.equal(each, responses[[1]])), NA))) {
    refuse("these models were not fitted to the same responses at the same sites, so they cannot be compared")
  }
  of_each <- function(key) vapply(fits, function(fit) fit$summary[[key]], 0)
  table <- data.frame(
    Parameters = of_each("parameters"), logLik = of_each("log_likelihood"),
    `MC error` = of_each("log_likelihood_error"), Gain = c(NA, diff(of_each("log_likelihood"))),
    check.names = FALSE
  )
  models <- vapply(fits, function(fit) {
    paste0(deparse1(formula(fit)), ", ", fit$summary$options$family, ", ", ncol(fit$loadings), " factors")
  }, "")
  as_anova(
    table, paste0("Model ", seq_along(fits), ": ", models, "\n", collapse = ""),
    "Priors shrink these fits, so a chi-squared test does not apply; jsdm_cv() compares them on held-out sites."
  )
}

anova.jsdm <- function(object, ...) {
  others <- Filter(function(each) inherits(each, "jsdm"), list(...))
  if (length(others) > 0) {
    return(compare_fits(c(list(object), others)))
  }
  parts <- jsdm_explain(object, ...)$anova
  table <- data.frame(
    logLik = parts$log_likelihood, `MC error` = parts$log_likelihood_error,
    `McFadden R2` = 1 - parts$log_likelihood / parts$log_likelihood[1], `Own gain` = parts$gain,
    row.names = parts$parts, check.names = FALSE
  )
  if (is.null(survey_of(object)$inputs$coords)) {
    table <- table[!grepl("space", rownames(table), fixed = TRUE), ]
  }
  as_anova(
    table, "Each row is a fit with just those parts. The own gains add up to the whole model's gain: for one part\n",
    "it is what no other explains, and for several their overlap, which is negative if they help each other."
  )
}
