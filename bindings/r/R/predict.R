# A fit at its own sites or at new ones.

survey_of <- function(object) {
  if (is.null(object$survey)) {
    refuse("this model was read from a file, which does not hold its data; it can predict and simulate at ",
      "newdata. To keep a whole fit, use saveRDS()")
  }
  object$survey
}

run_on_model <- function(command, object, inputs, ...) {
  options <- list(...)
  inherited <- object$device[setdiff(names(object$device), names(options))]
  run_job(command, c(list(model = object$npz), inputs), c(options, inherited, by_position))
}

sites_for <- function(object, newdata, coords) {
  if (is.null(newdata) && is.null(coords)) {
    survey <- survey_of(object)
    return(list(inputs = survey$inputs[c("env", "coords")], sites = survey$sites))
  }
  design <- object$survey$design
  newdata <- as_frame(if (is.null(newdata)) coords else newdata, "newdata")
  needed <- newdata[intersect(design$needed, names(newdata))]
  # Some functions, such as ns(), refuse a column that is missing throughout, as a raster's may be.
  if (nrow(newdata) == 0 || any(vapply(needed, function(column) all(is.na(column)), NA))) {
    return(list(sites = rownames(newdata)))
  }
  own <- list(values = newdata, sites = own_row_names(newdata))
  if (any(headed <- has_site_heading(newdata))) {
    own[c("sites", "heading")] <- list(as_site_names(newdata[[which(headed)[1]]]), names(newdata)[headed][1])
  }
  places <- coordinates_at(if (is.null(coords)) design$coords else coords, newdata, seq_len(nrow(newdata)), own)
  list(inputs = list(env = covariates_at(design, newdata), coords = places), sites = rownames(newdata))
}

for_each_file <- function(files, read) {
  if (length(files) > 1) lapply(files, read) else read(files)
}

# In R a missing covariate gives a missing result without comment, and a raster has many.
per_site <- function(command, files, object, at, ...) {
  if (is.null(at$inputs$env)) {
    species <- rownames(object$coefficients)
    unknown <- matrix(NA_real_, length(at$sites), length(species), dimnames = list(at$sites, species))
    return(for_each_file(files, function(file) unknown))
  }
  results <- withCallingHandlers(
    run_on_model(command, object, at$inputs, ...),
    gridfold_missing_covariates = function(warning) invokeRestart("muffleWarning")
  )
  for_each_file(files, function(file) at_all_sites(as_matrix(results$files[[file]]), at$sites))
}

predict.jsdm <- function(object, newdata = NULL, type = c("response", "link"), ..., coords = NULL,
                         given = NULL, interval = NULL, re.form = NULL) { # nolint: object_name_linter. lme4's name.
  if ("data" %in% ...names()) {
    refuse("predict has no argument data; call it newdata")
  }
  if (!is.null(interval) && !(is.numeric(interval) && isTRUE(interval > 0 & interval < 1))) {
    refuse("interval must be a level between 0 and 1, as in interval = 0.9")
  }
  at <- sites_for(object, newdata, coords)
  at$inputs$env <- apply_re_form(at$inputs$env, re.form, object)
  if (!is.null(given)) {
    given <- split_responses(given, "given")
    sites <- if (is.null(newdata)) data.frame(site = at$sites) else as_frame(newdata, "newdata")
    rows <- rows_in(sites, given, "newdata")
    at$inputs$given <- given$values[match(seq_along(at$sites), rows), , drop = FALSE]
  }
  files <- c(fit = "predictions.csv", if (!is.null(interval)) c(low = "low.csv", high = "high.csv"))
  per_site("sdm predict", files, object, at, scale = match.arg(type), interval = interval, ...)
}

fitted.jsdm <- function(object, ...) {
  predict(object, type = "response", ...)
}

residuals.jsdm <- function(object, type = c("response", "quantile"), ...) {
  at <- sites_for(object, NULL, NULL)
  if (match.arg(type) == "quantile") {
    at$inputs$species <- survey_of(object)$inputs$species
    return(per_site("sdm explain", "quantile_residuals.csv", object, at, anova = FALSE, ...))
  }
  at$inputs$observed <- survey_of(object)$inputs$species
  per_site("sdm predict", "residuals.csv", object, at, ...)
}

simulate.jsdm <- function(object, nsim = 1, seed = NULL, newdata = NULL, ..., coords = NULL) {
  at <- sites_for(object, newdata, coords)
  first <- if (is.null(seed)) sample.int(.Machine$integer.max, 1) else seed
  draws <- lapply(seq_len(nsim) - 1, function(draw) {
    per_site("sdm simulate", "species.csv", object, at, seed = first + draw * 2^31, ...) # beyond any other seed
  })
  structure(
    setNames(draws, sprintf("sim_%d", seq_len(nsim))),
    class = "data.frame", row.names = make.unique(at$sites), seed = first
  )
}
