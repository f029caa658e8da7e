# A model given as a list, in the text that the library reads and a result records.

toml_string <- function(text) as.character(jsonlite::toJSON(text, auto_unbox = TRUE))

toml_pairs <- function(table) {
  table <- Filter(Negate(is.null), table)
  keys <- vapply(names(table), function(key) if (grepl("^\\w+$", key)) key else toml_string(key), "")
  sprintf("%s = %s", keys, vapply(table, toml_value, ""))
}

# With the fewest digits that give the same number back.
toml_number <- function(number) {
  if (is.infinite(number)) return(if (number > 0) "inf" else "-inf")
  short <- sprintf("%.15g", number)
  if (as.double(short) == number) short else sprintf("%.16e", number)
}

toml_value <- function(value) {
  if (is.list(value) && !is.null(names(value))) return(paste("{", toString(toml_pairs(value)), "}"))
  if (is.list(value) || length(value) != 1) return(paste0("[", toString(vapply(value, toml_value, "")), "]"))
  if (is.na(value)) refuse("`model` has a missing value")
  switch(class(value)[1],
    character = toml_string(value),
    logical = tolower(value),
    toml_number(numbers(value, "a value in `model`"))
  )
}

toml_document <- function(model) {
  if (is.null(names(model))) refuse("`model` needs the keys of a model file as its names")
  if (is.character(model[["subject_to"]])) model[["subject_to"]] <- as.list(unname(model[["subject_to"]]))
  is_table <- names(model) %in% c("constants", "data", "define", "parameters", "statistics", "observations")
  tables <- Map(function(table, name) c("", sprintf("[%s]", name), toml_pairs(as.list(table))),
                model[is_table], names(model)[is_table])
  paste0(c(toml_pairs(model[!is_table]), unlist(tables)), "\n", collapse = "")
}
