# What is known of the species: their traits and their phylogeny. The library joins both by name.

# The names of the rows, and the heading of the column that held them.
species_in <- function(traits) {
  own <- own_row_names(traits)
  columns <- names(traits)[tolower(names(traits)) == "species"]
  # Numbers among row names may be left over from a sort.
  if (length(columns) == 0 && all(is_number(own))) {
    columns <- names(traits)[only_labels_rows(traits) & vapply(traits, is_text, NA)]
  }
  if (length(columns) > 0) {
    return(list(names = as_site_names(traits[[columns[1]]]), heading = columns[1]))
  }
  if (is.null(own)) {
    refuse("traits does not name its rows; give it the species as row names, or in a column called species",
      code = "input"
    )
  }
  list(names = own)
}

# The table as the library takes it, and the formula that goes with it.
translate_traits <- function(traits, formula) {
  if (is.null(traits)) {
    return(list(text = formula))
  }
  formula <- if (is.null(formula)) ~. else formula
  if (!inherits(formula, "formula") || length(formula) != 2) {
    refuse("trait_formula must be like ~ log(height) + growth_form")
  }
  traits <- as_frame(traits, "traits")
  if (any(vapply(variables_of(terms(formula, allowDotAsName = TRUE)), is_random, NA))) {
    refuse("trait_formula takes no random effects; give the species' relations as phylogeny")
  }
  for (name in setdiff(all.vars(formula), c(".", names(traits)))) {
    if (!exists(name, environment(formula))) {
      refuse("traits has no column \"", name, "\", which trait_formula names; add it", code = "input")
    }
  }
  species <- species_in(traits)
  design <- translate_formula(formula, traits, covariate_names(traits, species$heading))
  list(table = c(list(species = species$names), covariates_at(design, traits)), text = design$text)
}

# From ape's table of edges, without recursion, since a tree may be thousands of nodes deep.
phylo_as_newick <- function(tree) {
  if (is.null(tree$edge.length) || anyNA(tree$edge.length)) {
    refuse("phylogeny lacks branch lengths; add them, as ape::compute.brlen() does", code = "input")
  }
  tips <- length(tree$tip.label)
  nodes <- max(tree$edge)
  children <- split(tree$edge[, 2], factor(tree$edge[, 1], seq_len(nodes)))
  ends <- c(paste0("'", gsub("'", "''", tree$tip.label, fixed = TRUE), "'"), rep(")", nodes - tips))
  ends[tree$edge[, 2]] <- sprintf("%s:%.17g", ends[tree$edge[, 2]], as.double(tree$edge.length))
  commas <- replace(character(nodes), tree$edge[duplicated(tree$edge[, 1]), 2], ",")
  words <- character(2 * nodes)
  # A node that is negative on the stack has had its children written.
  stack <- c(tips + 1, numeric(nodes))
  top <- 1
  for (step in seq_len(2 * nodes - tips)) {
    node <- stack[top]
    if (node > tips) {
      words[step] <- paste0(commas[node], "(")
      stack[top + 0:length(children[[node]])] <- c(-node, rev(children[[node]]))
      top <- top + length(children[[node]])
    } else {
      words[step] <- if (node < 0) ends[-node] else paste0(commas[node], ends[node])
      top <- top - 1
    }
  }
  paste0(c(words, ";"), collapse = "")
}

# The bytes of a Newick file.
as_newick <- function(phylogeny) {
  if (is.null(phylogeny)) {
    return(NULL)
  }
  if (inherits(phylogeny, "phylo")) {
    return(charToRaw(enc2utf8(phylo_as_newick(phylogeny))))
  }
  if (!is.character(phylogeny)) {
    refuse("phylogeny must be one tree: a phylo object, Newick text or a path, not a ", class(phylogeny)[1])
  }
  text <- paste(phylogeny, collapse = "\n")
  if (grepl("^\\s*\\(.*:|;\\s*$", text)) {
    return(charToRaw(enc2utf8(text)))
  }
  bytes_of(text)
}
