solve_model <- function(model, ..., n = NULL, set = NULL, data = NULL) {
  run_on_model("solve", model_of(model, n, set, data), solver_options(...))
}

converge <- function(model, ..., n = NULL, set = NULL, data = NULL) {
  run_on_model("converge", model_of(model, n, set, data), solver_options(...))
}

limit <- function(model, ..., at = NULL, n = NULL, set = NULL, data = NULL) {
  run_on_model("limit", model_of(model, n, set, data), solver_options(...), at)
}

evaluate <- function(model, prior = "stated", ..., at = NULL, draws = NULL, n = NULL, set = NULL, data = NULL) {
  more <- c(prior_of(prior), list(draws = whole_number(draws, "draws", 2^53)))
  run_on_model("evaluate", model_of(model, n, set, data), solver_options(...), at, more)
}

run_on_model <- function(command, model, options, at = NULL, more = list()) {
  compute("model", c(list(command = command, model = model, options = options, at = named_numbers(at, "at")), more))
}

prior_of <- function(prior) {
  kinds <- c("stated", "optimal", "limit", "pirp", "jeffreys")
  if (inherits(prior, "pirp_result")) return(list(priors = attr(prior, "json")))
  if (!is.list(prior)) return(list(which = choice(prior, "prior", kinds)))
  columns <- named_numbers(prior, "prior")
  if (is.null(columns[["weight"]])) refuse("`prior` needs a column for each parameter, and one named weight")
  list(which = length(kinds), atoms = columns[names(columns) != "weight"], weights = columns[["weight"]])
}

model_of <- function(model, n, set, data) {
  if (is.data.frame(data)) data <- Filter(function(column) is.numeric(column) || is.logical(column), data)
  data <- as.list(data)
  if (inherits(model, "pirp_result")) {
    source <- list(json = attr(model, "json"))
  } else if (is.list(model)) {
    # Arrays go as they are. An entry that names a file stays in the text.
    own <- as.list(model[["data"]])
    names_file <- vapply(own, function(entry) is.list(entry) && !is.data.frame(entry), TRUE)
    data <- utils::modifyList(own[!names_file], data)
    model[["data"]] <- if (any(names_file)) own[names_file]
    source <- list(text = toml_document(model))
  } else if (is_string(model)) {
    source <- if (grepl("\n", model, fixed = TRUE)) list(text = model) else list(path = path.expand(model))
  } else {
    refuse("`model` must be the name of a file, its text, a list with its keys, or an earlier result")
  }
  arrays <- named_numbers(lapply(data, function(array) if (is.data.frame(array)) as.matrix(array) else array), "data")
  if (any(lengths(lapply(arrays, dim)) > 2)) refuse("`data` takes vectors and matrices")
  c(source, list(data = arrays, set = named_numbers(c(if (!is.null(n)) list(n = n), as.list(set)), "set")))
}
