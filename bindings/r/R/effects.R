# A fit's random effects and trait effects.

# One of the tables that each part of a hurdle model has.
table_of <- function(object, name, amounts) {
  if (amounts && is.null(object$amounts)) {
    refuse("only a hurdle model has a part for amounts; leave amounts out")
  }
  (if (amounts) object$amounts else object)[[name]]
}

random_table <- function(object, name, amounts) {
  table <- table_of(object, name, amounts)
  if (is.null(table)) {
    refuse("the model has no random effects; add one such as (1 | plot) to its formula")
  }
  table
}

# A long table's values, in the order in which their rows and columns first appear.
spread <- function(values, rows, columns) {
  wide <- matrix(NA_real_, length(unique(rows)), length(unique(columns)),
    dimnames = list(unique(rows), unique(columns))
  )
  replace(wide, cbind(match(rows, unique(rows)), match(columns, unique(columns))), values)
}

trait_effects <- function(object, amounts = FALSE) {
  table <- table_of(object, "trait_effects", amounts)
  if (is.null(table)) {
    refuse("the model has no traits; give a table of them as traits = ")
  }
  table
}

group_effects <- function(object, amounts = FALSE, ...) {
  table <- random_table(object, "random_effects", amounts)
  lapply(split(table, factor(table$term, unique(table$term))), function(rows) {
    spread(rows$effect, as_site_names(rows$group), rows$species)
  })
}

group_variances <- function(x, sigma = 1, amounts = FALSE, ...) {
  table <- random_table(x, "variances", amounts)
  data.frame(table[c("species", "term")], variance = table$sd^2, sd = table$sd)
}

# These three names are nlme's generics, which lme4 and glmmTMB share. NAMESPACE registers our methods with those, and
# ours hand any other model on, so the order in which the packages are attached does not matter.
method_for <- function(object, ours, generic) {
  if (inherits(object, "jsdm")) ours else getExportedValue("nlme", generic)
}

fixef <- function(object, ...) {
  method_for(object, coef.jsdm, "fixef")(object, ...)
}

ranef <- function(object, ...) {
  method_for(object, group_effects, "ranef")(object, ...)
}

VarCorr <- function(x, ...) { # nolint: object_name_linter. The generic's name.
  method_for(x, group_variances, "VarCorr")(x, ...)
}
