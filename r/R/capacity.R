capacity <- function(x, ..., input = NULL, output = NULL, count = NULL, given = NULL, categories = NULL,
                     groups = NULL, cost = NULL, budget = NULL, normalize = is.table(x), estimate = TRUE,
                     transpose = FALSE, totals = NULL, header = NULL, labels = NULL) {
  common <- list(
    options = solver_options(...), align = aligner(groups, cost, budget), header = flag(header, "header"),
    normalize = flag(normalize, "normalize"), estimate = flag(estimate, "estimate")
  )
  roles <- list(input = input, output = output, count = count, given = given, categories = categories)
  if (any(lengths(roles) > 0)) {
    if (!is.null(groups)) refuse("`groups` is for a matrix. To condition on a column of observations, pass `given`")
    for_matrices <- c(transpose = isTRUE(transpose), totals = !is.null(totals), labels = !is.null(labels),
                      estimate = isFALSE(estimate))
    if (any(for_matrices)) refuse("`", names(which(for_matrices))[1], "` is for a matrix, and not for observations")
    return(compute("observations", c(common, observations_of(x, roles))))
  }
  transpose <- isTRUE(flag(transpose, "transpose"))
  layout <- list(transpose = transpose, totals = flag(totals, "totals"), labels = flag(labels, "labels"))
  compute("matrices", c(common, layout, list(channels = channels_of(x, transpose))))
}

channels_of <- function(x, transpose) {
  if (is.table(x) && length(dim(x)) != 2) {
    refuse("a table needs inputs in its rows and outputs in its columns. For more, pass as.data.frame(x), with ",
           "`input`, `output` and count = \"Freq\"")
  }
  if (length(dim(x)) == 3) {
    slices <- member_names(dimnames(x)[[3]], dim(x)[3])
    return(list(cells_of(numbers(if (transpose) x else aperm(x, c(2, 1, 3)), slices[1]), slices)))
  }
  if (is.character(x) && is.null(dim(x))) x <- as.list(x)
  if (!is.list(x) || is.data.frame(x)) return(list(channel_of(x, "x", transpose)))
  unname(Map(channel_of, x, member_names(names(x), length(x)), transpose))
}

# What messages call the channels of a batch.
member_names <- function(known, count) {
  if (count == 0) refuse("`x` holds no channel")
  numbered <- sprintf("x[[%d]]", seq_len(count))
  if (is.null(known)) numbered else ifelse(nzchar(known), known, numbered)
}

# A first column of text names the rows.
matrix_in_frame <- function(frame, name) {
  is_text <- vapply(frame, function(column) is.character(column) || is.factor(column), TRUE)
  if (any(is_text[-1])) {
    refuse(name, ": the column ", names(frame)[-1][is_text[-1]][1], " is text. For a list of observations, pass ",
           "`input` and `output`")
  }
  if (!isTRUE(is_text[1])) return(as.matrix(frame))
  cells <- as.matrix(frame[-1])
  rownames(cells) <- as.character(frame[[1]])
  cells
}

channel_of <- function(x, name, transpose) {
  if (is_string(x)) return(list(path = path.expand(x)))
  if (is.data.frame(x)) x <- matrix_in_frame(x, name)
  if (length(dim(x)) != 2) refuse(name, " must be a matrix, a table, a data frame or the name of a file")
  if (inherits(x, "Matrix")) return(cells_of(sparse_columns(if (transpose) x else Matrix::t(x)), name))
  cells_of(numbers(if (transpose) x else t(x), name), name)
}

# R stores columns, and the library rows, so `x` comes transposed. An array has a name for each slice.
cells_of <- function(x, names) {
  cells <- if (inherits(x, "Matrix")) list(values = x@x, row_starts = x@p, column_of = x@i) else list(values = x)
  c(cells, list(names = names, rows = ncol(x), columns = nrow(x), labels = colnames(x), column_labels = rownames(x)))
}

