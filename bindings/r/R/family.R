# From R's family objects, and glmmTMB's, to the library's options.

family_names <- c(Gamma = "gamma", nbinom2 = "nbinom", betabinomial = "beta-binomial")
only_links <- c(poisson = "log", nbinom = "log", zinb = "log", gamma = "log", beta = "logit", gaussian = "identity")

family_options <- function(family) {
  # R's own gamma() and beta() are no families.
  if (is.function(family) && !identical(family, gamma) && !identical(family, beta)) {
    family <- family()
  }
  if (is.character(family)) {
    return(list(family = family))
  }
  if (!inherits(family, "family")) {
    refuse("family must be like binomial(\"probit\") or poisson(), or a name in quotes, such as \"hurdle-beta\"")
  }
  name <- if (family$family %in% names(family_names)) family_names[[family$family]] else family$family
  fixed <- only_links[name]
  if (!is.na(fixed) && family$link != fixed) {
    refuse("the ", family$family, " family has only the ", fixed, " link; write family = \"", name, "\"")
  }
  list(family = name, link = if (is.na(fixed)) family$link)
}

# A number, or the name of the column that holds one for each site.
trials_option <- function(size) {
  if (inherits(size, "formula") && length(size) == 2 && is.name(size[[2]])) {
    return(as.character(size[[2]]))
  }
  if (!is.null(size) && (!is.atomic(size) || length(size) != 1)) {
    refuse("binomial_size must be one number or a column of data, as in binomial_size = ~ trials")
  }
  size
}
