# Running one of the library's commands.

state <- new.env()
# Cancelled jobs that were inside a driver's compiler, which cannot be stopped. They keep their inputs.
state$stopping <- list()

poll_seconds <- 0.05
grace_seconds <- 0.3

condition <- function(kind, message, code, option = NA_character_) {
  structure(
    class = c(paste0("gridfold_", c(chartr("-", "_", code), kind)), kind, "condition"),
    list(message = message, call = NULL, code = code, option = option)
  )
}

refuse <- function(..., code = "argument") {
  stop(condition("error", paste0(...), code))
}

# The shortest text that reads back exactly, whatever the option OutDec says.
spell_number <- function(number) {
  texts <- sprintf("%.*g", 15:17, number)
  texts[match(TRUE, as.numeric(texts) == number, nomatch = 3)]
}

spell_value <- function(value) {
  if (is.logical(value)) {
    if (value) "yes" else "no"
  } else if (is.numeric(value)) {
    spell_number(as.double(value))
  } else {
    as.character(value)
  }
}

spell_option <- function(name, value) {
  if (inherits(value, "formula")) {
    return(deparse1(value))
  }
  if (!is.atomic(value) && !(is.list(value) && all(lengths(value) == 1)) || anyNA(value)) {
    refuse(name, " takes numbers, texts, TRUE or FALSE, and no NA; gridfold_options() lists the options")
  }
  words <- vapply(as.list(value), spell_value, "")
  paste(if (name == "out") path.expand(words) else words, collapse = ",")
}

# The same memory, unless the library would misread it.
as_readable <- function(values) {
  if (is.factor(values)) {
    levels(values) <- enc2utf8(levels(values))
  } else if (is.character(values)) {
    values <- enc2utf8(values)
  } else if (!is.double(values) && anyNA(values)) {
    storage.mode(values) <- "double"
  }
  if (!is.null(colnames(values)) && !all(validUTF8(colnames(values)))) {
    colnames(values) <- enc2utf8(colnames(values))
  }
  values
}

add_input <- function(job, input, value) {
  if (is.raw(value)) {
    .Call(C_job_add_bytes, job, input, value)
  } else if (is.matrix(value)) {
    .Call(C_job_add_array, job, input, NULL, as_readable(value))
  } else {
    for (index in seq_along(value)) {
      .Call(C_job_add_array, job, input, names(value)[index], as_readable(value[[index]]))
    }
  }
}

is_watched <- function() {
  getOption("gridfold.progress", interactive() || isatty(stderr()) || isTRUE(getOption("jupyter.in_kernel")))
}

# With spaces, since a notebook does not know a terminal's code for clearing a line.
new_bar <- function() {
  width <- 0
  function(text = "") {
    if (is_watched() && (nzchar(text) || width > 0)) {
      padded <- paste0("\r", formatC(text, width = -width), if (!nzchar(text)) "\r")
      cat(padded, file = if (isTRUE(getOption("jupyter.in_kernel"))) stdout() else stderr())
      width <<- nchar(text)
    }
  }
}

event_condition <- function(event) {
  message <- event[["message"]]
  if (grepl("forked", message, fixed = TRUE) && event[["code"]] == "device") {
    message <- paste0(message, ". In R, use parallel::makeCluster() in place of mclapply()")
  }
  condition(event[["kind"]], message, event[["code"]], event[["option"]])
}

follow <- function(job) {
  show_bar <- new_bar()
  on.exit(show_bar())
  while (!is.null(event <- .Call(C_job_next, job, poll_seconds))) {
    kind <- event[["kind"]]
    if (kind == "progress" && nzchar(event[["message"]])) {
      show_bar(event[["message"]])
    } else if (kind %in% c("note", "warning", "error")) {
      show_bar()
      switch(kind,
        note = if (is_watched()) message(event[["message"]]),
        warning = warning(event_condition(event)),
        error = stop(event_condition(event))
      )
    }
  }
}

stop_job <- function(job) {
  still_runs <- function(each, seconds) !.Call(C_job_stop, each, seconds)
  state$stopping <- c(
    Filter(function(each) still_runs(each, 0), state$stopping),
    if (still_runs(job, grace_seconds)) list(job)
  )
}

# Each input is a file's bytes, a matrix or a list of columns. Returns the summary, the report and the files.
run_job <- function(command, inputs = list(), options = list()) {
  if (length(options) > 0 && (is.null(names(options)) || !all(nzchar(names(options))))) {
    refuse("every option needs its name, as in max_epochs = 500; ?gridfold_options lists them")
  }
  job <- .Call(C_job_create, command)
  on.exit(stop_job(job))
  for (index in which(!vapply(options, is.null, NA))) {
    name <- names(options)[index]
    .Call(C_job_set, job, chartr("_", "-", name), spell_option(name, options[[index]]))
  }
  for (input in names(inputs)) {
    add_input(job, input, inputs[[input]])
  }
  .Call(C_job_start, job)
  follow(job)
  .Call(C_job_results, job)
}

bytes_of <- function(file) {
  if (!file.exists(file) || dir.exists(file)) {
    refuse("there is no file ", file, code = "input")
  }
  readBin(file, "raw", file.size(file))
}

# A table whose first column names its rows.
as_matrix <- function(columns) {
  if (!is.null(columns)) {
    matrix(
      as.double(unlist(columns[-1], use.names = FALSE)), length(columns[[1]]),
      dimnames = list(columns[[1]], names(columns)[-1])
    )
  }
}

as_table <- function(columns) {
  if (!is.null(columns)) list2DF(columns)
}
