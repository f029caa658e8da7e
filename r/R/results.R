# A result is the library's JSON as lists. It keeps the text too, so saveRDS() keeps it whole.

parse_report <- function(json) {
  jsonlite::parse_json(json, simplifyVector = TRUE, simplifyDataFrame = FALSE, simplifyMatrix = FALSE)
}

# JSON counts rows from 0, and has null for infinity.
with_r_conventions <- function(member) {
  rows <- member[["prior"]][["atoms"]][["row"]]
  if (!is.null(member[["inputs"]]) && !is.null(rows)) {
    member$prior$atoms$row <- rows + 1L
    member$weights <- replace(numeric(member[["inputs"]]), rows + 1L, member$prior$weights)
  }
  is_null <- vapply(member, is.null, TRUE)
  member[is_null] <- Inf
  member
}

new_result <- function(json) {
  report <- parse_report(json)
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
  table[!is_text] <- lapply(table[!is_text], utils::type.convert, as.is = TRUE)
  if ("converged" %in% names(table)) table$converged <- as.logical(table$converged)
  if (is.null(x[["model"]]) && "row" %in% names(table)) table$row <- table$row + 1L
  table
}
