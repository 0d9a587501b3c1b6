# The options, as the library describes them.

# R has its own ways to give and to read tables, and to draw.
groups_left_out <- c("Tables", "Traits and phylogeny", "Reading tables", "From a fit", "Its sites")
options_left_out <- c(
  "plots", "family", "formula", "offset", "link", "given", "observed", "scale", "trait_formula", "binomial_size",
  "interval"
)

gridfold_options <- function(command = c("cv", "fit", "predict", "explain", "simulate")) {
  job <- .Call(C_job_create, paste("sdm", match.arg(command)))
  on.exit(stop_job(job))
  fields <- .Call(C_job_options, job)
  found <- data.frame(
    name = chartr("-", "_", fields[1, ]), group = fields[2, ],
    default = sub("^no$", "FALSE", sub("^yes$", "TRUE", fields[3, ])), choices = fields[4, ],
    tunable = as.logical(fields[6, ]), help = fields[5, ]
  )
  flags <- gregexpr("--[a-z0-9-]+", found$help)
  regmatches(found$help, flags) <- lapply(regmatches(found$help, flags), function(flag) {
    chartr("-", "_", substring(flag, 3))
  })
  found <- found[!found$group %in% groups_left_out & !found$name %in% options_left_out, ]
  rownames(found) <- NULL
  found
}

# For the help pages, as the package is built.
options_rd <- function(command) {
  found <- gridfold_options(command)
  escape <- function(text) gsub("([\\\\%{}])", "\\\\\\1", text)
  words <- paste0(
    toupper(substring(found$help, 1, 1)), substring(found$help, 2), ".",
    ifelse(is.na(found$choices), "", paste0(" One of ", gsub("|", ", ", found$choices, fixed = TRUE), ".")),
    ifelse(is.na(found$default), "", paste0(" By default ", found$default, ".")),
    ifelse(found$tunable, " Tunable.", "")
  )
  paste0("\\describe{", paste0("\\item{\\code{", found$name, "}}{", escape(words), "}", collapse = "\n"), "}")
}
