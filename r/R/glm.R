# The Jeffreys prior of a generalised linear model. This only states the model, and the library does the rest.

inverse_links <- list(
  binomial = c(logit = "inv_logit(%s)", probit = "Phi(%s)", cloglog = "inv_cloglog(%s)",
               cauchit = "0.5 + atan(%s) / pi"),
  poisson = c(log = "exp(%s)"),
  Gamma = c(log = "exp(%s)"),
  gaussian = c(identity = "%s", log = "exp(%s)")
)

# A row's weight scales its information, and a dispersion only the constant.
glm_laws <- c(
  binomial = "binomial(weight, %s)", poisson = "poisson(weight * %s)",
  Gamma = "gamma(weight, weight / %s)", gaussian = "normal(%s, 1 / sqrt(weight))"
)

glm_model <- function(frame, family, contrasts) {
  inverse_link <- unname(inverse_links[[family$family]][family$link])
  if (!is_string(inverse_link)) {
    refuse("the family ", family$family, " with the link ", family$link, " is not one that pirp states by itself. ",
           "Write its model, and pass that to limit()")
  }
  design <- stats::model.matrix(attr(frame, "terms"), frame, contrasts)
  weight <- stats::model.weights(frame)
  if (is.null(weight)) weight <- rep(1, nrow(design))
  response <- stats::model.response(frame)
  if (family$family == "binomial" && is.matrix(response) && ncol(response) == 2) weight <- weight * rowSums(response)
  if (any(weight < 0)) refuse("a weight is negative")
  counts <- weight > 0
  offset <- stats::model.offset(frame)[counts]
  data <- list(X = design[counts, , drop = FALSE], weight = weight[counts], offset = offset)
  predictor <- if (is.null(offset)) "X @ beta" else "X @ beta + offset"
  list(
    maximize = "I(beta; y)",
    data = Filter(length, data),
    parameters = list(beta = list(range = c(-Inf, Inf), size = ncol(design))),
    statistics = list(y = sprintf(glm_laws[[family$family]], sprintf(inverse_link, predictor)))
  )
}

jeffreys_stan <- function(formula, family = stats::binomial, data, weights, subset, offset, file = NULL) {
  contrasts <- NULL
  if (inherits(formula, "glm")) {
    family <- formula$family
    contrasts <- formula$contrasts
    frame <- stats::model.frame(formula)
  } else {
    # As glm() does, so that weights and offsets may name columns of the data.
    framing <- match.call()
    framing <- framing[c(1, match(c("formula", "data", "subset", "weights", "offset"), names(framing), 0))]
    framing[[1]] <- quote(stats::model.frame)
    framing$drop.unused.levels <- TRUE
    frame <- eval(framing, parent.frame())
  }
  if (is.character(family)) family <- get(family, mode = "function", envir = asNamespace("stats"))
  if (is.function(family)) family <- family()
  model <- glm_model(frame, family, contrasts)
  coefficients <- colnames(model$data$X)
  origin <- stats::setNames(as.list(numeric(length(coefficients))), sprintf("beta[%d]", seq_along(coefficients)))
  found <- limit(model, at = origin)
  if (is.null(found[["jeffreys"]])) refuse("there is no Jeffreys prior: ", found[["jeffreys_reason"]])
  stan_code(found, coefficients, file)
}

stan_code <- function(found, coefficients, file) {
  if (is.null(file)) {
    file <- tempfile(fileext = ".stan")
    on.exit(unlink(paste0(sub("stan$", "", file), c("stan", "data.json"))))
  }
  if (!endsWith(path_of(file, "file"), ".stan")) refuse("`file` must end in .stan")
  save_result(found, file, prior = "jeffreys")
  code <- paste0(readLines(file, encoding = "UTF-8"), "\n", collapse = "")
  beside <- sub("stan$", "data.json", file)
  data <- if (grepl(basename(beside), code, fixed = TRUE)) stan_data(beside)
  structure(code, coefficients = coefficients, data = data, class = "pirp_stan")
}

# JSON has a matrix as a list of rows.
stan_data <- function(path) {
  entries <- parse_json(readChar(path, file.size(path), useBytes = TRUE))
  lapply(entries, function(entry) if (is.list(entry)) do.call(rbind, entry) else entry)
}

print.pirp_stan <- function(x, ...) {
  cat(x)
  invisible(x)
}
