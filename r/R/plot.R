plot.pirp_result <- function(x, ..., member = length(x$results), parameter = 1) {
  if (length(x$results) == 0) {
    plot_density(if (is.null(x[["limits"]])) x else x$limits[[1]], parameter, ...)
  } else if (is.null(x$results[[member]][["prior"]])) {
    refuse("that result holds no prior to plot")
  } else {
    plot_prior(x$results[[member]], parameter, ...)
  }
  invisible(x)
}

# The caller's graphical parameters replace the usual ones.
draw <- function(how, usual, ...) do.call(how, utils::modifyList(usual, list(...)))

name_of <- function(parameter, coordinates) {
  name <- if (is.character(parameter)) intersect(parameter, names(coordinates)) else names(coordinates)[parameter]
  if (!is_string(name)) refuse("`parameter` must be one of ", toString(names(coordinates)))
  name
}

plot_prior <- function(result, parameter, ...) {
  prior <- result$prior
  title <- sprintf("%.4g nats%s", result$lower, if (is.null(result[["n"]])) "" else paste(" at n =", result[["n"]]))
  if (!is.null(prior$atoms[["label"]]) && !is.null(result[["inputs"]])) {
    usual <- list(height = prior$weights, names.arg = prior$atoms[["label"]], ylab = "weight", main = title)
    return(draw(graphics::barplot, usual, ...))
  }
  name <- name_of(parameter, prior$atoms)
  places <- prior$atoms[[name]]
  marginal <- rowsum(prior$weights, match(places, unique(places)))[, 1]
  usual <- list(x = unique(places), y = marginal, type = "h", lwd = 2, ylim = c(0, max(marginal)))
  draw(graphics::plot, c(usual, list(xlab = name, ylab = "weight", main = title)), ...)
}

# Along one parameter, with the others at the middle of their points.
plot_density <- function(priors, parameter, ...) {
  densities <- Filter(length, lapply(priors[c("limit", "jeffreys", "pirp")], `[[`, "density"))
  if (length(densities) == 0) refuse("that result holds no density to plot")
  name <- name_of(parameter, priors[["at"]])
  on_line <- rep(TRUE, length(densities[[1]]))
  for (other in priors[["at"]][names(priors[["at"]]) != name]) {
    on_line <- on_line & other == stats::quantile(other[on_line], 0.5, type = 1)
  }
  places <- priors[["at"]][[name]][on_line]
  usual <- list(x = sort(places), y = densities[[1]][on_line][order(places)], type = "l")
  draw(graphics::plot, c(usual, list(xlab = name, ylab = "density", main = names(densities)[1])), ...)
}
