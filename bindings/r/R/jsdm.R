# Fitting.

by_position <- list(site_column = "none", plots = FALSE)
device_options <- c("device", "kernels", "memory_limit", "quiet")

family_options <- function(family) {
  if (is.function(family)) {
    family <- family()
  }
  if (is.character(family)) {
    return(list(family = family))
  }
  if (!inherits(family, "family")) {
    refuse("family must be like binomial(\"probit\"), poisson() or \"nbinom\"")
  }
  fixed <- c(poisson = "log", gaussian = "identity")[family$family]
  if (!is.na(fixed) && family$link != fixed) {
    refuse("the ", family$family, " family has only the ", fixed, " link; leave the link out")
  }
  list(family = family$family, link = if (is.na(fixed)) family$link)
}

coordinates_at <- function(coords, data) {
  if (inherits(coords, "formula")) {
    if (length(absent <- setdiff(all.vars(coords), names(data))) > 0) {
      refuse("the data has no column \"", absent[1], "\", which coords names; add it", code = "input")
    }
    model.frame(coords, data, na.action = na.pass)
  } else if (!is.null(coords)) {
    as_frame(coords, "coords")
  }
}

# The tables as the library takes them, with their rows paired, and how to make the covariates of new sites.
prepare_survey <- function(responses, formula, data, coords) {
  left_out <- all.vars(if (inherits(coords, "formula")) coords)
  data <- if (!is.null(data)) as_frame(data, "data")
  if (length(formula) == 3) {
    responses <- eval(formula[[2]], data, environment(formula))
    left_out <- c(left_out, all.vars(formula[[2]]))
    formula <- formula[-2]
  }
  responses <- split_responses(responses)
  data <- if (is.null(data)) data.frame(matrix(0, nrow(responses$values), 0)) else data
  rows <- rows_in(data, responses, "data")
  left_out <- c(left_out, colnames(responses$values), site_column_in(data, responses))
  design <- translate_formula(formula, data, covariate_names(data, left_out))
  places <- coordinates_at(coords, data)
  if (inherits(coords, "formula")) {
    design$coords <- coords
    places <- places[rows, , drop = FALSE]
  } else if (!is.null(places)) {
    kept <- covariate_names(places, site_column_in(places, responses))
    places <- places[rows_in(places, responses, "coords"), kept, drop = FALSE]
  }
  list(
    inputs = list(
      species = responses$values, env = covariates_at(design, data)[rows, , drop = FALSE], coords = places
    ),
    sites = if (is.null(responses$sites)) rownames(data) else responses$sites,
    design = design
  )
}

# Puts the arguments of jsdm(Y ~ x, data) in their places.
as_glm_call <- function(call) {
  if (!is.null(call$formula)) {
    names(call)[names(call) == "formula"] <- "data"
  }
  names(call)[names(call) == "Y"] <- "formula"
  call
}

new_jsdm <- function(results, model, options) {
  files <- results$files
  structure(class = "jsdm", list(
    coefficients = as_matrix(files$coefficients.csv),
    loadings = as_matrix(files$loadings.csv),
    correlations = as_matrix(files$correlations.csv),
    dispersions = drop(as_matrix(files$dispersions.csv)),
    history = as_table(files$history.csv),
    summary = results$summary,
    report = results$report,
    model = model,
    device = options[intersect(names(options), device_options)],
    cache = new.env(parent = emptyenv())
  ))
}

fit_survey <- function(command, call, responses, formula, data, family, coords, options, folds = NULL) {
  if (inherits(responses, "formula")) {
    data <- if (is.null(call$formula)) data else formula
    formula <- responses
    call <- as_glm_call(call)
  }
  if (!inherits(formula, "formula")) {
    refuse("formula must be like ~ temp + soil, not a ", class(formula)[1], "; give a table as data = ")
  }
  if (!is.null(options[["offset"]])) {
    refuse("put the offset in the formula, as in ~ temp + offset(log(area))")
  }
  if (!is.null(options[["link"]]) && !is.character(family)) {
    refuse("give the link with the family, as in family = binomial(\"logit\")")
  }
  if (is.null(responses) && length(formula) == 2) {
    refuse("Y is missing; give a matrix with a row for each site and a column for each species")
  }
  survey <- prepare_survey(responses, formula, data, coords)
  inputs <- c(survey$inputs, if (!is.null(folds)) list(`fold-labels` = list(fold = folds)))
  options <- c(options, family_options(family), formula = survey$design$text, by_position)
  results <- run_job(command, inputs, options)
  fit <- new_jsdm(results, results$files$model.npz, options)
  fit$formula <- survey$design$formula
  if (length(formula) == 3) {
    fit$formula[[3]] <- fit$formula[[2]]
    fit$formula[[2]] <- formula[[2]]
  }
  fit[c("call", "survey")] <- list(call, survey)
  list(fit = fit, files = results$files)
}

# nolint start: object_name_linter. Y is the field's name for the table of species.
jsdm <- function(Y = NULL, formula = ~., data = NULL, family = binomial("probit"), factors = NULL, ...,
                 coords = NULL) {
  if (missing(formula)) {
    environment(formula) <- parent.frame()
  }
  fit_survey("sdm fit", match.call(), Y, formula, data, family, coords, list(factors = factors, ...))$fit
}

jsdm_cv <- function(Y = NULL, formula = ~., data = NULL, family = binomial("probit"), factors = NULL, ...,
                    coords = NULL, folds = NULL) {
  if (missing(formula)) {
    environment(formula) <- parent.frame()
  }
  labelled <- length(folds) > 1
  options <- list(factors = factors, folds = if (!labelled) folds, ...)
  found <- fit_survey("sdm cv", match.call(), Y, formula, data, family, coords, options, if (labelled) folds)
  fit <- found$fit
  fit$scores <- as_table(found$files$scores.csv)
  fit$species_scores <- as_table(found$files$species_scores.csv)
  fit$out_of_fold <- at_all_sites(as_matrix(found$files$out_of_fold.csv), fit$survey$sites)
  fit$folds <- drop(at_all_sites(as_matrix(found$files$folds.csv), fit$survey$sites))
  class(fit) <- c("jsdm_cv", class(fit))
  fit
}
# nolint end

# The library numbers the rows that it was given, and leaves out those with a missing covariate.
at_all_sites <- function(values, sites) {
  if (!is.null(values)) {
    values <- values[match(seq_along(sites), rownames(values)), , drop = FALSE]
    rownames(values) <- sites
    values
  }
}

write_jsdm <- function(object, file) {
  writeBin(object$model, file)
  invisible(object)
}

read_jsdm <- function(file, ...) {
  if (dir.exists(file)) {
    file <- file.path(file, "model.npz")
  }
  if (!file.exists(file)) {
    refuse("there is no file ", file, code = "input")
  }
  model <- readBin(file, "raw", file.size(file))
  new_jsdm(run_job("sdm export", list(model = model), list(plots = FALSE, ...)), model, list(...))
}

simulate_community <- function(sites = NULL, species = NULL, ...) {
  files <- run_job("sdm simulate", options = list(sites = sites, species = species, plots = FALSE, ...))$files
  list(
    Y = as_matrix(files$species.csv),
    data = as.data.frame(as_matrix(files$env.csv)),
    coords = as_matrix(files$coords.csv),
    coefficients = as_matrix(files$true_coefficients.csv),
    loadings = as_matrix(files$true_loadings.csv)
  )
}
