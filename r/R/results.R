# A result is the library's JSON as lists. It keeps the text too, so saveRDS() keeps it whole.

parse_json <- function(json) .Call(C_simplify, jsonlite::parse_json(json)) # nolint: object_usage_linter.

# JSON counts rows from 0, and has weights only for those in use.
with_r_conventions <- function(member) {
  prior <- member[["prior"]]
  rows <- prior[["atoms"]][["row"]] + 1L
  if (is.null(member[["inputs"]]) || length(rows) == 0) return(member)
  weights <- numeric(member[["inputs"]])
  weights[rows] <- prior$weights
  member$prior$atoms$row <- rows
  member$weights <- weights
  member
}

new_result <- function(json) {
  report <- parse_json(json)
  report$results <- lapply(report[["results"]], with_r_conventions)
  members <- report$results
  if (length(members) == 1) report[names(members[[1]])] <- members[[1]]
  for (field in c("lower", "upper", "converged", "information")) {
    values <- lapply(members, `[[`, field)
    if (any(lengths(values) > 0)) report[[field]] <- unlist(replace(values, lengths(values) == 0, NA))
  }
  structure(report, json = json, class = "pirp_result")
}

read_result <- function(file) new_result(call_library("read", list(path = path_of(file, "file")))$json)

save_result <- function(x, file, ..., prior = "all") {
  if (!inherits(x, "pirp_result")) refuse("`x` must be a result of pirp's")
  given <- list(
    json = attr(x, "json"), path = path_of(file, "file"), options = solver_options(...),
    prior = choice(prior, "prior", c("all", "optimal", "limit", "pirp", "jeffreys", "joint"))
  )
  invisible(conclude(call_library("export", given), file))
}

print.pirp_result <- function(x, ...) {
  cat(call_library("text", list(json = attr(x, "json")))$text)
  invisible(x)
}

as.data.frame.pirp_result <- function(x, row.names = NULL, optional = FALSE, ..., prior = "all") { # nolint
  file <- tempfile(fileext = ".csv")
  on.exit(unlink(file))
  save_result(x, file, prior = prior)
  table <- utils::read.csv(file, check.names = FALSE, colClasses = "character", na.strings = "", encoding = "UTF-8")
  is_text <- names(table) %in% c("channel", "label")
  # The file guards text such as "+dose" from spreadsheets, with an apostrophe.
  table[is_text] <- lapply(table[is_text], sub, pattern = "^'([-=+@\t\r])", replacement = "\\1")
  table[!is_text] <- lapply(table[!is_text], utils::type.convert, as.is = TRUE)
  if ("converged" %in% names(table)) table$converged <- as.logical(table$converged)
  if (is.null(x[["model"]]) && "row" %in% names(table)) table$row <- table$row + 1L
  table
}
