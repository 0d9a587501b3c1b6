# Fitting.

by_position <- list(site_column = "none", plots = FALSE)
device_options <- c("device", "kernels", "memory_limit", "quiet")

# A column of trials travels with the covariates.
add_trials <- function(design, trials, data) {
  for (name in trials) {
    columns_named(reformulate(backquote(name)), data, "binomial_size")
    design$recipe[[name]] <- as.name(name)
    design$needed <- union(design$needed, name)
  }
  design
}

# The tables as the library takes them, with their rows paired, and how to make the covariates of new sites.
prepare_survey <- function(responses, formula, data, coords, folds, groups, trials) {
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
  left_out <- c(left_out, groups, trials, grouping_names(formula))
  left_out <- c(left_out, colnames(responses$values), site_column_in(data, responses))
  design <- translate_formula(formula, data, covariate_names(data, left_out))
  for (name in setdiff(unlist(lapply(c(design$recipe, design$groups), all.vars)), names(data))) {
    if (has_every_row(name, data, environment(formula))) check_one_order(rows, name)
  }
  design <- add_trials(design, trials, data)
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

# The tables that each part of a hurdle model has.
part_of <- function(files, prefix = "") {
  file <- function(name) files[[paste0(prefix, name, ".csv")]]
  tables <- c("variances", "random_effects", "trait_effects")
  c(list(coefficients = as_matrix(file("coefficients"))), lapply(lapply(setNames(nm = tables), file), as_table))
}

new_jsdm <- function(results, model, options) {
  files <- results$files
  structure(class = "jsdm", c(part_of(files), list(
    amounts = if (!is.null(files$amount_coefficients.csv)) part_of(files, "amount_"),
    loadings = as_matrix(files$loadings.csv),
    correlations = as_matrix(files$correlations.csv),
    dispersions = drop(as_matrix(files$dispersions.csv)),
    thresholds = as_matrix(files$thresholds.csv),
    zero_inflation = drop(as_matrix(files$zero_inflation.csv)),
    history = as_table(files$history.csv),
    summary = results$summary,
    report = results$report,
    npz = model,
    device = options[intersect(names(options), device_options)],
    cache = new.env(parent = emptyenv())
  )))
}

fit_survey <- function(command, call, responses, formula, data, family, coords, traits, phylogeny, options,
                       folds = NULL) {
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
  options$binomial_size <- trials_option(options[["binomial_size"]])
  trials <- Filter(Negate(is_number), options[["binomial_size"]])
  survey <- prepare_survey(responses, formula, data, coords, folds, groups, trials)
  traits <- translate_traits(traits, options[["trait_formula"]])
  options$trait_formula <- traits$text
  inputs <- c(survey$inputs, survey$folds, list(traits = traits$table, phylogeny = as_newick(phylogeny)))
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
                 coords = NULL, traits = NULL, trait_formula = NULL, phylogeny = NULL, binomial_size = NULL) {
  refuse_glm_arguments(...names())
  if (inherits(Y, "formula")) {
    return(call_as_glm(sys.call(), parent.frame()))
  }
  if (missing(formula)) {
    environment(formula) <- parent.frame()
  }
  options <- list(factors = factors, trait_formula = trait_formula, binomial_size = binomial_size, ...)
  fit_survey("sdm fit", match.call(), Y, formula, data, family, coords, traits, phylogeny, options)$fit
}

jsdm_cv <- function(Y = NULL, formula = ~., data = NULL, family = binomial("probit"), factors = NULL, ...,
                    coords = NULL, folds = NULL, traits = NULL, trait_formula = NULL, phylogeny = NULL,
                    binomial_size = NULL) {
  refuse_glm_arguments(...names())
  if (inherits(Y, "formula")) {
    return(call_as_glm(sys.call(), parent.frame()))
  }
  if (missing(formula)) {
    environment(formula) <- parent.frame()
  }
  labelled <- length(folds) > 1 || is.data.frame(folds)
  options <- list(
    factors = factors, trait_formula = trait_formula, binomial_size = binomial_size, folds = if (!labelled) folds, ...
  )
  found <- fit_survey(
    "sdm cv", match.call(), Y, formula, data, family, coords, traits, phylogeny, options, if (labelled) folds
  )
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
  model <- bytes_of(file)
  new_jsdm(run_job("sdm export", list(model = model), list(plots = FALSE, ...)), model, list(...))
}

simulate_community <- function(sites = NULL, species = NULL, ...) {
  files <- run_job("sdm simulate", options = list(sites = sites, species = species, plots = FALSE, ...))$files
  frame <- function(columns) if (!is.null(columns)) data.frame(columns, row.names = 1, check.names = FALSE)
  Filter(Negate(is.null), list(
    Y = as_matrix(files$species.csv),
    data = frame(files$env.csv),
    coords = as_matrix(files$coords.csv),
    coefficients = as_matrix(files$true_coefficients.csv),
    loadings = as_matrix(files$true_loadings.csv),
    traits = frame(files$traits.csv),
    trait_effects = as_matrix(files$true_trait_effects.csv),
    phylogeny = if (!is.null(files$tree.nwk)) trimws(rawToChar(files$tree.nwk))
  ))
}
