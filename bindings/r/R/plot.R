# Figures, in base graphics.

# Room for these labels, in lines of a margin.
margin_for <- function(labels, size) {
  1.5 + min(size * max(strwidth(labels, "inches")), min(par("fin")) / 3) / par("csi")
}

label_size <- function(count) {
  min(1, 30 / count)
}

plot_associations <- function(x, ...) {
  correlations <- associations(x)
  count <- nrow(correlations)
  order <- if (count > 2) hclust(as.dist(1 - correlations), "average")$order else seq_len(count)
  shown <- correlations[order, rev(order), drop = FALSE]
  shown[cbind(seq_len(count), rev(seq_len(count)))] <- NA
  limit <- max(abs(shown), 0.1, na.rm = TRUE)
  colours <- grDevices::hcl.colors(51, "Blue-Red 3")
  size <- label_size(count)
  previous <- par(mar = c(rep(margin_for(rownames(shown), size), 2), 3, 5), pty = "s")
  on.exit(par(previous))
  edges <- 0:count + 0.5
  draw(image, list(
    x = edges, y = edges, z = shown, zlim = c(-limit, limit), col = colours, axes = FALSE, xlab = "", ylab = "",
    main = "Associations"
  ), ...)
  axis(1, seq_len(count), rownames(shown), las = 2, tick = FALSE, cex.axis = size)
  axis(2, seq_len(count), colnames(shown), las = 1, tick = FALSE, cex.axis = size)
  box()
  steps <- c(51, 38, 26, 14, 1)
  legend(count + 0.5, count + 0.5, sprintf("%+.2f", limit * (steps - 26) / 25),
    fill = colours[steps], xpd = TRUE, bty = "n", cex = 0.8
  )
}

plot_coefficients <- function(x, terms, ...) {
  estimates <- estimates_of(x)
  terms <- if (is.null(terms)) setdiff(estimates$term, "(Intercept)") else terms
  terms <- if (length(terms) == 0) "(Intercept)" else terms
  if (length(unknown <- setdiff(terms, estimates$term)) > 0) {
    refuse("the model has no term \"", unknown[1], "\"; coef() shows them")
  }
  species <- unique(estimates$species)
  size <- label_size(length(species))
  previous <- par(mfrow = c(1, min(length(terms), 4)), mar = c(4, 0.5, 3, 0.5))
  on.exit(par(previous))
  previous <- c(par(oma = c(0, 1 + size * max(nchar(species)) / 2, 0, 0)), previous)
  for (index in seq_along(terms)) {
    rows <- estimates[estimates$term == terms[index], ]
    height <- rev(seq_along(species))
    clear <- !is.na(rows$p) & (rows$low > 0 | rows$high < 0)
    draw(plot, list(
      x = rows$estimate, y = height, xlim = range(0, rows$estimate, rows$low, rows$high, finite = TRUE),
      pch = ifelse(clear, 19, 1), yaxt = "n", xlab = "Estimate and 95% interval", ylab = "", main = terms[index]
    ), ...)
    segments(rows$low, height, rows$high, height)
    abline(v = 0, lty = 2, col = "grey50")
    if (index %% 4 == 1) {
      axis(2, height, species, las = 1, tick = FALSE, cex.axis = size)
    }
  }
}

plot_scores <- function(x, ...) {
  if (is.null(x$scores)) {
    refuse("only a fit from jsdm_cv() has scores")
  }
  tuned <- x$scores[intersect(names(x$scores), chartr("_", "-", gridfold_options("cv")$name))]
  labels <- if (ncol(tuned) > 0) do.call(paste, c(unname(tuned), sep = ", ")) else rep("", nrow(x$scores))
  by_setting <- split(x$scores$test, factor(labels, unique(labels)))
  draw(stripchart, list(
    x = by_setting, vertical = TRUE, pch = 1, col = "grey50", xlab = toString(names(tuned)),
    ylab = "Held-out negative log-likelihood per site", main = "Each fold, and their mean"
  ), ...)
  lines(vapply(by_setting, mean, 0, na.rm = TRUE), type = "b", pch = 19)
}

# The caller's graphical parameters take the place of ours.
draw <- function(plotter, defaults, ...) {
  given <- list(...)
  do.call(plotter, c(defaults[setdiff(names(defaults), names(given))], given))
}

plot.jsdm <- function(x, which = c("associations", "coefficients", "loss", "scores"), terms = NULL, ...) {
  switch(match.arg(which),
    associations = plot_associations(x, ...),
    coefficients = plot_coefficients(x, terms, ...),
    loss = draw(plot, list(x = x$history$loss, type = "l", xlab = "Epoch", ylab = "Loss"), ...),
    scores = plot_scores(x, ...)
  )
  invisible(x)
}
