# Figures, in base graphics.

most_drawn_curves <- 6
most_labelled_species <- 15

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

# `kind` names what is chosen from, for an error.
chosen <- function(given, known, kind, default = known) {
  if (length(unknown <- setdiff(given, known)) > 0) {
    refuse("there is no ", kind, " \"", unknown[1], "\" to draw; choose among ", toString(known, 200))
  }
  if (is.null(given)) default else given
}

# A panel for each term, with a line for each of `labels`.
plot_intervals <- function(estimates, labels, terms, ...) {
  slopes <- setdiff(estimates$term, "(Intercept)")
  terms <- chosen(terms, unique(estimates$term), "term", if (length(slopes) > 0) slopes else "(Intercept)")
  lines <- unique(labels)
  size <- label_size(length(lines))
  previous <- par(mfrow = c(1, min(length(terms), 4)), mar = c(4, 0.5, 3, 0.5))
  on.exit(par(previous))
  previous <- c(par(oma = c(0, 1 + size * max(nchar(lines)) / 2, 0, 0)), previous)
  for (index in seq_along(terms)) {
    rows <- estimates[estimates$term == terms[index], ]
    height <- match(labels[estimates$term == terms[index]], rev(lines))
    clear <- (if (is.null(rows$p)) TRUE else !is.na(rows$p)) & (rows$low > 0 | rows$high < 0)
    draw(plot, list(
      x = rows$estimate, y = height, xlim = range(0, rows$estimate, rows$low, rows$high, finite = TRUE),
      ylim = c(0.5, length(lines) + 0.5), pch = ifelse(clear, 19, 1), yaxt = "n",
      xlab = "Estimate and 95% interval", ylab = "", main = terms[index]
    ), ...)
    segments(rows$low, height, rows$high, height)
    abline(v = 0, lty = 2, col = "grey50")
    if (index %% 4 == 1) {
      axis(2, seq_along(lines), rev(lines), las = 1, tick = FALSE, cex.axis = size)
    }
  }
}

plot_coefficients <- function(x, terms, amounts, ...) {
  estimates <- estimates_of(x, amounts)
  plot_intervals(estimates, estimates$species, terms, ...)
}

plot_traits <- function(x, terms, amounts, ...) {
  effects <- trait_effects(x, amounts)
  effects <- effects[effects$trait != "(Intercept)", ]
  if (nrow(effects) == 0) {
    refuse("the model has a phylogeny but no traits; give a table of them as traits = ")
  }
  plot_intervals(effects, effects$trait, terms, ...)
}

plot_ordination <- function(x, species, ...) {
  sites <- as_matrix(explained(x, "ordination"))
  if (NCOL(sites) < 2) {
    refuse("an ordination is drawn on two axes; fit the model with factors = 2 or more")
  }
  loadings <- as_matrix(explained(x, "ordination_species"))[, 1:2, drop = FALSE]
  reach <- sqrt(rowSums(loadings^2))
  longest <- names(sort(reach, decreasing = TRUE))[seq_len(min(length(reach), most_labelled_species))]
  species <- chosen(species, rownames(loadings), "species", longest)
  # Only the lines' directions and relative lengths mean anything.
  tips <- loadings[species, , drop = FALSE] * max(abs(sites[, 1:2])) / max(reach, .Machine$double.xmin)
  draw(plot, list(
    x = sites[, 1], y = sites[, 2], xlim = 1.15 * range(sites[, 1], tips[, 1]),
    ylim = 1.15 * range(sites[, 2], tips[, 2]), asp = 1, col = "grey60", xlab = "Axis 1", ylab = "Axis 2",
    main = "Ordination of what the covariates leave"
  ), ...)
  segments(0, 0, tips[, 1], tips[, 2], col = "firebrick")
  text(tips, labels = species, pos = ifelse(tips[, 1] < 0, 2, 4), offset = 0.2, col = "firebrick", cex = 0.8)
}

# One variable's panel: bands along a number, or bars at a factor's levels.
plot_curve <- function(rows, species, colours, ...) {
  levels <- if (anyNA(rows$value)) unique(rows$level)
  if (!is.null(levels)) {
    rows$value <- match(rows$level, levels) + 0.6 * (match(rows$species, species) / (length(species) + 1) - 0.5)
  }
  draw(plot, list(
    x = if (is.null(levels)) range(rows$value) else c(0.5, length(levels) + 0.5),
    y = range(rows[c("mean", "low", "high")], finite = TRUE), type = "n", xaxt = if (is.null(levels)) "s" else "n",
    xlab = rows$variable[1], ylab = "Mean response"
  ), ...)
  if (!is.null(levels)) {
    axis(1, seq_along(levels), levels)
  }
  for (index in seq_along(species)) {
    own <- rows[rows$species == species[index], ]
    if (is.null(levels)) {
      shade <- grDevices::adjustcolor(colours[index], 0.15)
      polygon(c(own$value, rev(own$value)), c(own$low, rev(own$high)), col = shade, border = NA)
    } else {
      segments(own$value, own$low, own$value, own$high, col = colours[index])
    }
    lines(own$value, own$mean, type = if (is.null(levels)) "l" else "p", pch = 19, lwd = 2, col = colours[index])
  }
}

plot_curves <- function(x, terms, species, ...) {
  curves <- explained(x, "response_curves")
  if (NROW(curves) == 0) {
    refuse("the model has no covariate that varies by itself; draw predict(fit, gradient, interval = 0.95) instead")
  }
  variables <- chosen(terms, unique(curves$variable), "covariate")
  known <- unique(curves$species)
  species <- chosen(species, known, "species", known[seq_len(min(length(known), most_drawn_curves))])
  colours <- grDevices::hcl.colors(length(species), "Dark 3")
  across <- min(length(variables), 3)
  previous <- par(mfrow = c(min(ceiling(length(variables) / across), 2), across), mar = c(4, 4, 1, 1))
  on.exit(par(previous))
  previous <- c(par(oma = c(0, 0, 0, 3 + max(nchar(species)) / 2)), previous)
  for (variable in variables) {
    plot_curve(curves[curves$variable == variable & curves$species %in% species, ], species, colours, ...)
    if (all(par("mfg")[1:2] == 1)) {
      legend(grconvertX(1, "nic"), grconvertY(0.97, "nic"), species, col = colours, lwd = 2, seg.len = 1, bty = "n",
        xpd = NA
      )
    }
  }
}

plot_residuals <- function(x, ...) {
  draw(qqnorm, list(y = c(residuals(x, "quantile")), pch = 20, cex = 0.5, main = "Quantile residuals"), ...)
  abline(0, 1, col = "firebrick")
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

plot.jsdm <- function(x, which = c(
                        "associations", "coefficients", "loss", "scores", "traits", "curves", "ordination", "residuals"
                      ), terms = NULL, ..., species = NULL, amounts = FALSE) {
  switch(match.arg(which),
    associations = plot_associations(x, ...),
    coefficients = plot_coefficients(x, terms, amounts, ...),
    loss = draw(plot, list(x = x$history$loss, type = "l", xlab = "Epoch", ylab = "Loss"), ...),
    scores = plot_scores(x, ...),
    traits = plot_traits(x, terms, amounts, ...),
    curves = plot_curves(x, terms, species, ...),
    ordination = plot_ordination(x, species, ...),
    residuals = plot_residuals(x, ...)
  )
  invisible(x)
}
