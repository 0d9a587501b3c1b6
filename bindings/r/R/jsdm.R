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

# The tables as the library takes them, with their rows paired, and how to make the covariates of new sites.
prepare_survey <- function(responses, formula, data, coords, folds, groups) {
  left_out <- unlist(lapply(list(coords, folds), function(each) if (inherits(each, "formula")) all.vars(each)))
  data <- if (!is.null(data)) as_frame(data, "data")
  if (length(formula) == 3) {
    responses <- eval(formula[[2]], data, environment(formula))
    responses <- if (is.null(dim(responses))) setNames(data.frame(responses), name_of(formula[[2]])) else responses
    left_out <- c(left_out, all.vars(formula[[2]]))
    formula <- formula[-2]
  }
  responses <- split_responses(responses)
  data <- if (is.null(data)) data.frame(matrix(0, nrow(responses$values), 0)) else data
  rows <- rows_in(data, responses, "data")
  left_out <- c(left_out, groups, colnames(responses$values), site_column_in(data, responses))
  design <- translate_formula(formula, data, covariate_names(data, left_out))
  for (name in setdiff(unlist(lapply(design$recipe, all.vars)), names(data))) {
    if (NROW(get0(name, environment(formula))) == nrow(data)) check_one_order(rows, name)
  }
  design$coords <- if (inherits(coords, "formula")) coords
  env <- covariates_at(design, data)
  for (name in setdiff(groups, names(env))) {
    env[name] <- columns_named(reformulate(backquote(name)), data, "split")
  }
  list(
    inputs = list(
      species = responses$values, env = env[rows, , drop = FALSE],
      coords = coordinates_at(coords, data, rows, responses)
    ),
    folds = if (!is.null(folds)) list(`fold-labels` = list(fold = fold_labels(folds, data, rows))),
    sites = if (is.null(responses$sites)) rownames(data) else responses$sites,
    design = design
  )
}

# In jsdm(Y ~ x, data, family), every argument stands one place early.
call_as_glm <- function(call, frame) {
  names(call)[names(call) == "Y"] <- "formula"
  eval(match.call(function(formula, data, family, factors, ...) NULL, call, envir = frame), frame)
}

# They would be looked for outside the data, before anything else could be said.
refuse_glm_arguments <- function(names) {
  remedies <- c(
    offset = "put it in the formula, as in ~ temp + offset(log(area))",
    subset = "take those rows of Y and of data first",
    weights = "every site counts alike",
    na.action = "sites with a missing covariate are always dropped"
  )
  for (name in intersect(names, names(remedies))) {
    refuse("there is no argument ", name, "; ", remedies[[name]])
  }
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
    npz = model,
    device = options[intersect(names(options), device_options)],
    cache = new.env(parent = emptyenv())
  ))
}

fit_survey <- function(command, call, responses, formula, data, family, coords, options, folds = NULL) {
  if (!inherits(formula, "formula")) {
    refuse("formula must be like ~ temp + soil, not a ", class(formula)[1], "; give a table as data = ")
  }
  if (!is.null(options[["link"]]) && !is.character(family)) {
    refuse("give the link with the family, as in family = binomial(\"logit\")")
  }
  if (is.null(responses) && length(formula) == 2) {
    refuse("Y is missing; give a matrix with a row for each site and a column for each species")
  }
  groups <- sub("^groups:", "", grep("^groups:.", options[["split"]], value = TRUE))
  survey <- prepare_survey(responses, formula, data, coords, folds, groups)
  inputs <- c(survey$inputs, survey$folds)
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
  refuse_glm_arguments(...names())
  if (inherits(Y, "formula")) {
    return(call_as_glm(sys.call(), parent.frame()))
  }
  if (missing(formula)) {
    environment(formula) <- parent.frame()
  }
  fit_survey("sdm fit", match.call(), Y, formula, data, family, coords, list(factors = factors, ...))$fit
}

jsdm_cv <- function(Y = NULL, formula = ~., data = NULL, family = binomial("probit"), factors = NULL, ...,
                    coords = NULL, folds = NULL) {
  refuse_glm_arguments(...names())
  if (inherits(Y, "formula")) {
    return(call_as_glm(sys.call(), parent.frame()))
  }
  if (missing(formula)) {
    environment(formula) <- parent.frame()
  }
  labelled <- length(folds) > 1 || is.data.frame(folds)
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

# The usual . ~ . + x must work for a formula without a left side too.
update.jsdm <- function(object, formula., ..., evaluate = TRUE) { # nolint: object_name_linter. The generic's name.
  call <- match.call()
  call[[1]] <- quote(stats::update.default)
  call$object <- object
  if (!missing(formula.) && length(formula(object)) == 2 && length(as.formula(formula.)) == 3) {
    call$formula. <- as.formula(formula.)[-2]
  }
  eval(call, parent.frame())
}

write_jsdm <- function(object, file) {
  writeBin(object$npz, file)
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
