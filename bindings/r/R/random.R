# A formula's random effects, such as (1 | site/transect).

is_random <- function(expression) {
  while (is.call(expression) && identical(expression[[1]], quote(`(`))) {
    expression <- expression[[2]]
  }
  is.call(expression) && is.name(expression[[1]]) && as.character(expression[[1]]) %in% c("|", "||")
}

variables_of <- function(terms) {
  as.list(attr(terms, "variables"))[-1]
}

# The columns that only group the sites, which a dot does not stand for.
grouping_names <- function(formula) {
  variables <- variables_of(terms(formula, allowDotAsName = TRUE))
  setdiff(unlist(lapply(Filter(is_random, variables), all.vars)), as.character(Filter(is.name, variables)))
}

translate_grouping <- function(expression, data, home) {
  if (is_call_to(expression, c("/", ":"), home)) {
    sides <- lapply(as.list(expression)[-1], translate_grouping, data, home)
    return(list(
      text = paste0(sides[[1]]$text, expression[[1]], sides[[2]]$text),
      groups = c(sides[[1]]$groups, sides[[2]]$groups)
    ))
  }
  if (is_call_to(expression, c("(", "+", "-", "*", "%in%"), home)) {
    refuse("cannot group the sites by ", deparse1(expression), "; write (1 | a) + (1 | b), (1 | a/b) or (1 | a:b)")
  }
  name <- name_of(expression)
  if (is.name(expression) && !has_every_row(as.character(expression), data, home)) {
    refuse("data has no column \"", name, "\" for the random effect; add it", code = "input")
  }
  if (inherits(eval(expression, data, home), c("Date", "POSIXt"))) {
    expression <- call("as.character", expression)
  }
  list(text = backquote(name), groups = setNames(list(expression), name))
}

translate_random <- function(expression, data, home) {
  if (!is.numeric(expression[[2]]) || expression[[2]] != 1) {
    refuse("(", deparse1(expression), ") is no random intercept, and random slopes are not supported; write (1 | ",
      deparse1(expression[[3]]), "), in brackets, and any covariates beside it")
  }
  grouping <- translate_grouping(expression[[3]], data, home)
  list(text = paste0("(1 | ", grouping$text, ")"), groups = grouping$groups)
}

# Without its columns a grouping is left out, and the library then takes each site for a new group.
groups_in <- function(design, data) {
  lacking <- setdiff(design$grouped_by, names(data))
  Filter(function(expression) !any(all.vars(expression) %in% lacking), design$groups)
}

# As lme4 spells it: NULL keeps the fitted groups' effects, and NA or ~0 leaves them out.
apply_re_form <- function(env, form, object) {
  if (is.null(form)) {
    return(env)
  }
  if (!identical(form, NA) && !(inherits(form, "formula") && identical(form[[length(form)]], 0))) {
    refuse("re.form must be NULL, NA or ~0; to leave out one random effect, leave its column out of newdata")
  }
  if (is.null(env) || is.null(object$variances)) {
    return(env)
  }
  design <- object$survey$design
  if (is.null(design) || any(names(design$groups) %in% names(design$recipe))) {
    refuse("re.form needs a fit from jsdm() whose groups are no covariates; give newdata groups that are new")
  }
  as_covariates(env[setdiff(names(env), names(design$groups))], nrow(env))
}
