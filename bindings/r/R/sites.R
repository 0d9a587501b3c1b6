# Pairing the rows of a survey's tables. They are paired by position, as in glm(), unless two tables name their
# sites and do so in different orders.

site_heading <- "^(site|plot|sample|station|id)[._ ]?(id|name|no)?$"

is_text <- function(column) {
  is.character(column) || is.factor(column)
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
  if (is.data.frame(responses)) {
    sites <- own_row_names(responses)
    naming <- vapply(responses, is_text, NA) | grepl(site_heading, names(responses), ignore.case = TRUE)
    if (sum(naming) > 1) {
      refuse(name, " has the columns ", toString(dQuote(names(responses)[naming], FALSE)), ", which are no ",
        "species; keep at most the one that names the sites, and make any counts among them numeric",
        code = "input"
      )
    }
    if (any(naming)) {
      return(list(
        values = as.matrix(responses[!naming]), sites = as_site_names(responses[[which(naming)]], name),
        heading = names(responses)[naming]
      ))
    }
    responses <- as.matrix(responses)
  } else {
    responses <- as.matrix(responses)
    sites <- rownames(responses)
  }
  if (!is.numeric(responses) && !is.logical(responses)) {
    refuse(name, " must hold numbers, with a row for each site and a column for each species", code = "input")
  }
  list(values = responses, sites = sites)
}

as_site_names <- function(column, name) {
  words <- if (is.numeric(column)) sprintf("%.15g", as.double(column)) else as.character(column)
  # A species with one slip of the pen must not pass for the sites' names.
  numbers <- !is.na(suppressWarnings(as.numeric(words)))
  if (is_text(column) && anyDuplicated(words) && mean(numbers) > 0.5 && !all(numbers | is.na(words))) {
    row <- which(!numbers & !is.na(words))[1]
    refuse(name, ", row ", row, ": \"", words[row], "\" stands among numbers; correct it", code = "input")
  }
  words
}

# The column of `table` that names the sites of `responses`, if any.
site_column_in <- function(table, responses) {
  if (isTRUE(responses$heading %in% names(table))) {
    return(responses$heading)
  }
  if (!is.null(responses$sites)) {
    holds_them <- function(column) is_text(column) && all(responses$sites %in% column)
    Find(function(name) holds_them(table[[name]]), names(table))
  }
}

# For each site of `responses`, its row in `table`.
rows_in <- function(table, responses, name) {
  column <- site_column_in(table, responses)
  sites <- if (is.null(column)) own_row_names(table) else as_site_names(table[[column]], name)
  if (is.null(sites) || is.null(responses$sites) || identical(sites, responses$sites)) {
    if (nrow(table) != nrow(responses$values)) {
      refuse(name, " has ", nrow(table), " rows for ", nrow(responses$values), " sites; give it one for each",
        code = "input"
      )
    }
    return(seq_len(nrow(table)))
  }
  rows <- match(responses$sites, sites)
  if (anyNA(rows) || anyDuplicated(sites)) {
    fault <- if (anyNA(rows)) c("lacks", responses$sites[is.na(rows)]) else c("repeats", sites[duplicated(sites)])
    refuse(name, " ", fault[1], " the site \"", fault[2], "\"; correct the names, or remove them from the ",
      "species' table to pair the rows by position",
      code = "input"
    )
  }
  rows
}

# Distinct words name sites, and are no covariate.
covariate_names <- function(data, left_out) {
  names_sites <- vapply(data, function(column) is_text(column) && !anyDuplicated(column), NA)
  setdiff(names(data)[!names_sites], left_out)
}