# Every cell, as doubles by columns, even where `x` stores half of a symmetric matrix or only a pattern.
sparse_columns <- function(x) {
  methods::as(methods::as(methods::as(x, "dMatrix"), "generalMatrix"), "CsparseMatrix")
}

observations_of <- function(x, roles) {
  if (is_string(x)) return(c(list(path = path.expand(x)), lapply(Filter(length, roles), as.character)))
  if (!is.list(x)) x <- as.data.frame(x)
  places <- lapply(roles, function(keys) vapply(keys, place_of_column, 1L, x, USE.NAMES = FALSE))
  if (length(places$count) > 1) refuse("`count` is one column")
  used <- unlist(places[c("input", "output", "given", "count")])
  if (anyDuplicated(used)) refuse("the column ", names(x)[used[anyDuplicated(used)]], " is used twice")
  columns <- lapply(places[c("input", "output", "given")], function(some) {
    lapply(some, function(place) observed_column(x[[place]], names(x)[place], place %in% places$categories))
  })
  c(columns, list(count = if (length(places$count)) numbers(x[[places$count]], "`count`")))
}

place_of_column <- function(key, frame) {
  found <- if (is.character(key)) which(names(frame) == key) else which(seq_along(frame) == key)
  if (length(found) != 1) {
    refuse("`x` has ", if (length(found)) "several columns " else "no column ", key, ". Its columns are ",
           toString(names(frame), width = 200))
  }
  found
}

observed_column <- function(values, name, is_category) {
  if (is.numeric(values) && !is_category) return(list(name = name, values = as.double(values)))
  if (inherits(values, c("Date", "POSIXt", "difftime")) && !is_category) {
    return(list(name = name, values = as.double(values)))
  }
  if (is.character(values) && !is_category && looks_like_numbers(values)) {
    refuse("the column ", name, " holds numbers as text. Convert it with as.numeric(), or name it in `categories`")
  }
  # As in a file, an empty cell is a missing value.
  values <- factor(values, exclude = c(NA, NaN, ""))
  list(name = name, values = as.double(values) - 1, categories = levels(values))
}

looks_like_numbers <- function(text) {
  isTRUE(mean(!is.na(suppressWarnings(as.double(text[!is.na(text)])))) > 0.5)
}

# Named values go by the labels, and others by position.
by_label <- function(values, labels, name) {
  if (is.null(names(values)) || length(labels) == 0) return(unname(values))
  strays <- c(setdiff(labels, names(values)), setdiff(names(values), labels))
  strays <- c(strays, names(values)[duplicated(names(values))], labels[duplicated(labels)])
  if (length(strays)) refuse("`", name, "` and the channel must have each label once, and ", strays[1], " is not so")
  unname(values[match(labels, names(values))])
}

constraints_of <- function(cost, budget) {
  costs <- if (is.list(cost) || is.null(cost)) cost else list(cost)
  budgets <- if (length(costs) == 1 && is.numeric(budget)) list(budget) else as.list(budget)
  if (length(costs) != length(budgets)) refuse("each `cost` needs one `budget`, and each `budget` one `cost`")
  unname(Map(function(per_row, bounds) {
    list(per_row = numbers(per_row, "`cost`"), budgets = numbers(bounds, "`budget`"))
  }, costs, budgets))
}

# The library calls the result with each channel's labels, which it knows once the margins are gone.
aligner <- function(groups, cost, budget) {
  if (is.null(c(groups, cost, budget))) return(NULL)
  if (anyNA(groups)) refuse("`groups` has a missing value")
  constraints <- constraints_of(cost, budget)
  align <- function(labels) {
    ordered <- by_label(groups, labels$columns, "groups")
    costs <- lapply(constraints, function(constraint) {
      list(per_row = by_label(constraint$per_row, labels$rows, "cost"), budgets = constraint$budgets)
    })
    list(groups = match(ordered, unique(ordered)), costs = costs)
  }
  function(channels) {
    aligned <- unique(lapply(unique(channels), align))
    if (length(aligned) > 1) refuse("the channels differ in their labels, so one `cost` or `groups` cannot serve all")
    aligned[[1]]
  }
}
