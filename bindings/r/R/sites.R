# Pairing the rows of a survey's tables. They are paired by position, as in glm(), unless two tables name their
# sites and do so in different orders.

is_text <- function(column) {
  is.character(column) || is.factor(column)
}

is_number <- function(words) {
  !is.na(suppressWarnings(as.numeric(as.character(words))))
}

as_site_names <- function(column) {
  if (is.numeric(column)) sprintf("%.15g", as.double(column)) else as.character(column)
}

has_site_heading <- function(table) {
  grepl("^(site|plot|sample|station|id)[._ ]?(id|name|no)?$", names(table), ignore.case = TRUE)
}

# Distinct words, or the row numbers that write.csv() left. A column of numbers with a slip of the pen is neither.
only_labels_rows <- function(table) {
  vapply(seq_along(table), function(index) {
    column <- table[[index]]
    if (is_text(column)) {
      !anyDuplicated(column) && mean(is_number(column)) < 0.5
    } else {
      index == 1 && names(table)[1] %in% c("X", "...1") && is.numeric(column) && !anyDuplicated(column) &&
        isTRUE(all(column == round(column)))
    }
  }, NA)
}

own_row_names <- function(table) {
  if (!is.data.frame(table) || .row_names_info(table) > 0) rownames(table)
}

as_frame <- function(table, name) {
  if (!is.list(table) && length(dim(table)) != 2) {
    refuse(name, " must be a data frame, not a ", class(table)[1])
  }
  as.data.frame(table, optional = is.list(table))
}

# The responses as a matrix, and the names of their sites with the heading of the column that held those.
split_responses <- function(responses, name = "Y") {
  found <- list(sites = own_row_names(responses))
  if (is.data.frame(responses)) {
    headed <- has_site_heading(responses)
    naming <- headed | only_labels_rows(responses)
    if (any(words <- vapply(responses, is_text, NA) & !naming)) {
      refuse(name, "'s column \"", names(responses)[words][1], "\" holds text; make it numeric if it is a species, ",
        "and otherwise leave it out",
        code = "input"
      )
    }
    if (any(naming)) {
      column <- c(which(headed), which(naming))[1]
      found <- list(sites = as_site_names(responses[[column]]), heading = names(responses)[column])
    }
    responses <- responses[!naming]
  }
  found$values <- as.matrix(responses)
  if (!is.numeric(found$values) && !is.logical(found$values)) {
    refuse(name, " must hold numbers, with a row for each site and a column for each species", code = "input")
  }
  found
}

# The column of `table` that names the sites of `responses`, if any.
site_column_in <- function(table, responses) {
  alike <- tolower(names(table)) %in% tolower(setdiff(responses$heading, c("X", "...1")))
  if (any(alike)) {
    return(names(table)[alike][1])
  }
  if (!is.null(responses$sites)) {
    candidates <- names(table)[has_site_heading(table) | only_labels_rows(table)]
    Find(function(name) all(responses$sites %in% as_site_names(table[[name]])), candidates)
  }
}

# Numbers among row names may be sites, or be left over from a sort or a merge.
check_unambiguous <- function(table, responses, column, name) {
  are_row_numbers <- is.null(responses$heading) && all(is_number(responses$sites))
  theirs <- own_row_names(table)
  if (if (is.null(column)) all(is_number(theirs)) else are_row_numbers && identical(theirs, responses$sites)) {
    refuse("the species' table and ", name, " number their rows differently, and those numbers may be sites or be ",
      "left over from a sort; give each a column called site, or if the rows are in the same order, remove their ",
      "row names and any such column",
      code = "input"
    )
  }
}

# For each site of `responses`, its row in `table`.
rows_in <- function(table, responses, name) {
  column <- site_column_in(table, responses)
  sites <- if (is.null(column)) own_row_names(table) else as_site_names(table[[column]])
  if (is.null(sites) || is.null(responses$sites) || identical(sites, responses$sites)) {
    if (nrow(table) != nrow(responses$values)) {
      refuse(name, " has ", nrow(table), " rows for ", nrow(responses$values), " sites; give it one for each",
        code = "input"
      )
    }
    return(seq_len(nrow(table)))
  }
  check_unambiguous(table, responses, column, name)
  rows <- match(responses$sites, sites)
  if (anyNA(rows) || anyDuplicated(sites)) {
    fault <- if (anyNA(rows)) c("lacks", responses$sites[is.na(rows)]) else c("repeats", sites[duplicated(sites)])
    refuse(name, " ", fault[1], " the site \"", fault[2], "\"; correct the names, and check that the species' ",
      "table has a row for each site",
      code = "input"
    )
  }
  rows
}

# Something with a value for each site, but no names for them, could be in the order of either table.
check_one_order <- function(rows, name) {
  if (!identical(rows, seq_along(rows))) {
    refuse("data lists the sites in another order than Y, so the order of ", name, " is unclear; make it a column ",
      "of data, and name that in a formula",
      code = "input"
    )
  }
}

covariate_names <- function(data, left_out) {
  names_sites <- only_labels_rows(data) | has_site_heading(data) & !vapply(data, anyDuplicated, 0)
  setdiff(names(data)[!names_sites], left_out)
}

# The coordinates of the sites of `responses`, which are those `rows` of `data`.
coordinates_at <- function(coords, data, rows, responses) {
  if (inherits(coords, "formula")) {
    return(columns_named(coords, data, "coords")[rows, , drop = FALSE])
  }
  if (!is.null(coords)) {
    places <- as_frame(coords, "coords")
    column <- site_column_in(places, responses)
    if (is.null(column) && is.null(own_row_names(places))) {
      check_one_order(rows, "coords")
    }
    places[rows_in(places, responses, "coords"), covariate_names(places, column), drop = FALSE]
  }
}

columns_named <- function(formula, data, name) {
  if (length(absent <- setdiff(all.vars(formula), names(data))) > 0) {
    refuse("the data has no column \"", absent[1], "\", which ", name, " names; add it", code = "input")
  }
  model.frame(formula, data, na.action = na.pass)
}

fold_labels <- function(folds, data, rows) {
  if (inherits(folds, "formula")) {
    return(interaction(columns_named(folds, data, "folds"), drop = TRUE)[rows])
  }
  check_one_order(rows, "folds")
  folds <- if (is.data.frame(folds)) interaction(folds, drop = TRUE) else folds
  if (length(folds) != length(rows)) {
    refuse("folds has ", length(folds), " labels for ", length(rows), " sites; give one for each", code = "input")
  }
  folds
}
