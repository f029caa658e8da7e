# Calls into the C++ library, and the conditions that come of them.

refuse <- function(...) {
  stop(errorCondition(paste0(...), class = c("pirp_input_error", "pirp_error")))
}

call_library <- function(what, given) {
  answer <- .Call(C_call_library, what, given) # nolint: object_usage_linter.
  if (isTRUE(answer$is_input)) refuse(answer$error)
  if (!is.null(answer$error)) stop(errorCondition(answer$error, class = "pirp_error"))
  answer
}

# Returns `result`, unless Ctrl-C cut the work short. Then a handler of `interrupt` finds it in the condition.
conclude <- function(answer, result) {
  if (answer$interrupted) {
    signalCondition(structure(list(message = "", result = result), class = c("interrupt", "condition")))
    invokeRestart("abort")
  }
  if (answer$unconverged > 0) {
    message <- "pirp stopped before the tolerance; each result's `stop` says why"
    warning(warningCondition(message, class = "pirp_convergence_warning"))
  }
  result
}

compute <- function(what, given) {
  answer <- call_library(what, given)
  conclude(answer, new_result(answer$json))
}

is_string <- function(value) is.character(value) && length(value) == 1 && !is.na(value)

# Its place among `choices`, from 0, as the library's enums count.
choice <- function(value, name, choices) {
  if (!is_string(value) || !value %in% choices) refuse("`", name, "` must be one of ", toString(dQuote(choices, FALSE)))
  match(value, choices) - 1L
}

flag <- function(value, name) {
  if (!is.null(value) && !isTRUE(value) && !isFALSE(value)) refuse("`", name, "` must be TRUE or FALSE")
  value
}

numbers <- function(value, name) {
  if (!is.numeric(value) && !is.logical(value)) refuse(name, " must be numbers, and not of class ", class(value)[1])
  if (!is.double(value)) storage.mode(value) <- "double"
  value
}

number <- function(value, name) {
  if (is.null(value)) return(NULL)
  if (!is.numeric(value) || length(value) != 1 || is.na(value)) refuse("`", name, "` must be one number")
  as.double(value)
}

whole_number <- function(value, name, most) {
  value <- number(value, name)
  if (length(value) && (value != round(value) || value < 0 || value > most)) {
    refuse("`", name, "` must be a whole number from 0 to ", format(most, scientific = FALSE))
  }
  value
}

path_of <- function(value, name) {
  if (!is_string(value)) refuse("`", name, "` must be the name of a file")
  path.expand(value)
}

# A list of numbers, each with a name of its own.
named_numbers <- function(values, name) {
  values <- as.list(values)
  if (length(values) && (is.null(names(values)) || !all(nzchar(names(values))) || anyDuplicated(names(values)))) {
    refuse("each entry of `", name, "` needs a name of its own")
  }
  Map(function(value, key) numbers(value, paste0("`", name, "$", key, "`")), values, names(values))
}

solver_options <- function(..., tol = NULL, method = "auto", device = "auto", columns = "auto", seed = 0,
                           threads = 0, time_limit = Inf, memory_limit = NULL, checkpoint = NULL) {
  if (...length() > 0) refuse("there is no argument `", c(...names(), "")[1], "`")
  list(
    tol = number(tol, "tol"),
    method = choice(method, "method", c("auto", "ba")),
    device = choice(device, "device", c("auto", "cpu", "cuda")),
    columns = choice(columns, "columns", c("auto", "exact", "sampled")),
    seed = whole_number(seed, "seed", 2^53),
    threads = whole_number(threads, "threads", .Machine$integer.max),
    time_limit = number(time_limit, "time_limit"),
    memory_limit = if (!is.null(memory_limit)) toString(format(memory_limit, scientific = FALSE)),
    checkpoint = if (!is.null(checkpoint)) path_of(checkpoint, "checkpoint")
  )
}
