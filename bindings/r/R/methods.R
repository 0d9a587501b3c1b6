# Looking at a fit.

most_printed_species <- 10

coef.jsdm <- function(object, ..., amounts = FALSE) {
  table_of(object, "coefficients", amounts)
}

formula.jsdm <- function(x, ...) {
  survey_of(x)
  x$formula
}

model.frame.jsdm <- function(formula, ...) {
  survey_of(formula)$inputs$env
}

nobs.jsdm <- function(object, ...) {
  object$summary$sites
}

logLik.jsdm <- function(object, ...) {
  survey_of(object)
  structure(object$summary$log_likelihood, df = object$summary$parameters, nobs = nobs(object), class = "logLik")
}

associations <- function(object) {
  if (is.null(object$correlations)) {
    refuse("there are too many species for a table of pairs; it follows from the fit's loadings")
  }
  object$correlations
}

print_heading <- function(x) {
  options <- x$summary$options
  cat("Joint species distribution model: ", options$family,
    if (!options$family %in% names(only_links)) c(", ", options$link, " link"), "\n",
    sep = ""
  )
  if (!is.null(x$call)) {
    cat("Call: ", paste(deparse(x$call, nlines = 6), collapse = "\n"), "\n", sep = "")
  }
  cat("\n", x$report, sep = "")
  for (code in unique(unlist(x$summary$warning_codes))) {
    cat("The fit had the warning \"", code, "\".\n", sep = "")
  }
}

print_title <- function(x, title, amounts, detail = NULL) {
  part <- if (amounts) ", for the amount where present" else if (!is.null(x$amounts)) ", for presence"
  cat("\n", title, detail, part, ":\n", sep = "")
}

print.jsdm <- function(x, digits = max(3, getOption("digits") - 3), ...) {
  print_heading(x)
  species <- nrow(x$coefficients)
  for (amounts in c(FALSE, if (!is.null(x$amounts)) TRUE)) {
    print_title(x, "Coefficients", amounts, if (species > most_printed_species) {
      c(" of the first ", most_printed_species, " species")
    })
    print(coef(x, amounts = amounts)[seq_len(min(species, most_printed_species)), , drop = FALSE], digits = digits, ...)
  }
  invisible(x)
}

print.jsdm_cv <- function(x, ...) {
  print_heading(x)
  invisible(x)
}
