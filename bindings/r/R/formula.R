# From an R formula to the library's. What the library can work out is left to it, so that the saved model
# predicts from plain columns in any front end. R evaluates the rest, which the library gets as more columns.

transformations <- c("log", "log10", "log2", "log1p", "sqrt")

backquote <- function(names) {
  paste0("`", names, "`")
}

name_of <- function(expression) {
  chartr("`", "'", deparse1(expression, backtick = FALSE))
}

# Whether it calls one of these, as R itself defines them.
is_call_to <- function(expression, functions, home) {
  name <- if (is.call(expression) && is.name(expression[[1]])) as.character(expression[[1]]) else ""
  name %in% functions &&
    identical(get0(name, home, mode = "function"), get(name, asNamespace("stats"), mode = "function"))
}

is_degree <- function(value) {
  is.numeric(value) && value %in% 1:9
}

is_transformed <- function(expression, data, home) {
  if (is_call_to(expression, transformations, home) && length(expression) == 2 && is.null(names(expression))) {
    expression <- expression[[2]]
  }
  is.name(expression) && is.numeric(column <- data[[as.character(expression)]]) && is.null(dim(column))
}

is_power <- function(expression, data, home) {
  is_call_to(expression, "^", home) && is.name(expression[[2]]) && is_transformed(expression[[2]], data, home) &&
    is_degree(expression[[3]])
}

is_native <- function(expression, data, home) {
  # Arguments by name are left to R.
  count <- if (is.null(names(expression))) length(expression) - 1 else 0
  if (is_call_to(expression, "I", home)) {
    is_power(expression[[2]], data, home)
  } else if (is_call_to(expression, "poly", home)) {
    count == 2 && is_transformed(expression[[2]], data, home) && is_degree(expression[[3]])
  } else if (is_call_to(expression, c("scale", "factor", "as.factor", "offset"), home)) {
    count == 1 && is_transformed(expression[[2]], data, home)
  } else {
    is_transformed(expression, data, home)
  }
}

# A variable's columns, which are several for a spline.
as_columns <- function(value, name, sites) {
  if (inherits(value, c("Date", "POSIXt", "difftime"))) {
    value <- as.numeric(value)
  }
  if (!is.atomic(value) || is.complex(value) || is.raw(value) || NROW(value) != sites) {
    refuse(name, " is a ", class(value)[1], " of length ", NROW(value), "; it needs a value for each of the ",
      sites, " rows",
      code = "input"
    )
  }
  if (!is.matrix(value)) {
    return(setNames(list(value), name))
  }
  suffixes <- if (ncol(value) == 1) "" else paste0("[", seq_len(ncol(value)), "]")
  setNames(lapply(seq_len(ncol(value)), function(column) value[, column]), paste0(name, suffixes))
}

# A variable's text in the library's formula, and the expressions that give its columns at any sites.
translate_variable <- function(expression, needs_levels, data, home) {
  if (is_random(expression)) {
    return(translate_random(expression, data, home))
  }
  if (is_native(expression, data, home)) {
    name <- all.vars(expression)
    text <- gsub("([0-9])L\\)$", "\\1)", deparse1(expression, backtick = TRUE))
    return(list(text = text, recipe = setNames(list(as.name(name)), name)))
  }
  is_offset <- is_call_to(expression, "offset", home)
  expression <- if (is_offset) expression[[2]] else expression
  value <- eval(expression, data, home)
  if (is.logical(value) && needs_levels && !is_offset) {
    return(translate_variable(bquote(factor(.(expression), c(FALSE, TRUE))), FALSE, data, home))
  }
  columns <- backquote(names(as_columns(value, name_of(expression), nrow(data))))
  text <- if (length(columns) > 1) paste0("(", paste(columns, collapse = " + "), ")") else columns
  list(
    text = if (is_offset) paste0("offset(", text, ")") else text,
    recipe = setNames(list(makepredictcall(value, expression)), name_of(expression))
  )
}

# Whether it is a dot, with nothing added but random effects.
is_only_dot <- function(expression) {
  if (!is.call(expression) || !identical(expression[[1]], quote(`+`)) || length(expression) != 3) {
    return(identical(expression, quote(.)))
  }
  is_random(expression[[3]]) && is_only_dot(expression[[2]])
}

merge_recipes <- function(translated, part) {
  recipe <- do.call(c, lapply(translated, `[[`, part))
  recipe[!duplicated(names(recipe))]
}

# `candidates` are the columns that a dot stands for.
translate_formula <- function(formula, data, candidates) {
  if (length(candidates) == 0) {
    formula[[2]] <- do.call(substitute, list(formula[[2]], list(. = 1)))
  }
  expanded <- terms(formula, data = data[candidates], simplify = TRUE)
  home <- environment(formula)
  incidence <- attr(expanded, "factors")
  variables <- variables_of(expanded)
  in_terms <- if (length(incidence) > 0) which(rowSums(incidence) > 0)
  used <- seq_along(variables) %in% c(attr(expanded, "offset"), in_terms)
  # To glm() a logical is a factor, which differs from 0 and 1 in an interaction or without an intercept.
  in_interactions <- if (length(incidence) > 0) which(incidence %*% (attr(expanded, "order") > 1) > 0)
  random <- vapply(variables, is_random, NA) & used
  if (any(random[in_interactions])) {
    refuse("a random effect cannot be part of an interaction; add it by itself, as in ~ a * b + (1 | plot)")
  }
  needs_levels <- seq_along(variables) %in% in_interactions | attr(expanded, "intercept") == 0
  translated <- Map(translate_variable, variables[used], needs_levels[used], list(data), list(home))
  texts <- replace(character(length(used)), used, vapply(translated, `[[`, "", "text"))
  parts <- vapply(seq_along(attr(expanded, "term.labels")), function(term) {
    paste(texts[incidence[, term] > 0], collapse = ":")
  }, "")
  parts <- c(attr(expanded, "intercept"), parts, texts[attr(expanded, "offset")])
  recipe <- merge_recipes(translated, "recipe")
  groups <- merge_recipes(translated, "groups")
  # Thousands of names would not fit in a formula.
  is_every_column <- is_only_dot(formula[[2]]) && length(recipe) > 0 && !any(names(groups) %in% names(recipe))
  list(
    formula = formula(expanded),
    text = paste(if (is_every_column) c(".", texts[random]) else parts, collapse = " + "),
    recipe = recipe,
    needed = intersect(unlist(lapply(recipe, all.vars)), names(data)),
    groups = groups,
    grouped_by = Filter(function(name) has_every_row(name, data, home), unlist(lapply(groups, all.vars)))
  )
}

has_every_row <- function(name, data, home) {
  name %in% names(data) || NROW(get0(name, home)) == nrow(data)
}

# Even with no covariate, the table says how many sites there are.
as_covariates <- function(columns, sites) {
  if (length(columns) > 0) list2DF(as.list(columns)) else data.frame(row = seq_len(sites))
}

# The library's table of covariates. With no recipe, as for a model from a file, it has every column.
covariates_at <- function(design, data) {
  if (length(absent <- setdiff(design$needed, names(data))) > 0) {
    refuse("newdata has no column \"", absent[1], "\", which the model uses; add it", code = "input")
  }
  values <- if (is.null(design)) {
    Filter(is.atomic, as.list(data))
  } else {
    recipe <- c(design$recipe, groups_in(design, data))
    lapply(recipe[!duplicated(names(recipe))], eval, data, environment(design$formula))
  }
  as_covariates(do.call(c, unname(Map(as_columns, values, names(values), nrow(data)))), nrow(data))
}
