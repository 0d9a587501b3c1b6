# A fit's estimates, with their errors.

summarise_part <- function(object, amounts) {
  estimates <- estimates_of(object, amounts)
  coefficients <- as.matrix(estimates[c("estimate", "std_error", "z", "p")])
  dimnames(coefficients) <- list(coefficient_names(estimates), c("Estimate", "Std. Error", "z value", "Pr(>|z|)"))
  list(
    coefficients = coefficients, estimates = estimates, variances = table_of(object, "variances", amounts),
    trait_effects = table_of(object, "trait_effects", amounts)
  )
}

summary.jsdm <- function(object, ...) {
  structure(class = "summary.jsdm", c(
    object[c("call", "summary", "report")], summarise_part(object, FALSE),
    list(amounts = if (!is.null(object$amounts)) summarise_part(object, TRUE))
  ))
}

print.summary.jsdm <- function(x, digits = max(3, getOption("digits") - 3), ...) {
  print_heading(x)
  for (amounts in c(FALSE, if (!is.null(x$amounts)) TRUE)) {
    if (!is.null(variances <- table_of(x, "variances", amounts))) {
      print_title(x, "Standard deviations of the random effects", amounts)
      print(spread(variances$sd, variances$species, variances$term), digits = digits)
    }
    if (!is.null(effects <- table_of(x, "trait_effects", amounts))) {
      print_title(x, "Trait effects", amounts, " with 95% intervals")
      print(effects, digits = digits, row.names = FALSE)
    }
    print_title(x, "Coefficients", amounts)
    printCoefmat(table_of(x, "coefficients", amounts), digits = digits, ...)
  }
  invisible(x)
}
